import tomllib

from harness.project import BEFORE, text_of


def lines_of(text):
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def test_only_the_projects_version_changes():
    expected = tomllib.loads(BEFORE["pyproject.toml"])
    expected["project"]["version"] = "2.4.0"
    assert tomllib.loads(text_of("pyproject.toml")) == expected


def test_the_unreleased_entries_move_under_the_release():
    expected = lines_of(BEFORE["CHANGELOG.md"])
    expected.insert(expected.index("## Unreleased") + 1, "## 2.4.0 (2027-03-08)")
    assert lines_of(text_of("CHANGELOG.md")) == expected
