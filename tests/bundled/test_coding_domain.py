import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]
DATASETS = ["simple_edit", "multi_file_refactor", "debug_from_error", "add_test_coverage"]
APP = "import os\n\nLIMIT = 5\nprint(LIMIT)\n"

tools = SimpleNamespace(**runpy.run_path(str(ROOT / "domains/coding/tools.py")))


@pytest.fixture
def state():
    return {"files": {"src/app.py": APP, "src2/x.txt": "a.*b aaa", "README.md": "No limit.\n"}}


def test_list_files_is_sorted_and_keeps_to_the_directory(state):
    assert tools.list_files(state) == ["README.md", "src/app.py", "src2/x.txt"]
    assert tools.list_files(state, "src/") == ["src/app.py"]
    assert tools.list_files({"files": {}}) == []


@pytest.mark.parametrize("path", ["src/app.py", "./src//app.py", "/src/app.py", "src\\app.py"])
def test_every_spelling_of_a_path_is_the_same_file(state, path):
    assert tools.read_file(state, path) == APP
    assert tools.write_file(state, path, "new") == "Replaced src/app.py."
    assert state["files"]["src/app.py"] == "new"
    assert len(state["files"]) == 3


def test_a_file_keeps_the_spelling_that_its_task_gave_it():
    state = {"files": {"./app.py": "old"}}
    tools.edit_file(state, "app.py", "old", "new")
    assert state["files"] == {"./app.py": "new"}


def test_search_gives_paths_and_line_numbers(state):
    assert tools.search_files(state, "LIMIT")["matches"] == [
        {"path": "src/app.py", "line": 3, "text": "LIMIT = 5"},
        {"path": "src/app.py", "line": 4, "text": "print(LIMIT)"},
    ]
    assert tools.search_files(state, "LIMIT", ignore_case=True)["total_matches"] == 3
    assert tools.search_files(state, "limit", "README.md", ignore_case=True)["total_matches"] == 1


def test_search_is_by_plain_text(state):
    assert [match["path"] for match in tools.search_files(state, ".*")["matches"]] == ["src2/x.txt"]


def test_a_long_search_result_is_cut_and_says_how_many_there_were():
    found = tools.search_files({"files": {"log": "x\n" * 150}}, "x")
    assert (len(found["matches"]), found["total_matches"]) == (100, 150)


def test_writing_changes_the_state_and_not_the_disk(state, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert tools.write_file(state, "./new/a.py", "x = 1\n") == "Created new/a.py."
    assert state["files"]["new/a.py"] == "x = 1\n"
    assert list(tmp_path.iterdir()) == []


def test_a_file_on_disk_cannot_be_read(state, tmp_path):
    (tmp_path / "note.txt").write_text("on disk")
    with pytest.raises(ValueError, match="There is no file"):
        tools.read_file(state, str(tmp_path / "note.txt"))


def test_edit_replaces_one_occurrence_or_all(state):
    tools.edit_file(state, "src/app.py", "import os\n\n", "")
    report = tools.edit_file(state, "src/app.py", "LIMIT", r"\1", replace_all=True)
    assert report == "Replaced 2 occurrences in src/app.py."
    assert state["files"]["src/app.py"] == "\\1 = 5\nprint(\\1)\n"


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("list_files", ["lib"], "no directory 'lib'"),
        ("read_file", ["app.py"], "Did you mean src/app.py"),
        ("search_files", [""], "not empty"),
        ("search_files", ["a\nb"], "one line"),
        ("write_file", ["src/../../a.py", "x"], "outside the workspace"),
        ("write_file", ["", "x"], "names no file"),
        ("write_file", ["lib/", "x"], "names no file"),
        ("write_file", ["src", "x"], "is a directory"),
        ("write_file", ["README.md/a", "x"], "README.md is a file"),
        ("edit_file", ["missing", "a", "b"], "no file 'missing'"),
        ("edit_file", ["src/app.py", "", "x"], "is empty"),
        ("edit_file", ["src/app.py", "os", "os"], "are the same"),
        ("edit_file", ["src/app.py", "LIMIT=5", "x"], "does not occur"),
        ("edit_file", ["src/app.py", "LIMIT", "x"], "more than once"),
        ("edit_file", ["src2/x.txt", "aa", "x"], "more than once"),
    ],
)
def test_a_bad_call_says_why_and_changes_nothing(state, tool, arguments, message):
    before = dict(state["files"])
    with pytest.raises(ValueError, match=message):
        getattr(tools, tool)(state, *arguments)
    assert state["files"] == before


@pytest.mark.parametrize("name", DATASETS)
def test_every_oracle_plan_changes_the_workspace_and_leaves_valid_python(name):
    lines = (ROOT / f"datasets/{name}_v1.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) >= 10
    for task in map(json.loads, lines):
        state = {"files": dict(task["state"]["files"])}
        for call in task["oracle_plan"]:
            getattr(tools, call["tool_name"])(state, **call["arguments"])
        assert state != task["state"], task["task_id"]
        for path, text in state["files"].items():
            if path.endswith(".py"):
                compile(text, f"{task['task_id']}/{path}", "exec")
