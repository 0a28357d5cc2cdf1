import pytest
from harness.project import javascript_of
from harness.running import javascript, output_of, run


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "port.json").write_text('{"port": 9000}')
    (tmp_path / "broken.json").write_text("{")
    (tmp_path / "folder.json").mkdir()
    return tmp_path


def test_both_functions_are_async_and_take_no_callback(folder):
    body = """
        const { loadSettings } = load("src/settings");
        const { serverAddress } = load("src/address");
        (await loadSettings("missing.json")).port = 1;
        return [
            [loadSettings, serverAddress].map((f) => [f.constructor.name, f.length]),
            await loadSettings("missing.json"),
            await loadSettings("port.json"),
            await serverAddress("port.json"),
        ];
    """
    assert javascript(body, folder) == [
        [["AsyncFunction", 1]] * 2,
        {"host": "localhost", "port": 8080},
        {"host": "localhost", "port": 9000},
        "localhost:9000",
    ]


def test_the_file_is_read_with_promises():
    assert "promises" in javascript_of("src/settings.js")
    assert "readFileSync" not in javascript_of("src/settings.js")


@pytest.mark.parametrize(("name", "port"), [("missing.json", 8080), ("port.json", 9000)])
def test_the_cli_prints_the_address(folder, name, port):
    assert output_of("node", "bin/address.js", folder / name) == f"localhost:{port}\n"


@pytest.mark.parametrize(("name", "word"), [("broken.json", "JSON"), ("folder.json", "EISDIR")])
def test_the_cli_prints_any_other_error(folder, name, word):
    done = run("node", "bin/address.js", folder / name)
    assert (done.returncode, done.stdout) == (1, "")
    assert word in done.stderr
    assert "\n    at " not in done.stderr, "It prints a stack trace, where it printed a message."
