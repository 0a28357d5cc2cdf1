"""Reads the runs that newly fail, each beside a run of the same task that passed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sweepbench.analysis.comparing.pairing import Match
from sweepbench.analysis.explaining.divergence import Divergence, first_divergence
from sweepbench.db.connection import Database
from sweepbench.db.reading.samples import read_tasks
from sweepbench.db.reading.steps import read_failed_criteria, read_job_ids, read_run_steps
from sweepbench.records.runs import Step
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.task import Task

# A task can be passed in several ways, so a failure is held against the closest of a few passes.
_PASSES_COMPARED = 3


@dataclass(frozen=True)
class NewFailure:
    """A failed run of a task that passes more often in the reference cell."""

    job_id: int
    task: Task
    reason: str
    steps: tuple[Step, ...]
    failed_criteria: list[str]
    passed_job_id: int
    divergence: Divergence


class NewFailures:
    """The new failures of a sweep against a reference sweep, which may be the same one."""

    def __init__(self, db: Database, reference: str, sweep: str) -> None:
        self._db = db
        self._passed = self._job_ids(reference, "passed")
        self._failed = self._job_ids(sweep, "failed")

    def find(self, matches: Iterable[Match]) -> dict[int, list[int]]:
        """Each newly failing job, with the jobs of its task that passed in the reference."""
        return {
            job_id: passed[:_PASSES_COMPARED]
            for match in matches
            for before, after in match.paired
            if after.tally.rate < before.tally.rate
            and (passed := self._passed[_key(match.cell_a, before.fingerprint, before.is_control)])
            for job_id in self._failed[_key(match.cell_b, after.fingerprint, after.is_control)]
        }

    def read(self, jobs: dict[int, list[int]]) -> list[NewFailure]:
        ids = [*jobs, *{id_ for passed in jobs.values() for id_ in passed}]
        runs = read_run_steps(self._db, ids)
        tasks = read_tasks(self._db, (run.task_fingerprint for run in runs.values()))
        criteria = read_failed_criteria(self._db, list(jobs))
        failures = []
        for job_id, passed in jobs.items():
            run = runs[job_id]
            task = tasks[run.task_fingerprint]
            expected = task.expected_tool_calls
            ways = {p: first_divergence(runs[p].steps, run.steps, expected) for p in passed}
            closest = max(ways.items(), key=lambda way: way[1].shared_calls)
            unmet = criteria.get(job_id, [])
            failures.append(NewFailure(job_id, task, run.reason, run.steps, unmet, *closest))
        return failures

    def _job_ids(self, sweep: str, outcome: str) -> dict[tuple[Cell, str], list[int]]:
        found: dict[tuple[Cell, str], list[int]] = defaultdict(list)
        for cell, fingerprint, is_control, job_ids in read_job_ids(self._db, sweep, outcome):
            found[_key(cell, fingerprint, is_control)] += job_ids
        return found


def _key(cell: Cell, fingerprint: str, is_control: bool) -> tuple[Cell, str]:
    """A task has one control, whichever of a dataset's control cells holds it."""
    return cell.replace(domain_count=0) if is_control else cell, fingerprint
