"""`status`, for people and for scripts."""

from typing import Any

from sweepbench.analysis.numbers import dollars
from sweepbench.analysis.status import OUTCOMES, counts
from sweepbench.db.queue.progress import Progress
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
    if progress.budget_usd is not None:
        say(f"  Budget: {dollars(progress.charged_usd)} charged of {dollars(progress.budget_usd)}.")
    for note in notes:
        say(f"  {note}")


def as_record(progress: Progress, notes: list[str]) -> dict[str, Any]:
    jobs = progress.jobs
    return {
        "sweep": progress.sweep,
        "state": progress.state,
        "simulated": progress.simulated,
        "complete": progress.complete,
        "jobs": jobs.total(),
        "outcomes": {outcome: jobs[outcome] for outcome in OUTCOMES},
        "workers": progress.workers,
        "waiting": notes,
    }
