"""Finds a sweep, its reruns, a job or a view that the user named, or says which are near."""

import re
from contextlib import AbstractContextManager
from typing import Any

from sqlalchemy import Row

from sweepbench.db.connection import Database
from sweepbench.db.reading.query import VIEWS, Result, view_rows
from sweepbench.db.reading.sweeps import (
    FoundSweep,
    SweepSummary,
    find_sweep,
    jobs_around,
    list_sweeps,
    newest_names,
)
from sweepbench.errors import SweepbenchError, nearest

# What `--fresh` adds to a name.
_TIMESTAMP = re.compile(r"-\d{8}-\d{6}-\d{3}$")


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


def require_job(db: Database, job_id: int) -> Row[*tuple[Any, ...]]:
    """Its `id` and its `sweep`."""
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


def family_of(name: str) -> str:
    """The name without the timestamp that `--fresh` adds."""
    return _TIMESTAMP.sub("", name)


def names_in_family(db: Database, name: str) -> list[str]:
    return [other for other in newest_names(db) if family_of(other) == family_of(name)]


def read_family(db: Database, name: str) -> list[SweepSummary]:
    """The oldest first."""
    if not (family := names_in_family(db, name)):
        known = newest_names(db)
        near = nearest(name, list(dict.fromkeys(map(family_of, known)))) if known else ""
        raise SweepbenchError(f"No sweep is named {name!r}, with or without a timestamp.{near}")
    return list(reversed(list_sweeps(db, family)))
