"""The checks that a run through faults and a calm one must pass."""

import time
from collections import Counter
from dataclasses import replace

from benchmarks.chaos.mix import MIX, PLAIN, POISON, REPAIR
from benchmarks.chaos.running import run_storm
from benchmarks.chaos.work import kind_of

_EXAMPLES = 8
# A fault that is dealt this often must have met every kind of work.
_OFTEN = 12
_COMPARED = {
    "runs, in outcome, reply, diff, tokens or cost": "results",
    "runs, in any judge's verdicts": "verdicts",
    "runs, in their scores": "scores",
    "runs, in the tool faults injected": "tool_faults",
    "goals, in their answers": "answers",
    "improvements, in verdict, edits, gain or candidates": "improvements",
}


def measure(setup, faults, logs, figures, calm_books):
    """`calm_books` is a function that gives the books of the calm run."""
    rounds, kinds = len(setup.rounds(faults)), [PLAIN, *setup.mix]
    figures.heading(f"{len(faults)} faults in {rounds} rounds, seed {setup.seed}")
    started = time.monotonic()
    storm = run_storm(setup, faults, logs)
    _check_meetings(Counter(faults), storm.meetings, kinds, figures)
    figures.show("seconds", time.monotonic() - started)
    _check_books(storm, setup, rounds, figures)
    for (command, why), count in sorted(storm.command_stops.items()):
        figures.show(f"`{command}` was {why}, and run again", count)
    for kind in (kind for kind in setup.mix if MIX[kind].commands):
        figures.show(f"kills of `{kind}`", storm.command_stops[kind, "killed"], at_least=rounds)
    for kind in kinds:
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
    _check_books(calm, setup, rounds, figures)
    figures.expect("commands that were run again", calm.command_stops.total(), 0)
    figures.expect("repeated calls", calm.repeated, 0)
    goals = rounds * sum(MIX[kind].has_goal for kind in setup.mix)
    figures.expect("goals with a settled answer", len(calm.answers), goals)

    figures.heading("What differs between the two")
    shared = replace(storm, results=_without_poison(storm.results))
    for label, part in _COMPARED.items():
        _expect_none(label, _differences(getattr(shared, part), getattr(calm, part)), figures)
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


def _check_books(books, setup, rounds, figures):
    jobs = {PLAIN: setup.jobs}
    for kind in setup.mix:
        jobs[kind] = rounds * MIX[kind].tasks * (MIX[kind].jobs_per_task or 0)
    if "improve" in jobs:
        jobs["improve"] = sum(found[0]["runs"] for found in books.improvements.values())
    _check_jobs(books, jobs, figures)
    _check_what_was_found(books, jobs, rounds, figures)
    _check_keys(books, figures)
    _check_calls(books, figures)
    _expect_none("commands that failed", books.command_failures, figures)
    _expect_none("models that were paused", books.models_paused, figures)
    _expect_none("processes left", books.processes_left, figures)
    _expect_none("temporary files and folders left", books.files_left, figures)


def _check_jobs(books, jobs, figures):
    runs = _without_poison(books.results)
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


def _check_what_was_found(books, jobs, rounds, figures):
    """Two runs that both found nothing would not differ."""
    known = sum(value is not None for of_run in books.scores.values() for _, value, _ in of_run)
    wanted = sum(count * MIX[kind].scores_per_job for kind, count in jobs.items() if kind in MIX)
    figures.expect("scores with a value", known, wanted)
    if "stress" in jobs:
        figures.show("tool faults injected", sum(map(len, books.tool_faults.values())), at_least=1)
    if "rescore" in jobs:
        twice = sum(len(verdicts) == 2 for verdicts in books.verdicts.values())
        figures.expect("runs with a second judge's verdict", twice, jobs["rescore"])
    if "improve" in jobs:
        ends = [[(f["verdict"], f["edits"]) for f in its] for its in books.improvements.values()]
        proven = ends.count([("improved", {"system_prompt": REPAIR})])
        figures.expect("improvements that proved the repair", proven, rounds)


def _check_keys(books, figures):
    for pool, calls in sorted(books.calls_by_pool.items()):
        figures.show(f"calls for sweeps in the pool {pool}", calls)
    _expect_none("calls with another pool's key", books.calls_with_a_foreign_key, figures)
    figures.show("tables in which a key was redacted", books.tables_with_a_redaction, at_least=1)
    _expect_none("tables, entries and files that hold a key", books.places_with_a_key, figures)


def _check_calls(books, figures):
    figures.show("calls in the provider's log", books.calls_by_pool.total())
    _expect_none("replies to living workers that were not stored", books.replies_missing, figures)
    figures.expect("replies stored twice", books.replies_stored_twice, 0)
    _expect_none("replies acted on before they were stored", books.acted_on_unstored, figures)
    figures.expect("dollars by which the books are off", books.dollars_off, 0)
    _expect_none("repeats of calls that were not in flight", books.repeated_without_cause, figures)


def _without_poison(results):
    """A job that kills its worker is a fault, so the calm run has none."""
    return {job: run for job, run in results.items() if kind_of(job[0]) != POISON}


def _differences(storm, calm):
    both = ((key, storm.get(key), calm.get(key)) for key in storm | calm)
    return [(key, ours, theirs) for key, ours, theirs in both if ours != theirs]


def _expect_none(label, found, figures):
    figures.expect(label, len(found), 0)
    for example in found[:_EXAMPLES]:
        print(f"      {example}", flush=True)
