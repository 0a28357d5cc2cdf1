"""People's verdicts count in the rates, and the machine's come back when they are cleared."""

import pytest

from sweepbench.cli.label import label
from sweepbench.db import sweeps
from sweepbench.errors import SweepbenchError
from sweepbench.runs import Verdict
from sweepbench.worker.rescore import adopt
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep, task

JUDGED = task("t", acceptance_criteria={"kind": "Is kind.", "right": "Is right."})


def verdicts(kind, right):
    return [Verdict("kind", kind, "Because."), Verdict("right", right, "Because.")]


@pytest.fixture
def jobs(db):
    """A pass, a failed criterion, a failed check that also fails a criterion, and an error."""
    unkind = {"judge": verdicts(False, True), "second": verdicts(True, True)}
    check = {"check_reason": "wrong_call"}
    return store_sweep(
        db,
        "s",
        [
            *runs_of(
                JUDGED,
                "P",
                verdicts={"judge": verdicts(True, True), "second": verdicts(True, False)},
            ),
            *runs_of(JUDGED, "F", verdicts=unkind, reason="rubric", detail="kind: Because."),
            *runs_of(JUDGED, "F", verdicts=unkind, result=check),
            *runs_of(JUDGED, "E"),
        ],
        judge="judge",
    )


def outcomes(db):
    return db.run("SELECT outcome, reason, overruled, machine_outcome FROM runs ORDER BY job_id")[
        :3
    ]


def passes(db):
    by_criterion = db.run("SELECT criterion, passed FROM pass_rates_by_criterion")
    return dict(by_criterion) | {"runs": db.run("SELECT passed FROM pass_rates")[0][0]}


def test_a_label_on_a_run_counts_and_can_be_undone(db, servers, jobs):
    before = db.run("SELECT * FROM runs ORDER BY job_id"), passes(db)
    invoke(label, servers, jobs[0], "--fail", "--note", "Made it up.", "--by", "ann")
    invoke(label, servers, jobs[1], "--fail")
    said = invoke(label, servers, jobs[2], "--pass").stdout

    assert said == f"Job {jobs[2]} of s now counts as passed.\n"
    assert outcomes(db) == [
        ("failed", "label", True, "passed"),
        ("failed", "rubric", False, "failed"),
        ("passed", None, True, "failed"),
    ]
    first = db.run("SELECT * FROM labels ORDER BY job_id")[0]
    assert (first.criterion, first.passed, first.machine_passed) == (None, False, True)
    assert (first.author, first.note) == ("ann", "Made it up.")
    for job in jobs[:3]:
        invoke(label, servers, job, "--clear")
    assert (db.run("SELECT * FROM runs ORDER BY job_id"), passes(db)) == before


def test_a_label_on_a_criterion_replaces_that_verdict_and_no_other_check(db, servers, jobs):
    assert passes(db) == {"kind": 1, "right": 3, "runs": 1}
    for job in jobs[1:3]:
        invoke(label, servers, job, "--pass", "--criterion", "kind")
    assert [row[:3] for row in outcomes(db)[1:]] == [
        ("passed", None, True),
        ("failed", "wrong_call", False),
    ]
    assert passes(db) == {"kind": 3, "right": 3, "runs": 2}
    assert db.run("SELECT count(*) FROM verdicts WHERE criterion = 'kind' AND passed") == [(1,)]


def test_labels_outlast_the_adoption_of_another_judge(db, servers, jobs):
    invoke(label, servers, jobs[0], "--pass")
    invoke(label, servers, jobs[1], "--pass", "--criterion", "kind")
    [(sweep_id, judge_id)] = db.run("SELECT sweep_id, id FROM store.models WHERE name = 'second'")
    db.atomically(lambda tx: adopt(tx, sweeps.load(tx, sweep_id), judge_id))
    assert outcomes(db)[:2] == [("passed", None, True, "failed"), ("passed", None, False, "passed")]


@pytest.mark.parametrize(
    ("job", "options", "said"),
    [
        (0, [], "exactly one of"),
        (0, ["--pass", "--fail"], "exactly one of"),
        (0, ["--pass", "--criterion", "kynd"], "Did you mean 'kind'"),
        (0, ["--clear"], "has no label"),
        (3, ["--pass"], "is error, so it has no finished run"),
    ],
)
def test_a_label_that_cannot_count_is_refused(db, servers, jobs, job, options, said):
    with pytest.raises(SweepbenchError, match=said):
        invoke(label, servers, jobs[job], *options)
    assert db.run("TABLE labels") == []
