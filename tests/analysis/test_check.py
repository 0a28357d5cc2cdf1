import json
import random
from xml.etree import ElementTree

import pytest

from sweepbench.analysis.gating.gates import Gates
from sweepbench.cli.comparing import check as command
from sweepbench.errors import Exit, SweepbenchError
from sweepbench.records.runs import ModelStep, ToolCall
from sweepbench.render.gating.checked import check
from tests.support.in_process import invoke
from tests.support.stored import StoredRun, runs_of, store_sweep, task

CLASSES = ("debug", "edit", "refactor")


def drawn(rng, regressed=None):
    """Three repeats of 15 tasks in each class, from easy to hard, by one and the same model."""
    return [
        StoredRun(
            task(f"{name}{number}", task_class=name),
            "passed"
            if rng.random() < 0.55 + 0.03 * number - 0.5 * (name == regressed)
            else "failed",
            steps=(),
        )
        for name in CLASSES
        for number in range(15)
        for _ in range(3)
    ]


def breaches(done):
    findings = json.loads(done.stdout)["findings"]
    return [(found["gate"], found["task_class"]) for found in findings if not found["passed"]]


@pytest.fixture
def two_classes(db):
    quick = (ModelStep(text="", latency_ms=100),)
    slow = (ModelStep(text="", latency_ms=900), ToolCall(name="f"))
    slow += (ToolCall(name="g", status="unknown"),)
    runs = runs_of(task("a", task_class="edit"), "PPPPP", steps=quick)
    store_sweep(db, "s", runs + runs_of(task("b", task_class="debug"), "PPPPF", steps=slow))


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("gate", "held", "breached"),
    [("min_pass_rate", 0.8, 0.81), ("max_p95_ms", 900, 899), ("max_tool_failure_rate", 0.5, 0)],
)
def test_a_threshold_holds_for_each_class(servers, two_classes, gate, held, breached):
    option = f"--{gate.replace('_', '-')}"
    assert invoke(command, servers, "s", option, held).exit_code == 0
    done = invoke(command, servers, "s", option, breached, "--json")
    assert (done.exit_code, breaches(done)) == (1, [(gate, "debug")])
    assert invoke(command, servers, "s", option, breached, "--task-class", "edit").exit_code == 0


def test_a_near_miss_is_not_printed_as_a_tie(db, servers):
    store_sweep(db, "s", runs_of("a", "PPF"), simulated=["small"])
    printed = invoke(command, servers, "s", "--min-pass-rate", 0.6667).stdout
    assert "pass rate 66.667%, must be at least 66.67%" in printed
    assert "Simulated" in printed


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("outcome", "gate", "code"),
    [
        *(("S", gate, 3) for gate in [("--max-p95-ms", 1), ("--baseline", "before")]),
        ("U", ("--min-pass-rate", 0.1), 1),
        ("U", ("--baseline", "before"), 3),
    ],
)
def test_a_gated_cell_with_nothing_scored_does_not_pass(db, servers, outcome, gate, code):
    store_sweep(db, "before", [*runs_of("a", "P"), *runs_of("a", "P", domain_count=9)])
    store_sweep(db, "s", [*runs_of("a", "P"), *runs_of("a", outcome, domain_count=9)])
    assert invoke(command, servers, "s", *gate).exit_code == code


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("outcomes", "sweep"),
    [
        *((f"P{letter}", {}) for letter in "EJCQR."),
        ("FE", {}),
        ("PP", {"state": "paused", "pause_reason": "budget"}),
    ],
)
def test_an_incomplete_sweep_exits_3(db, servers, outcomes, sweep):
    store_sweep(db, "s", runs_of("a", outcomes), **sweep)
    done = invoke(command, servers, "s", "--min-pass-rate", 0.5)
    assert done.exit_code == 3
    assert "The sweep s is incomplete" in done.stdout


def test_a_regression_planted_in_one_class_fails(db, servers):
    rng = random.Random(0)
    store_sweep(db, "before", drawn(rng))
    store_sweep(db, "after", drawn(rng, regressed="edit"))
    done = invoke(command, servers, "after", "--baseline", "before", "--json")
    assert done.exit_code == 1
    assert {task_class for _, task_class in breaches(done)} - {None} == {"edit"}
    improved = invoke(command, servers, "before", "--baseline", "after")
    assert improved.exit_code == 0
    assert "the smallest detectable gap is about" in improved.stdout
    narrowed = ("--task-class", "debug", "--task-class", "refactor")
    assert invoke(command, servers, "after", "--baseline", "before", *narrowed).exit_code == 0


@pytest.mark.slow
def test_two_draws_of_one_model_pass_at_the_stated_error_rate(db):
    rng, trials = random.Random(1), 200
    store_sweep(db, "before", drawn(rng))
    store_sweep(db, "after", drawn(rng))
    jobs = [job for (job,) in db.run("SELECT job_id FROM runs ORDER BY job_id")]

    def fails(regressed):
        db.run(
            """
            UPDATE store.jobs SET state = drawn.state, reason = 'rubric'
            FROM unnest(%(jobs)s::bigint[], %(states)s::text[]) AS drawn (id, state)
            WHERE jobs.id = drawn.id
            """,
            jobs=jobs,
            states=[run.outcome for run in drawn(rng) + drawn(rng, regressed)],
        )
        return check(db, "after", Gates(baseline="before")).exit_code == Exit.GATE_FAILED

    false_alarms = sum(fails(None) for _ in range(trials))
    caught = sum(fails("edit") for _ in range(trials))
    print(f"{false_alarms} false alarms and {caught} regressions caught in {trials} trials each")
    assert false_alarms <= 0.05 * trials
    assert caught >= 0.85 * trials


def test_max_drop_needs_no_significance(db, servers):
    store_sweep(db, "before", runs_of("a", "P" * 8 + "FF"))
    store_sweep(db, "s", runs_of("a", "P" * 7 + "FFF"))
    against = ("s", "--baseline", "before", "--json", "--max-drop")
    assert invoke(command, servers, *against, 0.1).exit_code == 0
    assert breaches(invoke(command, servers, *against, 0.09)) == [("max_drop", "general")]


def test_a_class_whose_tasks_all_changed_does_not_pass_untested(db, servers):
    for name in ("before", "s"):
        changed = task("b", task_class="edit", prompt=name)
        store_sweep(db, name, [*runs_of("a", "P"), *runs_of(changed, "P")])
    done = invoke(command, servers, "s", "--baseline", "before", "--json")
    assert (done.exit_code, breaches(done)) == (3, [("baseline", None)])


def test_junit_is_well_formed_whatever_the_names(db, servers, tmp_path):
    odd = task("b", task_class='<&"\x1b\uffff é')
    store_sweep(db, "s", [*runs_of("a", "PE"), *runs_of(odd, "F")], simulated=["small"])
    invoke(command, servers, "s", "--min-pass-rate", 0.5, "--junit", tmp_path / "junit.xml")
    [suite] = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert suite.attrib == {"name": "s (simulated)", "tests": "3", "failures": "1", "errors": "1"}
    [failed] = suite.findall("testcase[failure]")
    assert failed.get("name").endswith('<&"\\x1b\ufffd é')


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "nothing to check"),
        (["--min-pass-rate", 80], "fraction from 0 to 1"),
        (["--max-tool-failure-rate", "nan"], "fraction from 0 to 1"),
        (["--max-p95-ms", -1], "milliseconds"),
        (["--max-drop", 0.1], "Add --baseline"),
        (["--max-cost-rise", 0.1], "Add --baseline"),
        (["--max-cost-usd", "inf"], "dollars for one run"),
        (["--baseline", "s"], "with themselves"),
        (["--min-pass-rate", 0, "--task-class", "edti"], "Did you mean 'edit'"),
    ],
)
def test_a_gate_that_makes_no_sense_is_refused(servers, two_classes, options, message):
    with pytest.raises(SweepbenchError, match=message):
        invoke(command, servers, "s", *options)
