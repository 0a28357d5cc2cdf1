"""The `_v2` coding tasks, solved rightly and wrongly through the real loop and sandbox.

No judge is asked. The solutions in data/ were made for this project, and are model-written and
model-labelled. Each check starts pytest, so all but a sample of them are marked slow.
"""

import json
import runpy
from pathlib import Path

import pytest
import yaml

from sweepbench.episode.checking import check
from sweepbench.scorers.outcome import decide
from tests.bundled.replay import CODING_DATASETS, Player, study_of, tasks_of
from tests.support.episodes import assign, play_simulated
from tests.support.scoring import by_name

DATA = Path(__file__).parent / "data"
TASKS = tasks_of(*CODING_DATASETS)
LINES = (DATA / "coding_solutions.jsonl").read_text("utf-8").splitlines()
SOLUTIONS = [json.loads(line) for line in LINES]
VARIANTS = yaml.safe_load((DATA / "coding_variants.yaml").read_text("utf-8"))
SAMPLE = {"hide-deleted-customers", "missing-await", "unittest-gateway-mock"}


def case(task_id, *values, name=""):
    marks = () if task_id in SAMPLE else pytest.mark.slow
    return pytest.param(task_id, *values, id=f"{task_id} {name}".strip(), marks=marks)


def variants(kind):
    cases = [
        case(task_id, edits, name=name)
        for task_id, kinds in VARIANTS.items()
        for name, edits in kinds.get(kind, {}).items()
    ]
    return pytest.mark.parametrize(("task_id", "edits"), cases)


def call_for(edit):
    match edit:
        case [path, old_text, new_text]:
            texts = {"old_text": old_text, "new_text": new_text}
            return "edit_file", {"path": path, "replace_all": True} | texts
        case [path, content]:
            return "write_file", {"path": path, "content": content}
    return "run_command", {"command": edit}


def checks_after(player, task_id, edits):
    """The checks of the reference solution followed by these edits."""
    plan = [(call.tool_name, call.arguments) for call in TASKS[task_id].oracle_plan]
    turns = [{"calls": plan}, *({"calls": [call_for(edit)]} for edit in edits)]
    scores = player.scores_of(task_id, turns)
    assert not by_name(scores)["unrecovered_failure"], "An edit did not apply."
    return decide(scores)


@pytest.fixture(scope="module")
def player():
    playing = Player(CODING_DATASETS)
    with playing.provider:
        yield playing


@pytest.mark.parametrize("name", CODING_DATASETS)
def test_a_second_version_asks_the_same_and_groups_alike(name):
    def kept(tasks):
        return {
            id_: (task.prompt, task.state, task.task_class, task.required_calls, task.oracle_plan)
            for id_, task in tasks.items()
        }

    assert kept(tasks_of(name)) == kept(tasks_of(name.replace("_v2", "_v1")))


def test_the_domain_adds_only_the_shell():
    old = study_of("simple_edit_v1").resources.domains["coding"]
    new = study_of("simple_edit_v2").resources.domains["coding_v2"]
    assert new.tools[:-1] == old.tools
    assert new.tools[-1].name == "run_command"


def test_the_hidden_tests_know_the_starting_files():
    for task in TASKS.values():
        originals = {p: text for p, text in task.check_files.items() if p.startswith(".original/")}
        assert originals == {f".original/{p}": text for p, text in task.state["files"].items()}


@pytest.mark.parametrize("task", tasks_of("add_test_coverage_v2").values(), ids=lambda t: t.task_id)
def test_a_planted_bug_changes_one_place_and_parses(task, tmp_path, monkeypatch):
    """A bug that broke the import would be caught by tests that assert nothing."""
    for path, text in task.check_files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    bugs = runpy.run_path(str(tmp_path / task.check_command.split()[-1]))["BUGS"]
    path, source = next(iter(task.state["files"].items()))

    assert len(bugs) >= 5
    for old, new in bugs.values():
        assert source.count(old) == 1, old
        if path.endswith(".py"):
            compile(source.replace(old, new), path, "exec")


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("task_id", "solution"), [case(s["task_id"], s, name=s["kind"]) for s in SOLUTIONS]
)
def test_a_recorded_solution_gets_its_label(player, task_id, solution):
    checks = player.checks_of(task_id, solution["turns"])
    assert checks.reason == (None if solution["right"] else "tests"), checks.detail


@pytest.mark.sample(1)
@variants("right")
def test_another_right_solution_passes(player, task_id, edits):
    checks = checks_after(player, task_id, edits)
    assert checks.reason is None, checks.detail


@pytest.mark.sample(1)
@variants("wrong")
def test_a_nearly_right_solution_fails(player, task_id, edits):
    assert checks_after(player, task_id, edits).reason == "tests"


def test_every_task_has_wrong_variants():
    assert {task_id for task_id, kinds in VARIANTS.items() if kinds["wrong"]} == TASKS.keys()


@pytest.mark.slow
@pytest.mark.parametrize("task_id", [case(task_id) for task_id in TASKS])
def test_the_simulator_passes_and_fails_as_told(task_id):
    assignment = assign(study_of(*CODING_DATASETS), TASKS[task_id])
    passed = check(assignment, play_simulated(assignment, 1, pass_rate=1))
    failed = check(assignment, play_simulated(assignment, 1, pass_rate=0))
    assert passed.reason is None, passed.detail
    assert failed.reason == "tests"
