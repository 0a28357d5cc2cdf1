"""Finds a sweep, job or view that the user named, or says which ones are near."""

from contextlib import AbstractContextManager

from sweepbench.db.connection import Database
from sweepbench.db.reading.query import VIEWS, Result, view_rows
from sweepbench.db.reading.sweeps import FoundJob, FoundSweep, find_sweep, jobs_around, newest_names
from sweepbench.errors import SweepbenchError, nearest


def require_sweep(db: Database, name: str) -> FoundSweep:
    # The name is matched in Python, since a command line may hold bytes that Postgres refuses.
    newest_first = newest_names(db)
    if not newest_first:
        raise SweepbenchError(
            f"There is no sweep named {name!r}, nor any other yet. "
            "Start one with `sweepbench run SPEC`."
        )
    if name not in newest_first:
        raise SweepbenchError(f"There is no sweep named {name!r}.{nearest(name, newest_first)}")
    return find_sweep(db, name)


def require_job(db: Database, job_id: int) -> FoundJob:
    near = jobs_around(db, job_id)
    for job in near:
        if job.id == job_id:
            return job
    if not near:
        raise SweepbenchError(
            f"There is no job {job_id}, nor any other yet. Start with `sweepbench run SPEC`."
        )
    listed = " and ".join(f"{job.id} (in {job.sweep!r})" for job in near)
    raise SweepbenchError(
        f"There is no job {job_id}. Nearest: {listed}. The view `runs` lists every job_id."
    )


def read_view(db: Database, view: str, sweep: str) -> AbstractContextManager[Result]:
    if view not in VIEWS:
        raise SweepbenchError(f"There is no view named {view!r}.{nearest(view, VIEWS)}")
    return view_rows(db, view, require_sweep(db, sweep).name)
