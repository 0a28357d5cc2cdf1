"""Reads runs' steps, to tell how those that failed differ from those that passed."""

from typing import NamedTuple

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, split_cells
from sweepbench.records.runs import Step, steps_of
from sweepbench.spec.grid.cell import Cell


class TaskJobs(NamedTuple):
    cell: Cell
    task_fingerprint: str
    is_control: bool
    job_ids: list[int]


class RunSteps(NamedTuple):
    task_fingerprint: str
    # Empty for a run that passed.
    reason: str
    steps: tuple[Step, ...]


def read_job_ids(db: Database, sweep: str, outcome: str) -> list[TaskJobs]:
    """Each task's jobs with that outcome in each cell, in the order of their repeats."""
    rows = split_cells(db.run(_JOB_IDS, sweep=sweep, outcome=outcome))
    return [TaskJobs(cell, *rest) for cell, rest in rows]


def read_run_steps(db: Database, job_ids: list[int]) -> dict[int, RunSteps]:
    return {
        row.job_id: RunSteps(row.task_fingerprint, row.reason or "", steps_of(row.trajectory or []))
        for row in db.run(_RUNS, ids=job_ids)
    }


def read_failed_criteria(db: Database, job_ids: list[int]) -> dict[int, list[str]]:
    """A person's label outranks the judge's verdict."""
    return dict(db.run(_FAILED_CRITERIA, ids=job_ids))


_JOB_IDS = f"""
    SELECT {CELL_COLUMNS}, task_fingerprint, is_control, array_agg(job_id ORDER BY repeat)
    FROM public.runs WHERE sweep = %(sweep)s AND outcome = %(outcome)s
    GROUP BY {CELL_COLUMNS}, task_fingerprint, is_control
"""
_RUNS = """
    SELECT job_id, task_fingerprint, reason, trajectory
    FROM public.runs WHERE job_id = ANY (%(ids)s::bigint[])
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
