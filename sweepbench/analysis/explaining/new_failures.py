"""Reads the runs that newly fail, each beside a run of the same task that passed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sweepbench.analysis.cells import CELL_COLUMNS, split_cells
from sweepbench.analysis.comparing.pairing import Match
from sweepbench.analysis.explaining.divergence import Divergence, first_divergence
from sweepbench.db.connection import Database
from sweepbench.records.runs import Step, steps_of
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.record import restore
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
        rows = {row.job_id: row for row in self._db.run(_RUNS, ids=ids)}
        steps = {job_id: steps_of(row.trajectory or []) for job_id, row in rows.items()}
        tasks = self._tasks([row.task_fingerprint for row in rows.values()])
        criteria: dict[int, list[str]] = dict(self._db.run(_FAILED_CRITERIA, ids=list(jobs)))
        failures = []
        for job_id, passed in jobs.items():
            row, failed = rows[job_id], steps[job_id]
            task = tasks[row.task_fingerprint]
            ways = {p: first_divergence(steps[p], failed, task.expected_tool_calls) for p in passed}
            closest = max(ways.items(), key=lambda way: way[1].shared_calls)
            unmet = criteria.get(job_id, [])
            failures.append(NewFailure(job_id, task, row.reason, failed, unmet, *closest))
        return failures

    def _job_ids(self, sweep: str, outcome: str) -> dict[tuple[Cell, str], list[int]]:
        found: dict[tuple[Cell, str], list[int]] = defaultdict(list)
        rows = split_cells(self._db.run(_JOB_IDS, sweep=sweep, outcome=outcome))
        for cell, (fingerprint, is_control, job_ids) in rows:
            found[_key(cell, fingerprint, is_control)] += job_ids
        return found

    def _tasks(self, fingerprints: Sequence[str]) -> dict[str, Task]:
        rows = self._db.run(_TASKS, fingerprints=list(set(fingerprints)))
        return {row.fingerprint: restore(Task, row.content) for row in rows}


def _key(cell: Cell, fingerprint: str, is_control: bool) -> tuple[Cell, str]:
    """A task has one control, whichever of a dataset's control cells holds it."""
    return cell.replace(domain_count=0) if is_control else cell, fingerprint


_JOB_IDS = f"""
    SELECT {CELL_COLUMNS}, task_fingerprint, is_control, array_agg(job_id ORDER BY repeat)
    FROM public.runs WHERE sweep = %(sweep)s AND outcome = %(outcome)s
    GROUP BY {CELL_COLUMNS}, task_fingerprint, is_control
"""
_RUNS = """
    SELECT job_id, task_fingerprint, reason, trajectory
    FROM public.runs WHERE job_id = ANY (%(ids)s::bigint[])
"""
_TASKS = """
    SELECT fingerprint, content FROM store.tasks WHERE fingerprint = ANY (%(fingerprints)s::text[])
"""
_FAILED_CRITERIA = """
    SELECT job_id, array_agg(criterion)
    FROM public.verdicts AS v
    LEFT JOIN (
        SELECT job_id, criterion, passed FROM public.labels WHERE NOT outranked
    ) AS l USING (job_id, criterion)
    WHERE job_id = ANY (%(ids)s::bigint[]) AND NOT coalesce(l.passed, v.passed)
    GROUP BY job_id
"""
