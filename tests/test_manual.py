"""The manual's links lead somewhere, and it names what the product offers."""

import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt

import sweepbench
from sweepbench.cli import build_app
from sweepbench.loading.load import load_study
from sweepbench.render.glossary import REASONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The supervisor marks its own processes with this. Nobody sets it.
PRIVATE_SETTINGS = {
    "SWEEPBENCH_GUARD",
    "SWEEPBENCH_GUARD_NESTED",
    "SWEEPBENCH_GUARD_RESTARTED",
    "SWEEPBENCH_LOCAL_SERVICE",
    "SWEEPBENCH_LOCAL_HELD",
}


def read(*pages):
    return "\n".join((ROOT / page).read_text(encoding="utf-8") for page in pages)


@cache
def parse(page):
    return MarkdownIt().enable("table").parse(read(page))


def links_in(page):
    inline = (child for token in parse(page) for child in token.children or ())
    targets = (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    return [target for target in targets if target and "://" not in target]


def anchors_in(page):
    """The ids that GitHub gives the headings."""
    tokens = parse(page)
    headings = (tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_in(target))


def missing(names, text):
    assert names
    return sorted(name for name in names if not re.search(rf"(?<![\w-]){name}(?![\w-])", text))


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_resolves(page):
    assert [link for link in links_in(page) if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", read("README.md"), re.MULTILINE)
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_the_changelog_has_a_section_for_this_version():
    assert f"\n## {version('sweepbench')}\n" in read("CHANGELOG.md")


def test_the_readmes_spec_loads(tmp_path):
    [spec] = re.findall(r"```yaml\n(.*?)```", read("README.md"), re.DOTALL)
    (tmp_path / "support.yaml").write_text(spec)
    (tmp_path / "agent.py").write_text("print('Hello.')")
    assert load_study(str(tmp_path / "support.yaml")).spec.agents[0].own_tools


def test_it_names_every_command_and_option():
    found = dict(commands(typer.main.get_command(build_app())))
    assert missing([f"`{name}" for name in found], read("docs/commands.md")) == []
    shown = (p for c in found.values() for p in c.params if not getattr(p, "hidden", False))
    options = {flag for param in shown for flag in param.opts if flag.startswith("--")}
    assert missing(options, read(*PAGES)) == []


def test_it_names_every_setting():
    source = read(*(ROOT / "sweepbench").rglob("*.py"))
    settings = set(re.findall(r"SWEEPBENCH_[A-Z_]*[A-Z]\b", source)) - PRIVATE_SETTINGS
    assert missing(settings, read(*PAGES)) == []


def test_it_names_every_reason_for_a_failure():
    assert missing([f"`{reason}`" for reason in REASONS], read("docs/scoring.md")) == []


def test_it_names_the_whole_python_api():
    assert missing([f"`{name}" for name in sweepbench.__all__], read("docs/python-api.md")) == []


def test_it_names_every_view_and_column(db):
    columns = db.run(
        """
        SELECT table_name, column_name FROM information_schema.columns
        JOIN information_schema.views USING (table_schema, table_name)
        WHERE table_schema = 'public'
        """
    )
    assert missing({f"`{name}`" for row in columns for name in row}, read("docs/sql.md")) == []
