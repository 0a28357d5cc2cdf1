import gzip
import json
import os
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from sweepbench.audit.study import audit
from sweepbench.cli.importing import import_
from sweepbench.errors import SweepbenchError
from sweepbench.integrations.tau2.convert import import_tau2
from sweepbench.loading.load import load_study
from tests.support.tau2.replay import STAND_IN

DATA = "data/tau2/domains/telecom"
TASKS = json.loads((STAND_IN / DATA / "tasks.json").read_text())


@pytest.fixture
def checkout(tmp_path):
    return shutil.copytree(STAND_IN, tmp_path / "checkout")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def tasks_in(out):
    return {task.task_id: task for task in load_study(str(out / "spec.yaml")).datasets[0].tasks}


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_the_command_writes_a_study_that_needs_no_checkout(checkout, out):
    arguments = ["tau2", str(checkout), "--domain", "telecom", "--out", str(out)]
    result = CliRunner().invoke(import_, arguments)
    shutil.rmtree(checkout)

    said = " ".join(result.output.split())
    assert result.exit_code == 0, said
    assert "Imported 4 telecom tasks" in said
    assert "commit unknown" in said
    assert "Doing nothing passes 1 of 4, and up to 1 more" in said
    assert "Gold calls raise an error in 1 of the tasks (hire), 1 in all" in said
    assert "do not pass" not in said
    assert load_study(str(out / "spec.yaml")).notices == ()
    idle = {name: task.doing_nothing_passes for name, task in tasks_in(out).items()}
    assert idle == {"hire": False, "refuse": True, "unlock": False, "judged": None}


def test_only_assertions_in_the_rewards_basis_go_to_the_judge(out):
    import_tau2(STAND_IN, "telecom", out)
    tasks = tasks_in(out)
    assert tasks["hire"].criteria == {}
    assert list(tasks["judged"].criteria.values()) == ["The agent names b1 and b2."]


def test_the_audit_passes_every_reference_though_a_gold_call_raises(out):
    import_tau2(STAND_IN, "telecom", out)
    found = audit(load_study(str(out / "spec.yaml")))
    assert found.findings == ()


def test_a_split_chooses_tasks(out):
    import_tau2(STAND_IN, "telecom", out, split="test")
    assert list(tasks_in(out)) == ["refuse"]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(TASKS).encode(),
        json.dumps(TASKS).encode("utf-8-sig"),
        json.dumps({"tasks": TASKS, "simulations": []}).encode("utf-16"),
        gzip.compress(json.dumps({"tasks": TASKS, "info": None}).encode()),
    ],
    ids=["array", "marked", "results", "gzip"],
)
def test_a_file_of_tasks_is_taken_whole(tmp_path, checkout, out, content):
    (checkout / DATA / "tasks.json").unlink()
    (file := tmp_path / "given").write_bytes(content)
    import_tau2(checkout, "telecom", out, tasks=file)
    assert list(tasks_in(out)) == [task["id"] for task in TASKS]


def test_a_results_file_brings_its_limits(tmp_path, out):
    info = {"max_steps": 12, "environment_info": {"policy": "An older one."}}
    (file := tmp_path / "results.json").write_text(json.dumps({"tasks": TASKS, "info": info}))
    notices = " ".join(import_tau2(STAND_IN, "telecom", out, tasks=file).notices)
    limits = tasks_in(out)["hire"].conversation_limits
    assert (limits.max_steps, limits.max_tool_errors) == (12, 3)
    assert "12 steps and 3 errors" in notices
    assert "another policy" in notices


def test_the_commit_is_recorded_and_marked_once_files_are_edited(tmp_path, checkout):
    def git(*arguments):
        command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *arguments]
        return subprocess.check_output(command, cwd=checkout, text=True).strip()

    git("init", "-q"), git("add", "."), git("commit", "-qm", "Start"), git("tag", "-am", "v", "v")
    import_tau2(checkout, "telecom", tmp_path / "clean")
    origin = {"version": "1.0.1", "commit": git("rev-parse", "HEAD")}
    assert tasks_in(tmp_path / "clean")["hire"].metadata == {"tau2": origin}
    edit(checkout / DATA / "main_policy.md", "One", "Two")
    assert import_tau2(checkout, "telecom", tmp_path / "edited").commit.endswith("-dirty")


def test_loading_tau2_leaves_the_process_alone(tmp_path, checkout, out, monkeypatch, capfd):
    # Code is loaded once for each content, so this copy must differ from the others.
    edit(checkout / DATA / "main_policy.md", "One", "Just one")
    (tmp_path / ".env").write_text("LEAKED_BY_TAU2=1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TAU2_DATA_DIR", str(tmp_path / "elsewhere"))
    import_tau2(checkout, "telecom", out)
    assert "LEAKED_BY_TAU2" not in os.environ
    assert "tau2" not in sys.modules
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "name",
    [
        f"{DATA}/user_db.toml",
        f"{DATA}/tasks.json",
        "data/tau2/user_simulator/simulation_guidelines_tools.md",
        "src/tau2/data_model/message.py",
        "src/tau2/agent/llm_agent.py",
        "pyproject.toml",
    ],
)
def test_a_missing_file_is_named(checkout, out, name):
    (checkout / name).unlink()
    with pytest.raises(SweepbenchError, match=f"{name} is missing"):
        import_tau2(checkout, "telecom", out)
    assert not out.exists()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("pyproject.toml", "1.0.1", "2.0.0", "unknown version.*says 2.0.0"),
        ("pyproject.toml", "version", "edition", "unknown version.*states none"),
        ("src/tau2/config.py", "= 30", "= 3 * 10", "unknown version.*DEFAULT_MAX_STEPS"),
        (f"{DATA}/db.toml", "[bikes.b1]", "[bikes.b1", "telecom domain of .* does not load"),
        (f"{DATA}/db.toml", "[bikes.b1]", "version https://git-lfs", "git lfs pull"),
        (f"{DATA}/tasks.json", '"refuse"', '"hire"', "several tasks have the id hire"),
        (f"{DATA}/tasks.json", '"id": "refuse"', '"name": "x"', "entry 2 is not a tau2 task"),
        (f"{DATA}/tasks.json", '"actions": []', '"actions": 3', "'refuse'.*criteria.actions"),
        (f"{DATA}/tasks.json", "lock_is_open", "lock_is_shut", "'unlock'.*lock_is_shut"),
        (f"{DATA}/tasks.json", '"user_tools": []', '"user_tools": ["fly"]', "no user tool fly"),
        (f"{DATA}/tasks.json", "]\n", "", "cannot be read as JSON"),
    ],
)
def test_a_damaged_checkout_gets_a_clear_error(checkout, out, name, old, new, message):
    edit(checkout / name, old, new)
    with pytest.raises(SweepbenchError, match=message):
        import_tau2(checkout, "telecom", out)
    assert not out.exists()


def test_wrong_arguments_get_clear_errors(tmp_path, out):
    info = {"environment_info": {"domain_name": "retail"}}
    (file := tmp_path / "results.json").write_text(json.dumps({"tasks": TASKS, "info": info}))
    for root, name, options, message in [
        (tmp_path, "telecom", {}, "not a checkout of tau2-bench"),
        (STAND_IN, "telcom", {}, "Did you mean 'telecom'"),
        (STAND_IN, "telecom", {"split": "tests"}, "Did you mean 'test'"),
        (STAND_IN, "telecom", {"split": "empty"}, "No task of"),
        (STAND_IN, "telecom", {"tasks": tmp_path / "absent"}, "does not exist"),
        (STAND_IN, "telecom", {"tasks": file}, "tasks of the domain 'retail'"),
    ]:
        with pytest.raises(SweepbenchError, match=message):
            import_tau2(root, name, out, **options)


def test_without_the_extra_the_error_says_what_to_install(out, monkeypatch):
    monkeypatch.setitem(sys.modules, "addict", None)
    with pytest.raises(SweepbenchError, match=r"pip install 'sweepbench\[tau2\]'"):
        import_tau2(STAND_IN, "telecom", out)


def test_the_longest_id_of_telecom_is_kept(checkout, out):
    long_id = "[mms_issue]".ljust(215, "|")
    edit(checkout / DATA / "tasks.json", "outside_base", long_id)
    import_tau2(checkout, "telecom", out, tasks=checkout / DATA / "tasks.json")
    assert long_id in tasks_in(out)
