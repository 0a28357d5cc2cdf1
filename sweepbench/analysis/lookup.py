"""Finds a sweep or a job that the user named, or says which ones are near."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sweepbench.db.connection import Database
from sweepbench.db.queue.progress import read_progress
from sweepbench.errors import SweepbenchError, did_you_mean

_MOST_LISTED = 8
_LARGEST_ID = 2**63 - 1


@dataclass(frozen=True)
class FoundSweep:
    id: int
    name: str
    state: str
    pause_reason: str | None
    judge: str | None
    simulated: bool
    # Whether each task drew distractors of its own.
    draws_per_task: bool = False


@dataclass(frozen=True)
class FoundJob:
    id: int
    sweep: str


def require_sweep(db: Database, name: str) -> FoundSweep:
    # The name is matched in Python, since a command line may hold bytes that Postgres refuses.
    newest_first = {row.name: row.id for row in db.run(_SWEEP_NAMES)}
    if not newest_first:
        raise SweepbenchError(
            f"There is no sweep named {name!r}, nor any other yet. "
            "Start one with `sweepbench run SPEC`."
        )
    if name not in newest_first:
        raise SweepbenchError(f"There is no sweep named {name!r}.{nearest(name, newest_first)}")
    [row] = db.run(
        """
        SELECT v.state, v.pause_reason, v.judge, v.simulated,
               store.read_task(s.spec) @> '{"distractor_draw": "per_task"}' AS draws_per_task
        FROM public.sweeps v JOIN store.sweeps s ON s.name = v.sweep WHERE v.sweep = %(name)s
        """,
        name=name,
    )
    return FoundSweep(newest_first[name], name, **row._asdict())


def require_job(db: Database, job_id: int) -> FoundJob:
    rows = db.run(_JOBS_AROUND, id=max(0, min(job_id, _LARGEST_ID)))
    near = [FoundJob(row.id, row.sweep) for row in rows]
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


def incompleteness(db: Database, sweep: FoundSweep) -> str | None:
    """A sentence on why the sweep's results are not final, or None if they are."""
    without_result = read_progress(db, sweep.id).without_result
    left = [f"{jobs:,} {outcome}" for outcome, jobs in sorted(without_result.items())]
    is_stopped = sweep.state in ("paused", "cancelled")
    if not left and not is_stopped:
        return None
    causes = [f"it is {sweep.state}"] if is_stopped else []
    causes += [f"some jobs have no result ({', '.join(left)})"] if left else []
    return f"The sweep {sweep.name} is incomplete: {' and '.join(causes)}."


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence to append, with a leading space: the names that are close, or else the first."""
    names = list(known)
    # `--fresh` adds a timestamp to a name. A fuzzy match would miss that, so prefixes come first.
    if longer := [other for other in names if name and other.startswith(name)]:
        return f" Did you mean {' or '.join(map(repr, longer[:3]))}?"
    return did_you_mean(name, names) or (f" Choose from {_listed(names)}." if names else "")


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(map(repr, names[:_MOST_LISTED])) + (f" and {more} more" if more > 0 else "")


_SWEEP_NAMES = "SELECT name, id FROM store.sweeps ORDER BY id DESC"
_JOBS_AROUND = """
    SELECT j.id, c.sweep
    FROM store.jobs AS j
    JOIN store.named_cells AS c ON c.cell_id = j.cell_id
    WHERE j.id IN (
        (SELECT max(id) FROM store.jobs WHERE id <= %(id)s),
        (SELECT min(id) FROM store.jobs WHERE id > %(id)s)
    )
    ORDER BY j.id
"""
