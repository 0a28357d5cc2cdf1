"""The checks that a run through faults and a calm one must pass."""

import time
from collections import Counter

from benchmarks.chaos.running import run_storm
from benchmarks.chaos.work import MIX, PLAIN, POISON, kind_of

_EXAMPLES = 8
# A fault that is dealt this often must have met every kind of work.
_OFTEN = 12


def measure(setup, faults, logs, figures, calm_books):
    """`calm_books` is a function that gives the books of the calm run."""
    rounds = len(setup.rounds(faults))
    jobs = {PLAIN: setup.jobs}
    jobs |= {kind: rounds * MIX[kind].tasks * MIX[kind].jobs_per_task for kind in setup.mix}
    figures.heading(f"{sum(jobs.values()):,} jobs through {len(faults)} faults, seed {setup.seed}")
    started = time.monotonic()
    storm = run_storm(setup, faults, logs)
    _check_meetings(Counter(faults), storm.meetings, list(jobs), figures)
    figures.show("seconds", time.monotonic() - started)
    _check_books(storm, jobs, figures)
    for kind in jobs:
        figures.show(f"{kind}: jobs that took more than one attempt", storm.taken_up_again[kind])
    figures.show("calls in flight at kills, freezes and cuts", storm.in_flight)
    figures.show("  of them stored by a worker that came back", storm.late_replies_stored)
    figures.show("calls that left as a worker came back, and repeated", storm.on_the_way_out)
    figures.show("calls that the provider stalled, broke off or refused", storm.spoiled)
    allowed = storm.in_flight + storm.on_the_way_out + storm.spoiled
    figures.show("repeated calls", storm.repeated, under=allowed + 1)
    ended = Counter(run[:2] for job, run in storm.results.items() if kind_of(job[0]) == POISON)
    poisoned = faults.count("submit_a_job_that_kills")
    figures.expect("worker-killing jobs that ended so", ended["error", "killed_worker"], poisoned)

    figures.heading("The same jobs with no fault")
    calm = calm_books()
    _check_books(calm, jobs, figures)
    figures.expect("repeated calls", calm.repeated, 0)
    differ = _differences(storm.results, calm.results)
    _expect_none("runs whose outcome, reply, tokens or cost differ", differ, figures)
    goals = rounds * sum(MIX[kind].has_goal for kind in setup.mix)
    figures.expect("goals with a settled answer", len(calm.answers), goals)
    _expect_none("goals whose answers differ", _differences(storm.answers, calm.answers), figures)
    figures.show("seconds for both runs", time.monotonic() - started)
    return storm


def _check_meetings(dealt, meetings, kinds, figures):
    figures.heading(
        "How often each fault was dealt, and struck while each kind of job was under way"
    )
    rows = [[fault, dealt[fault], *(meetings[fault, kind] for kind in kinds)] for fault in dealt]
    header = ["fault", "dealt", *kinds]
    for name, *counts in [header, *sorted(rows)]:
        cells = [
            f"{count:>{len(title) + 2}}" for count, title in zip(counts, header[1:], strict=True)
        ]
        print(f"  {name.replace('_', ' '):<24}{''.join(cells)}")
    print()
    often = [fault for fault in dealt if dealt[fault] >= _OFTEN]
    unmet = [(fault, kind) for fault in often for kind in kinds if not meetings[fault, kind]]
    if often:
        _expect_none("pairs of a fault and a kind of work that never met", unmet, figures)


def _check_books(books, jobs, figures):
    runs = {job: run for job, run in books.results.items() if kind_of(job[0]) != POISON}
    figures.expect("rows in `runs`", books.rows, sum(jobs.values()))
    figures.expect("jobs with a row", len(runs), sum(jobs.values()))
    for kind in jobs:
        ended = Counter(run[0] for job, run in runs.items() if kind_of(job[0]) == kind)
        counts = " / ".join(str(ended[outcome]) for outcome in ("passed", "failed", "skipped"))
        figures.show(f"  {kind}: passed / failed / skipped", counts, "{}")
    unscored = [
        (job, run)
        for job, run in runs.items()
        if run[0] not in ("passed", "failed") and run[:2] != ("skipped", "goal")
    ]
    _expect_none("jobs neither scored nor skipped by a goal", unscored, figures)
    figures.show("jobs scored", sum(run[0] in ("passed", "failed") for run in runs.values()))
    figures.show("calls in the provider's log", books.calls)
    _expect_none("replies to living workers that were not stored", books.replies_missing, figures)
    figures.expect("replies stored twice", books.replies_stored_twice, 0)
    _expect_none("replies acted on before they were stored", books.acted_on_unstored, figures)
    figures.expect("dollars by which the books are off", books.dollars_off, 0)
    _expect_none("repeats of calls that were not in flight", books.repeated_without_cause, figures)
    _expect_none("models that were paused", books.models_paused, figures)
    _expect_none("processes left", books.processes_left, figures)
    _expect_none("temporary files and folders left", books.files_left, figures)


def _differences(storm, calm):
    return [(key, storm.get(key), calm[key]) for key in calm if storm.get(key) != calm[key]]


def _expect_none(label, found, figures):
    figures.expect(label, len(found), 0)
    for example in found[:_EXAMPLES]:
        print(f"      {example}", flush=True)
