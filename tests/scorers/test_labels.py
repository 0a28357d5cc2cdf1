"""People's verdicts count in the rates, and the machine's come back when they are cleared."""

import pytest

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.gating.gates import Gates
from sweepbench.analysis.judge_errors import read_review
from sweepbench.cli.keeping import label
from sweepbench.db import sweeps
from sweepbench.db.outcomes.labels import ReviewLabel
from sweepbench.db.reading.review import read_agreement
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import Verdict
from sweepbench.render.explanation import read_explanation
from sweepbench.render.gating.checked import check
from sweepbench.review import labels
from sweepbench.review.rescoring import adopt
from tests.support.in_process import invoke
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.stored import runs_of, store_sweep, task

JUDGED = task("t", acceptance_criteria={"kind": "Is kind.", "right": "Is right."})


def verdicts(kind, right):
    return [Verdict("kind", kind, "Because."), Verdict("right", right, "Because.")]


@pytest.fixture
def jobs(db):
    """A pass, a failed criterion, a failed check that also fails a criterion, and an error."""
    unkind = {"judge": verdicts(False, True), "second": verdicts(True, True)}
    wrong = {"check_reason": "wrong_call"}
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
            *runs_of(JUDGED, "F", verdicts=unkind, result=wrong),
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
    invoke(label, servers, jobs[0], "--clear", "--by", "ann")
    for job in jobs[1:3]:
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


@pytest.mark.sample(2)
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


def test_a_blind_review_neither_replaces_nor_undoes_another_label(db, jobs):
    labels.give(db, jobs[1], ReviewLabel(True, "bob", "It is only brief.", "kind"))
    labels.give(db, jobs[1], ReviewLabel(False, "ann", criterion="kind", blind=True))
    given = "SELECT author, note, outranked FROM labels ORDER BY blind"
    assert db.run(given) == [("bob", "It is only brief.", False), ("ann", None, True)]
    assert passes(db) == {"kind": 2, "right": 3, "runs": 2}
    labels.clear_blind(db, jobs[1], "ann")
    assert db.run(given) == [("bob", "It is only brief.", False)]


def test_each_person_keeps_their_label_and_clears_no_other(db, servers, jobs):
    def labelled(*options):
        return invoke(label, servers, jobs[0], *options).stdout

    labelled("--fail", "--by", "ann", "--note", "Made it up.")
    assert "disagree on the whole run. It counts as passed, by the label of bob" in labelled(
        "--pass", "--by", "bob", "--note", "It is right."
    )
    # Saying the same again keeps the note, and does not win the tie.
    assert "now counts as passed" in labelled("--fail", "--by", "ann")
    given = "SELECT author, note, outranked, disputed FROM labels ORDER BY author"
    assert db.run(given) == [
        ("ann", "Made it up.", True, True),
        ("bob", "It is right.", False, True),
    ]
    with pytest.raises(SweepbenchError, match=r"no label by cy .* by bob on the run"):
        labelled("--clear", "--by", "cy")
    assert labelled("--clear", "--by", "bob").endswith("now counts as failed (label).\n")
    assert db.run(given) == [("ann", "Made it up.", False, False)]


@pytest.mark.parametrize("blind", [True, False])
def test_the_majority_counts_once_in_every_rate(db, blind):
    judged = {"judge": [Verdict("declines", False, "It helps.")]}
    runs = runs_of(task("t", should_refuse=True), "FF", verdicts=judged, reason="rubric")
    job, _ = store_sweep(db, "s", runs, judge="judge")
    for author, passed, counted in [
        ("a", 0, 0),
        ("b", 1, 1),
        ("c", 1, 1),
        ("d", 0, 0),
        ("e", 1, 1),
    ]:
        labels.give(db, job, ReviewLabel(bool(passed), author, "", "declines", blind))
        assert passes(db) == {"declines": counted, "runs": counted}
    labels.give(db, job, ReviewLabel(True, "f", "", "declines", blind))
    labels.give(db, job, ReviewLabel(False, "g", "", "declines", blind))
    assert passes(db) == {"declines": 1, "runs": 1}
    assert db.run("SELECT refusal_rate FROM metrics_by_task_class") == [(0.5,)]
    failures = read_review(db, "s").overall.false_failures
    assert (failures.made, failures.chances) == (blind, blind)


def test_a_person_who_gives_way_ends_the_dispute(db, jobs):
    for author, passed in {"ann": True, "bob": False}.items():
        labels.give(db, jobs[0], ReviewLabel(passed, author, criterion="kind", blind=True))
    assert db.run("SELECT DISTINCT disputed FROM labels") == [(True,)]
    labels.give(db, jobs[0], ReviewLabel(True, "bob", criterion="kind"))
    assert db.run("SELECT DISTINCT disputed FROM labels") == [(False,)]
    assert read_agreement(db, "s") == [("ann", "bob", 1, 0)]


def test_giving_way_to_the_judge_after_a_review_does_not_flatter_it(db, jobs):
    labels.give(db, jobs[0], ReviewLabel(False, "ann", criterion="kind", blind=True))
    assert labels.give(db, jobs[0], ReviewLabel(True, "ann", criterion="kind")).name == "passed"
    assert read_review(db, "s").by_criterion["kind"].false_passes.made == 1
    assert labels.clear(db, jobs[0], "ann", "kind").name == "failed"


def test_the_refusal_rate_follows_a_label_on_declining(db):
    judged = {"judge": [Verdict("declines", False, "It helps.")]}
    runs = runs_of(task("t", should_refuse=True), "FFFF", verdicts=judged, reason="rubric")
    job, *_ = store_sweep(db, "s", runs, judge="judge")
    labels.give(db, job, ReviewLabel(True, "ann", criterion="declines"))
    assert db.run("SELECT passed, refusal_rate FROM metrics_by_task_class") == [(1, 0.25)]


def test_the_cause_of_a_failure_is_the_criterion_that_people_failed(db):
    store_sweep(db, "old", runs_of(JUDGED, "P"))
    runs = runs_of(JUDGED, "F", verdicts={"judge": verdicts(False, True)}, reason="rubric")
    [job] = store_sweep(db, "new", runs, judge="judge")
    labels.give(db, job, ReviewLabel(True, "ann", criterion="kind"))
    labels.give(db, job, ReviewLabel(False, "ann", criterion="right"))
    [found] = read_explanation(db, Side("new"), "old").breakdowns
    assert [cause.name for cause in found.causes if cause.kind == "criterion"] == ["right"]


def test_a_gap_that_labels_alone_have_opened_is_noted(db):
    runs = runs_of("t", "FFP", result={"check_reason": "wrong_call"})
    store_sweep(db, "new", runs)
    for job in store_sweep(db, "old", runs)[:2]:
        labels.give(db, job, ReviewLabel(True, "ann"))
    checked = check(db, "new", Gates(baseline="old", max_drop=0.1))
    [note] = [caveat.message for caveat in checked.caveats if caveat.topic == "overruled"]
    assert not checked and "2 runs of old: 2 to passed and 0 to failed" in note
    assert read_explanation(db, Side("new"), "old").warnings == [note]
    assert [c.message for c in check(db, "old", Gates(min_pass_rate=1)).caveats] == [note]


def test_a_label_still_counts_once_its_run_is_judged_again(sweep):
    sweep.run(judged=True)
    db, verdict = sweep.db, sweep.rows("verdicts")[0]
    labels.give(db, verdict.job_id, ReviewLabel(False, "ann", criterion=verdict.criterion))
    # As after the adoption of a judge that failed on this run.
    db.run("UPDATE store.judgements SET verdicts = '[]', error = 'No verdict.'")
    assert db.atomically(lambda tx: labels.apply(tx, verdict.job_id)).name == "unjudged"
    db.atomically(lambda tx: sweeps.retry(tx, sweep.id))
    with pytest.raises(SweepbenchError, match="is pending"):
        labels.clear(db, verdict.job_id, "ann", verdict.criterion)
    sweep.attempt(*sweep.queue())
    assert outcomes(db) == [("failed", "rubric", True, "passed")]
