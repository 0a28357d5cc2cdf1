"""The sample that a review deals, the judge's error rates, and the time that a sweep has left."""

import httpx2
import pytest

from sweepbench.analysis.corrected import ReviewedRuns
from sweepbench.analysis.judge_errors import read_review
from sweepbench.analysis.lookup import require_sweep
from sweepbench.db.outcomes.labels import ReviewLabel
from sweepbench.db.queue.progress import read_progress
from sweepbench.db.reading.activity import seconds_left
from sweepbench.db.reading.review import next_for_second_opinion, read_agreement, read_verdicts
from sweepbench.records.runs import Verdict
from sweepbench.review import labels
from tests.support.stored import runs_of, store_sweep, task
from tests.web.serving import viewer

JUDGED = task("t", acceptance_criteria={"true": "Is true.", "kind": "Is kind."})


def judged(letters, kind):
    given = [Verdict("true", True, "It is."), Verdict("kind", kind, "So.")]
    return runs_of(JUDGED, letters, verdicts={"judge": given})


def review(db, job, kind, author="ann"):
    labels.give(db, job, ReviewLabel(True, author, criterion="true", blind=True))
    labels.give(db, job, ReviewLabel(kind, author, criterion="kind", blind=True))


def test_every_judged_run_is_dealt_once_in_a_shuffled_order(db):
    jobs = store_sweep(db, "s", judged("P" * 12, True) + runs_of("plain", "PE"), judge="judge")
    dealt = []
    # Leaving out the runs that someone has already corrected would flatter the judge.
    labels.give(db, jobs[0], ReviewLabel(False, "bob", criterion="kind"))
    while job := ReviewedRuns(read_verdicts(db, "s")).next_to_review(dealt[-1] if dealt else None):
        review(db, job, True)
        dealt.append(job)
    assert sorted(dealt) == jobs[:12] != dealt


def test_the_page_knows_each_new_label_and_waits_for_no_analysis(db):
    jobs = store_sweep(db, "s", judged("PPP", True), judge="judge")
    dealt = []
    with viewer(db, patience=0) as url, httpx2.Client(base_url=url, trust_env=False) as web:
        for reviewed in ("0 runs reviewed", "1 run reviewed", "2 runs reviewed"):
            page = web.get("/review?sweep=s", follow_redirects=True)
            assert reviewed in page.text
            dealt.append(int(page.url.params["job"]))
            review(db, dealt[-1], True)
    assert sorted(dealt) == jobs


def test_the_rates_count_blind_labels_only(db):
    jobs = store_sweep(db, "s", judged("P" * 9, True) + judged("F" * 5, False), judge="judge")
    for job, kind in zip(jobs[:8] + jobs[9:13], "1111110010000", strict=False):
        review(db, job, kind == "1")
    labels.give(db, jobs[8], ReviewLabel(False, "bob", criterion="kind"))
    labels.give(db, jobs[13], ReviewLabel(True, "bob", criterion="true", blind=True))
    found = read_review(db, "s")
    passes, failures = found.overall.false_passes, found.overall.false_failures
    assert (passes.made, passes.chances, failures.made, failures.chances) == (2, 5, 1, 7)
    # Each reviewed pass stands for 9/8 of a run, and each reviewed failure for 5/4.
    assert passes.rate.value == pytest.approx(2.25 / 6)
    assert passes.rate.low < passes.rate.value < passes.rate.high
    true = found.by_criterion["true"]
    assert (true.false_passes.rate, true.false_failures.chances) == (None, 13)
    assert sorted(found.disputed) == [jobs[6], jobs[7], jobs[9]]


def test_a_second_opinion_is_dealt_the_runs_that_others_reviewed(db):
    jobs = store_sweep(db, "s", judged("P" * 6, True), judge="judge")
    for job in jobs[:4]:
        review(db, job, True)
    assert next_for_second_opinion(db, "s", "ann") is None
    dealt = []
    while job := next_for_second_opinion(db, "s", "bob", dealt[-1] if dealt else None):
        review(db, job, job != jobs[0], "bob")
        dealt.append(job)
    assert sorted(dealt) == jobs[:4]
    assert read_agreement(db, "s") == [("ann", "bob", 4, 3)]
    assert read_review(db, "s").overall.runs == 4


def test_time_left_is_that_of_the_slowest_model(db):
    runs = runs_of("t", "P" * 10 + ".") + runs_of("t", "PPFF" + "." * 8, model="slow")
    store_sweep(db, "s", runs, state="active")
    # Both have been at work for the whole five minutes over which a pace is measured.
    db.run("UPDATE store.jobs SET started_at = now() - interval '1 hour'")
    sweep_id = require_sweep(db, "s").id
    assert seconds_left(db, sweep_id, read_progress(db, sweep_id)) == pytest.approx(600)
    db.run("UPDATE store.jobs SET finished_at = finished_at - interval '10 minutes'")
    assert seconds_left(db, sweep_id, read_progress(db, sweep_id)) is None
