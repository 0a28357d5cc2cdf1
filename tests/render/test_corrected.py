"""Rates, choices and comparisons, corrected for a judge that favours one model."""

import random
from dataclasses import replace

import pytest

from benchmarks.corrected_rates import reviewed, simulated
from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.corrected import ReviewedRuns
from sweepbench.analysis.gating.gates import Gates
from sweepbench.db.outcomes.labels import ReviewLabel
from sweepbench.db.reading.review import read_verdicts
from sweepbench.records.runs import Verdict
from sweepbench.render.comparing.comparison import compare
from sweepbench.render.gating.checked import check
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.render.reporting.record import as_record
from sweepbench.review import labels
from sweepbench.stats.corrected import JudgedRun, corrected_rate
from sweepbench.stats.rates import Tally, pass_rate
from tests.support.stored import runs_of, store_sweep, task

TASKS = 60


def judged(model, passes, **fields):
    runs = []
    for n in range(TASKS):
        verdicts = {"judge": [Verdict("right", n < passes, "So.")]}
        judged_task = task(f"t{n}", acceptance_criteria={"right": "Is right."})
        outcome = {"reason": "rubric", "result": {"check_reason": None}} if n >= passes else {}
        runs += runs_of(
            judged_task, "FP"[n < passes], model=model, verdicts=verdicts, **outcome, **fields
        )
    return runs


def store(db, **models):
    """For each model: how many tasks the judge passes, and how many a person would."""
    runs = [run for model, (passes, _) in models.items() for run in judged(model, passes)]
    truths = [n < truly for _, truly in models.values() for n in range(TASKS)]
    return dict(zip(store_sweep(db, "s", runs, judge="judge"), truths, strict=True))


def review(db, truths, count):
    job = None
    for _ in range(count):
        job = ReviewedRuns(read_verdicts(db, "s")).next_to_review(job)
        labels.give(db, job, ReviewLabel(truths[job], "ann", criterion="right", blind=True))


def reported(db):
    found = as_record(describe_sweep(db, "s"))
    return found, {cell["model"]: cell for cell in found["cells"]}


def test_labels_overturn_the_model_that_the_judge_favours(db):
    truths = store(db, smooth=(58, 12), plain=(42, 42))
    found, cells = reported(db)
    assert (found["choice"]["model"], cells["plain"]["corrected_pass_rate"]) == ("smooth", None)

    review(db, truths, 36)

    found, cells = reported(db)
    for model, rate in (("smooth", 0.2), ("plain", 0.7)):
        assert cells[model]["corrected_low"] < rate < cells[model]["corrected_high"]
    assert cells["plain"]["corrected_pass_rate"] == pytest.approx(0.7)
    assert cells["smooth"]["corrected_high"] < cells["smooth"]["pass_rate"]
    assert found["choice"]["model"] == "plain"
    assert found["summary"][0].startswith("Corrected for the judge, choose plain")
    assert found["summary"][-1].startswith("Blind labels change the verdict")
    compared = compare(db, Side("s", model="smooth"), Side("s", model="plain"))
    assert compared.corrected.low > 0
    assert compared.caveats[0].message.startswith("Blind labels change the verdict")


@pytest.mark.slow
def test_a_few_labels_that_agree_change_nothing_and_say_how_many_more_settle_it(db):
    truths = store(db, good=(50, 50), fair=(34, 34))
    review(db, truths, 12)
    found, _ = reported(db)
    assert found["choice"]["model"] == "good"
    assert len(found["summary"]) <= 5
    assert found["summary"][-1].startswith("Blind labels do not change the verdict")

    sides = Side("s", model="fair"), Side("s", model="good")
    more = compare(db, *sides).corrected.labels_to_settle
    assert found["summary"][-1].endswith(f"about {more} more labels would settle it.")
    review(db, truths, more + 1)
    assert compare(db, *sides).corrected.is_significant


def test_a_cell_borrows_no_labels_and_none_that_were_not_blind(db):
    jobs = list(store(db, a=(40, 40), b=(40, 40)))
    for job in jobs[:10]:
        labels.give(db, job, ReviewLabel(False, "ann", criterion="right", blind=True))
        labels.give(db, job + TASKS, ReviewLabel(False, "ann", criterion="right"))
    _, cells = reported(db)
    assert (cells["a"]["corrected_pass_rate"], cells["b"]["corrected_pass_rate"]) == (0, None)


def label(db, truths, jobs):
    for job in jobs:
        labels.give(db, job, ReviewLabel(truths[job], "ann", criterion="right", blind=True))


@pytest.mark.slow
def test_a_leader_that_labels_bring_down_does_not_beat_a_rival_that_has_none(db):
    truths = store(db, smooth=(58, 24), poor=(6, 6), plain=(42, 42))
    label(db, truths, list(truths)[: 2 * TASKS : 3])
    found, _ = reported(db)
    assert found["choice"] is None
    assert [one["model"] for one in found["set_ups"]] == ["plain", "smooth", "poor"]
    assert found["summary"][-1] == "The pass rate of plain is uncorrected, for want of labels."


@pytest.mark.slow
def test_the_changed_verdict_is_that_of_the_pair_that_changed(db):
    truths = store(db, top=(50, 50), next=(36, 36), shy=(20, 48))
    label(db, truths, truths)
    found, _ = reported(db)
    assert found["choice"] is None
    assert "change the verdict: corrected for the judge, top less shy is +3" in found["summary"][-1]


def test_a_judge_that_flatters_all_alike_changes_the_rates_and_not_the_verdict(db):
    truths = store(db, good=(58, 30), fair=(38, 10))
    label(db, truths, list(truths)[::2])
    summary = reported(db)[0]["summary"]
    assert summary[0].startswith("Corrected for the judge, choose good")
    assert "(50% of 60 tasks, against 17%)" in summary[0]
    assert summary[-1].startswith("Blind labels do not change the verdict")


@pytest.mark.slow
def test_labels_that_agree_change_nothing_when_errors_hit_one_model_in_one_cell(db):
    plain, hard = ({"axes": {"tool_faults": fault}} for fault in ("none", "timeout"))
    runs = judged("a", 30, **plain) + judged("a", 0, **hard) + judged("b", 22, **plain)
    runs += [replace(run, outcome="error", verdicts={}) for run in judged("b", 0, **hard)[:50]]
    runs += judged("b", 0, **hard)[50:]
    jobs = store_sweep(db, "s", runs, judge="judge")
    truths = {
        job: run.outcome == "passed" for job, run in zip(jobs, runs, strict=True) if run.verdicts
    }
    label(db, truths, truths)
    found, _ = reported(db)
    assert found["choice"]["model"] == "a"
    assert found["summary"][-1].startswith("Blind labels do not change the verdict")


def test_a_failed_check_stays_failed_and_a_run_with_two_reviewers_counts_once(db):
    runs = judged("a", TASKS)
    checked = {"outcome": "failed", "result": {"check_reason": "wrong_call"}}
    runs[:30] = [replace(run, **checked) for run in runs[:30]]
    jobs = store_sweep(db, "s", runs, judge="judge")
    label(db, {job: job not in jobs[30:35] for job in jobs}, jobs[20:40])
    for job in jobs[30:35]:
        labels.give(db, job, ReviewLabel(False, "bob", criterion="right", blind=True))
    assert reported(db)[1]["a"]["corrected_pass_rate"] == pytest.approx(0.25)


@pytest.mark.slow
def test_most_labels_go_to_the_count_at_which_set_ups_are_compared(db):
    runs = [run for m in "ab" for n in (1, 4, 9, 20) for run in judged(m, 40, domain_count=n)]
    jobs = dict(zip(store_sweep(db, "s", runs, judge="judge"), runs, strict=True))
    review(db, {job: run.outcome == "passed" for job, run in jobs.items()}, 20)
    found, _ = reported(db)
    corrected = [cell for cell in found["cells"] if cell["corrected_pass_rate"] is not None]
    assert [cell["domain_count"] for cell in corrected] == [20, 20]


def test_with_every_run_labelled_the_interval_is_that_of_the_tasks():
    passes = [3, 3, 2, 0, 1, 3, 0, 2]
    runs = [JudgedRun(t, r < n, True, True) for t, n in enumerate(passes) for r in range(3)]
    found, plain = corrected_rate(runs), pass_rate(Tally(n, 3) for n in passes)
    assert vars(found) == pytest.approx(vars(plain))


def test_the_cells_of_a_task_weigh_the_same():
    cells = [("easy", True)] * 3 + [("hard", False)]
    runs = [JudgedRun(t, ok, ok, t < 5, cell=cell) for t in range(10) for cell, ok in cells]
    assert corrected_rate(runs).value == 0.5


def test_the_interval_covers_the_truth_under_a_lenient_judge():
    rng = random.Random(1)
    sweeps = (simulated(0.6, 0.5, 0.02, rng, tasks=30, repeats=2) for _ in range(60))
    rates = [corrected_rate(*reviewed([runs], 15, rng)) for runs in sweeps]
    assert sum(rate.low <= 0.6 <= rate.high for rate in rates) >= 54


def half_reviewed(db, name, passes, truly):
    jobs = store_sweep(db, name, judged("m", passes), judge="judge")
    label(db, {job: n < truly for n, job in enumerate(jobs)}, list(jobs)[::2])


@pytest.mark.parametrize(
    ("passes", "truly", "least", "code"),
    [(58, 12, 0.5, 1), (58, 36, 0.65, 3), (10, 54, 0.6, 0), (20, 40, 0.6, 3)],
)
def test_a_gate_holds_the_reports_corrected_rate_to_its_limit(db, passes, truly, least, code):
    half_reviewed(db, "s", passes, truly)
    cell = reported(db)[1]["m"]
    checked = check(db, "s", Gates(min_pass_rate=least))
    assert (cell["pass_rate"] >= least, checked.exit_code) == (passes > truly, code)
    [finding] = checked.findings
    assert finding.value == pytest.approx(cell["corrected_pass_rate"])
    assert finding.message.startswith("blind labels change the verdict: corrected for the judge")


@pytest.mark.parametrize(
    ("passes", "truly", "statuses"),
    [
        (54, 10, ["failed", "failed"]),
        (54, 54, ["passed", "passed"]),
        (20, 20, ["failed", "failed"]),
        (20, 54, ["unknown", "passed"]),
    ],
)
def test_labels_show_or_take_away_a_drop_from_the_baseline(db, passes, truly, statuses):
    half_reviewed(db, "before", 54, 54)
    half_reviewed(db, "after", passes, truly)
    checked = check(db, "after", Gates(baseline="before", max_drop=0.25 if truly == 54 else 0.45))
    assert [finding.status for finding in checked.findings] == statuses


def test_a_class_without_labels_is_corrected_by_those_of_its_cell():
    unlabelled = [JudgedRun(n, True, True) for n in range(10)]
    labelled = [JudgedRun(n, n < 12, True, True) for n in range(10, 20)]
    assert corrected_rate(unlabelled, unlabelled + labelled).value == pytest.approx(0.2)
