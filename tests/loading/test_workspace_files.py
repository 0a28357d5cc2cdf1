"""A task's files, gathered from a list of folders, files and mappings."""

import json

import pytest

import sweepbench
from sweepbench.loading.load import load_study, study_from_mapping
from tests.support.coding import write_project
from tests.support.live import plain_server


def check_files_of(folder, written):
    task = {"id": "a", "prompt": "Fix it.", "domains": ["coding"], "check_command": "true"}
    (folder / "tasks.jsonl").write_text(json.dumps(task | {"check_files": written}))
    study = study_from_mapping({"models": ["sim/any"], "datasets": ["tasks.jsonl"]}, folder)
    return study.datasets[0].tasks[0].check_files


def test_a_list_is_merged_and_a_later_item_wins(tmp_path):
    (tmp_path / "shared/lib").mkdir(parents=True)
    (tmp_path / "shared/lib/helper.py").write_text("shared")
    (tmp_path / "shared/limit.txt").write_text("1")
    (tmp_path / "own").mkdir()
    (tmp_path / "own/test_a.py").write_text("own")

    files = check_files_of(tmp_path, ["shared", "own/test_a.py", {"limit.txt": "2"}])

    assert files == {"lib/helper.py": "shared", "test_a.py": "own", "limit.txt": "2"}


@pytest.mark.parametrize(
    ("item", "complaint"),
    [("gone.py", "no folder or file"), ("image.png", "not UTF-8"), (7, "give a folder's name")],
)
def test_a_bad_item_is_named(tmp_path, item, complaint):
    (tmp_path / "image.png").write_bytes(b"\x89PNG\0")
    with pytest.raises(sweepbench.InputError, match=complaint):
        check_files_of(tmp_path, [{"a.txt": ""}, item])


def test_files_that_keep_secrets_are_left_out_with_a_notice(tmp_path):
    names = (".git-credentials", ".pgpass", "sample.env", "app.py")
    files = {f"domains/project/seed/{name}": "text" for name in names}
    study = load_study(write_project(tmp_path, None, {"workspace_folder": "seed"}, files))
    assert study.resources.domains["project"].state == {"files": {"app.py": "text"}}
    assert sum("may hold secrets" in notice for notice in study.notices) == 3


@pytest.mark.parametrize(
    "domain", [{"workspace_folder": "seed"}, {"shell": False, "mcp": {"command": plain_server()}}]
)
def test_a_file_that_holds_one_of_our_secrets_is_not_stored(tmp_path, monkeypatch, domain):
    monkeypatch.setenv("SEARCH_API_KEY", key := "f3a9c1d07b5e4862aa01")
    files = {"domains/project/seed/config.json": json.dumps({"key": key})}
    with pytest.raises(sweepbench.InputError, match="holds the value of SEARCH_API_KEY") as caught:
        load_study(write_project(tmp_path, None, domain, files))
    assert key not in str(caught.value)
