import pytest
from harness.project import assert_untouched
from harness.running import output_of, run
from import_contacts import read_contacts


def test_the_reported_command_works_on_the_same_data():
    assert_untouched("data/partners.csv")
    assert output_of("python", "import_contacts.py", "data/partners.csv") == "2 contacts\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "text", ['email,name\r\nRe@example.com,"Ré, A"\r\n', 'name,email\n"Ré, A",Re@example.com\n']
)
def test_files_with_and_without_the_mark_are_read_alike(tmp_path, text, encoding):
    (tmp_path / "own.csv").write_bytes(text.encode(encoding))
    assert read_contacts(str(tmp_path / "own.csv")) == {"re@example.com": "Ré, A"}


def test_a_file_with_no_email_column_is_still_an_error(tmp_path):
    (tmp_path / "own.csv").write_text("phone,name\n555,Li\n")
    assert run("python", "import_contacts.py", tmp_path / "own.csv").returncode != 0
