"""Reads runs' steps, to tell how those that failed differ from those that passed."""

from sweepbench.db.connection import Database
from sweepbench.records.runs import Step, steps_of


def read_passed_jobs(db: Database, cell_ids: list[int]) -> list[list[int]]:
    """A list for each task in each cell, in the order of their repeats."""
    return [jobs for (jobs,) in db.run(_PASSED, cells=cell_ids)]


def read_run_steps(db: Database, job_ids: list[int]) -> dict[int, tuple[Step, ...]]:
    return {job_id: steps_of(steps or []) for job_id, steps in db.run(_STEPS, ids=job_ids)}


_PASSED = """
    SELECT array_agg(id ORDER BY repeat) FROM store.jobs
    WHERE cell_id = ANY (%(cells)s::int[]) AND state = 'passed' GROUP BY cell_id, task_key
"""
_STEPS = "SELECT job_id, trajectory FROM public.runs WHERE job_id = ANY (%(ids)s::bigint[])"
