"""Finds and lists stored sweeps, and tells cheaply whether one has changed."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import cast

from sweepbench.db.connection import Database, Rows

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
    is_improvement: bool = False


@dataclass(frozen=True)
class SweepSummary:
    sweep: str
    state: str
    simulated: bool
    created_at: datetime
    models: list[str]
    jobs: int
    scored: int
    passed: int
    # None if the price of any call is unknown.
    spent_usd: Decimal | None


def newest_names(db: Database) -> list[str]:
    return [row.name for row in db.run("SELECT name FROM store.sweeps ORDER BY id DESC")]


def find_sweep(db: Database, name: str) -> FoundSweep:
    """The sweep must exist."""
    [row] = db.run(
        """
        SELECT s.id, s.name, s.state, v.pause_reason, v.judge, v.simulated,
               EXISTS (SELECT FROM store.improvements WHERE sweep_id = s.id) AS is_improvement,
               store.read_task(s.spec) @> '{"distractor_draw": "per_task"}' AS draws_per_task
        FROM public.sweeps v JOIN store.sweeps s ON s.name = v.sweep WHERE v.sweep = %(name)s
        """,
        name=name,
    )
    return FoundSweep(**row._asdict())


def jobs_around(db: Database, job_id: int) -> Rows:
    """The job with this id or the nearest below it, and the nearest above."""
    return db.run(_JOBS_AROUND, id=max(0, min(job_id, _LARGEST_ID)))


def served_models(db: Database, model_id: int | None, role: str) -> list[str]:
    """The names that the provider gave in its replies to that model's calls in that role."""
    return [row.served_model for row in db.run(_SERVED, id=model_id, role=role)]


def list_sweeps(db: Database, names: list[str] | None = None) -> list[SweepSummary]:
    """The newest first."""
    return [SweepSummary(*row) for row in db.run(_SUMMARIES, names=names)]


def read_spent(db: Database, sweep_id: int) -> Decimal | None:
    """In dollars. None if the price of any call is unknown."""
    [(spent,)] = db.run(f"SELECT ({_SPENT}) FROM store.sweeps s WHERE id = %(id)s", id=sweep_id)
    return cast(Decimal | None, spent)


def last_change(db: Database, names: Iterable[str]) -> str:
    """A value that differs after any change to these sweeps, their scorers or their jobs."""
    return repr(db.run(_LAST_CHANGE, names=list(names)))


_JOBS_AROUND = """
    SELECT j.id, c.sweep
    FROM store.jobs AS j
    JOIN store.named_cells AS c ON c.cell_id = j.cell_id
    WHERE j.id IN (
        (SELECT max(id) FROM store.jobs WHERE id <= %(id)s AND cell_id IS NOT NULL),
        (SELECT min(id) FROM store.jobs WHERE id > %(id)s AND cell_id IS NOT NULL)
    )
    ORDER BY j.id
"""
# Of the sweep `s`. The view `sweeps` sums job by job, while this reads only an index.
_SPENT = """
    SELECT CASE WHEN count(*) = count(cost_usd) THEN coalesce(sum(cost_usd), 0) END FROM store.calls
    WHERE model_id = ANY (ARRAY(SELECT id FROM store.models WHERE sweep_id = s.id))
      AND reused_from IS NULL
"""
_SUMMARIES = f"""
    SELECT v.sweep, v.state, v.simulated, v.created_at, coalesce(counts.models, '{{}}'),
           coalesce(counts.jobs, 0), coalesce(counts.scored, 0), coalesce(counts.passed, 0),
           ({_SPENT})
    FROM public.sweeps v
    JOIN store.sweeps s ON s.name = v.sweep
    CROSS JOIN LATERAL (
        SELECT array_agg(DISTINCT m.name) AS models, sum(j.jobs)::bigint AS jobs,
               sum(j.scored)::bigint AS scored, sum(j.passed)::bigint AS passed
        FROM store.cells c JOIN store.models m ON m.id = c.model_id, LATERAL (
            SELECT count(*) AS jobs,
                   count(*) FILTER (WHERE state IN ('passed', 'failed')) AS scored,
                   count(*) FILTER (WHERE state = 'passed') AS passed
            FROM store.jobs WHERE cell_id = c.id
        ) AS j
        WHERE c.sweep_id = s.id
    ) AS counts
    WHERE %(names)s::text[] IS NULL OR v.sweep = ANY (%(names)s)
    ORDER BY v.created_at DESC, s.id DESC
"""
_SERVED = """
    SELECT DISTINCT served_model FROM store.calls
    WHERE model_id = %(id)s AND role = %(role)s AND served_model IS NOT NULL
    ORDER BY served_model
"""
# Postgres gives a row a new `xmin` whenever it is written. Counts and times would miss a label or
# a rescore that only swaps outcomes. Running jobs are left out, since heartbeats write to them.
_LAST_CHANGE = """
    SELECT s.id, s.xmin::text,
        (SELECT array_agg(model_id ORDER BY role) FROM store.roles WHERE sweep_id = s.id),
        (
            SELECT sum((
                SELECT sum(j.xmin::text::bigint) FROM store.jobs j
                WHERE j.cell_id = c.id AND j.state <> 'running'
            ))
            FROM store.cells c WHERE c.sweep_id = s.id
        ),
        (
            SELECT array_agg(r.id || ' ' || (
                SELECT count(*) FROM store.jobs WHERE rescoring_id = r.id AND state = 'passed'
            ) ORDER BY r.id)
            FROM store.rescorings r WHERE r.sweep_id = s.id AND r.scorer_id IS NOT NULL
        )
    FROM store.sweeps s WHERE s.name = ANY (%(names)s) ORDER BY s.id
"""
