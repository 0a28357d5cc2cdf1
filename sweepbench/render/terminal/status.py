"""`status`, for people and for scripts."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sweepbench.db.queue.progress import Progress
from sweepbench.db.reading.failures import UnknownError
from sweepbench.render.numbers import counted, dollars
from sweepbench.render.status import OUTCOMES, counts
from sweepbench.render.terminal.printing import print_table, say


def print_status(progress: Progress, notes: list[str], *, by_model: bool) -> None:
    jobs = progress.jobs
    mark = " (simulated)" if progress.simulated else ""
    done = f"{jobs.total() - progress.unfinished:,} of {jobs.total():,} jobs done"
    say(f"{progress.sweep}{mark}: {progress.state}, {done}: {counts(jobs)}", style="bold")
    if by_model:
        shown = [outcome for outcome in OUTCOMES if jobs[outcome]]
        rows = [
            [m.name, *(m.jobs[outcome] for outcome in shown)] for m in progress.models if m.jobs
        ]
        print_table(["model", *shown], rows)
    if progress.unfinished:
        say(f"  Pool: {progress.pool}, with {counted(progress.workers, 'worker')}.")
    elif by_model:
        say(f"  Pool: {progress.pool}.")
    if progress.budget_usd is not None:
        say(f"  Budget: {dollars(progress.charged_usd)} charged of {dollars(progress.budget_usd)}.")
    for note in notes:
        say(f"  {note}")


def print_unknown_errors(errors: Sequence[UnknownError]) -> None:
    if errors:
        say("\nErrors that no rule knew, in the provider's words", style="bold")
    for error in errors:
        jobs = counted(error.jobs, "job")
        say(f"  {error.model}, {jobs} (`sweepbench show {error.example_job_id}`): {error.words}")


def as_record(
    progress: Progress, notes: list[str], errors: Sequence[UnknownError] = ()
) -> dict[str, Any]:
    jobs = progress.jobs
    return {
        "sweep": progress.sweep,
        "state": progress.state,
        "simulated": progress.simulated,
        "complete": progress.complete,
        "jobs": jobs.total(),
        "outcomes": {outcome: jobs[outcome] for outcome in OUTCOMES},
        "pool": progress.pool,
        "workers": progress.workers,
        "waiting": notes,
        "rescorings": [asdict(rescoring) for rescoring in progress.rescorings],
        "unknown_errors": [asdict(error) for error in errors],
    }
