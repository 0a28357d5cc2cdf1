"""Finds and lists stored sweeps."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from sweepbench.db.connection import Database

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
class FoundJob:
    id: int
    sweep: str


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
        SELECT s.id, s.name, v.state, v.pause_reason, v.judge, v.simulated,
               EXISTS (SELECT FROM store.improvements WHERE sweep_id = s.id) AS is_improvement,
               store.read_task(s.spec) @> '{"distractor_draw": "per_task"}' AS draws_per_task
        FROM public.sweeps v JOIN store.sweeps s ON s.name = v.sweep WHERE v.sweep = %(name)s
        """,
        name=name,
    )
    return FoundSweep(**row._asdict())


def jobs_around(db: Database, job_id: int) -> list[FoundJob]:
    """The job with this id or the nearest below it, and the nearest above."""
    return [FoundJob(*row) for row in db.run(_JOBS_AROUND, id=max(0, min(job_id, _LARGEST_ID)))]


def served_models(db: Database, model_id: int | None, role: str) -> list[str]:
    """The names that the provider gave in its replies to that model's calls in that role."""
    return [row.served_model for row in db.run(_SERVED, id=model_id, role=role)]


def list_sweeps(db: Database, names: list[str] | None = None) -> list[SweepSummary]:
    """The newest first."""
    return [SweepSummary(*row) for row in db.run(_SUMMARIES, names=names)]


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
_SUMMARIES = """
    SELECT v.sweep, v.state, v.simulated, v.created_at, coalesce(counts.models, '{}'),
           coalesce(counts.jobs, 0), coalesce(counts.scored, 0), coalesce(counts.passed, 0),
           (
               -- Not the view's column, which goes job by job and is slow over many sweeps.
               SELECT CASE WHEN count(*) = count(k.cost_usd) THEN coalesce(sum(k.cost_usd), 0) END
               FROM store.models m JOIN store.calls k ON k.model_id = m.id
               WHERE m.sweep_id = s.id AND k.reused_from IS NULL
           )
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
