"""A job's changes of state in the scheduler: queued, and taken back."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sweepbench.db.budget import RUNS_THAT_FIT
from sweepbench.db.connection import Transaction
from sweepbench.db.models import CALLED_IN_POOL
from sweepbench.db.queue.jobs import retry_or_give_up

# A backstop for a job that brings down a whole machine, even from a process of its own.
MAX_LOST_LEASES = 10


@dataclass(frozen=True)
class ModelQueue:
    """The jobs of one model of an active sweep, or of one rescoring. Slots go out among these."""

    # A rescoring by a function calls no model, so it has the id 0 and the group "".
    model_id: int
    sweep_id: int
    pool: str
    limit_group: str
    # The limit groups of the models in the sweep's roles, which its jobs call too.
    role_groups: tuple[str, ...]
    state: str
    roles_ready: bool
    queued: int
    running: int
    has_pending: bool
    # It waits for the end of an outage, and not for its first probe.
    held_back: bool = False
    # For a rescoring: its id, and the most jobs that it may have under way.
    rescoring_id: int | None = None
    concurrency: int | None = None
    # The most jobs that the sweep's budget lets it have under way, over all its models.
    runs_that_fit: int | None = None
    # It only has a role in other models' jobs, as a judge has, so it never has any pending.
    has_no_cells: bool = False


@dataclass(frozen=True)
class Fleet:
    now: datetime
    # By pool. A pool with no worker that takes jobs is left out.
    slots: dict[str, int]
    # Over all sweeps, paused ones too.
    queued: int
    running: int


def tune_session(tx: Transaction, silence_seconds: float) -> None:
    """Settings for the scheduler's own connection. Behind a pooler it does without them."""
    if not tx.has_own_session:
        return
    for name, value in {
        # A frozen scheduler must not keep the locks of the sweeps that it was advancing.
        "idle_in_transaction_session_timeout": str(int(silence_seconds * 1000)),
        # Whatever a crash loses of our writes, the next tick writes again.
        "synchronous_commit": "off",
        # The partial indexes are always right here, however stale the statistics are.
        "enable_seqscan": "off",
        "enable_bitmapscan": "off",
        "jit": "off",
    }.items():
        tx.run("SELECT set_config(%(name)s, %(value)s, false)", name=name, value=value)


def read_fleet(tx: Transaction) -> Fleet:
    rows = tx.run(
        """
        SELECT now(),
               (
                   SELECT coalesce(json_object_agg(pool, slots), '{}') FROM (
                       SELECT pool, sum(slots) AS slots FROM store.workers
                       WHERE expires_at > now() AND slots > 0 GROUP BY pool
                   ) AS pools
               ),
               count(*) FILTER (WHERE state = 'queued'), count(*) FILTER (WHERE state = 'running')
        FROM store.jobs WHERE state IN ('queued', 'running')
        """
    )
    return Fleet(*rows[0])


def read_model_queues(tx: Transaction) -> list[ModelQueue]:
    rows = tx.run(
        f"""
        WITH gates AS MATERIALIZED (TABLE store.trial_gates), live AS MATERIALIZED (
            SELECT c.model_id, count(*) FILTER (WHERE j.state = 'queued') AS queued,
                   count(*) FILTER (WHERE j.state = 'running') AS running
            FROM store.jobs j JOIN store.cells c ON c.id = j.cell_id
            WHERE j.state IN ('queued', 'running') GROUP BY c.model_id
        )
        SELECT m.id, s.id, s.pool, m.limit_group, coalesce(roles.groups, '{{}}'), m.state,
               coalesce(roles.ready, true),
               coalesce(live.queued, 0), coalesce(live.running, 0),
               EXISTS (
                   SELECT FROM store.cells c, LATERAL (
                       SELECT FROM store.jobs
                       WHERE cell_id = c.id AND state = 'pending' AND look <= c.open_look
                       ORDER BY look, id LIMIT 1
                   ) AS next_job
                   WHERE c.model_id = m.id
                     AND (c.sweep_id, c.agent) NOT IN (SELECT sweep_id, agent FROM gates)
               ) OR m.id IN (SELECT model_id FROM gates WHERE is_due),
               m.outage_since IS NOT NULL, NULL, NULL,
               (SELECT {RUNS_THAT_FIT} FROM store.budgets b WHERE b.sweep_id = s.id),
               roles.includes_it IS TRUE
                   AND NOT EXISTS (SELECT FROM store.cells WHERE model_id = m.id)
        FROM store.sweeps s
        JOIN store.models m ON m.sweep_id = s.id
        CROSS JOIN LATERAL (
            SELECT array_agg(called.limit_group) AS groups, every(called.state = 'ready') AS ready,
                   bool_or(called.id = m.id) AS includes_it
            FROM store.roles r JOIN store.models called ON called.id = r.model_id
            WHERE r.sweep_id = s.id
        ) AS roles
        LEFT JOIN live ON live.model_id = m.id
        WHERE s.state = 'active'
        UNION ALL
        SELECT coalesce(m.id, 0), r.sweep_id, r.pool, coalesce(m.limit_group, ''), '{{}}',
               r.judge_state, true, j.queued, j.running,
               EXISTS (
                   SELECT FROM store.jobs WHERE rescoring_id = r.id AND state = 'pending' OFFSET 0
               ),
               m.outage_since IS NOT NULL, r.id, r.concurrency, NULL, false
        FROM store.active_rescorings r LEFT JOIN store.models m ON m.id = r.judge_id, LATERAL (
            SELECT count(*) FILTER (WHERE state = 'queued') AS queued,
                   count(*) FILTER (WHERE state = 'running') AS running
            FROM store.jobs WHERE rescoring_id = r.id AND state IN ('queued', 'running')
        ) AS j
        ORDER BY 1
        """
    )
    return [
        ModelQueue(model_id, sweep_id, pool, group, tuple(role_groups), *rest)
        for model_id, sweep_id, pool, group, role_groups, *rest in rows
    ]


def queue_pending(tx: Transaction, model_id: int, count: int) -> dict[int, str]:
    """Queue jobs cell by cell, so that runs which share a prompt can share a provider's cache.

    Returns them in order, each with the words that Flower shows: its sweep, model and task.
    """
    rows = tx.run(
        """
        WITH gates AS MATERIALIZED (TABLE store.trial_gates)
        UPDATE store.jobs j SET state = 'queued', queued_at = now()
        WHERE id = ANY ((ARRAY (
            SELECT id FROM store.jobs WHERE id = ANY (ARRAY (
                SELECT job_id FROM gates WHERE model_id = %(model_id)s AND is_due
            )) AND state = 'pending' FOR NO KEY UPDATE SKIP LOCKED
        ) || ARRAY (
            SELECT next_jobs.id
            FROM (
                SELECT id, open_look FROM store.cells WHERE model_id = %(model_id)s
                   AND (sweep_id, agent) NOT IN (SELECT sweep_id, agent FROM gates)
                ORDER BY id OFFSET 0
            ) AS c, LATERAL (
                SELECT id FROM store.jobs
                WHERE cell_id = c.id AND state = 'pending' AND look <= c.open_look
                ORDER BY look, id LIMIT %(count)s FOR NO KEY UPDATE SKIP LOCKED
            ) AS next_jobs
            LIMIT %(count)s
        ))[:%(count)s])
        RETURNING id, (
            SELECT concat_ws(' · ', left(s.name, 80), left(m.name, 80))
            FROM store.models m JOIN store.sweeps s ON s.id = m.sweep_id WHERE m.id = %(model_id)s
        ) || ' · ' || (SELECT left(task_id, 80) FROM store.tasks WHERE key = j.task_key)
        """,
        model_id=model_id,
        count=count,
    )
    return dict(sorted(map(tuple, rows)))


def queue_probes(
    tx: Transaction, pool: str, lease_seconds: float, *, take_back: bool = True
) -> list[int]:
    rows = tx.run(
        f"""
        UPDATE store.models
        SET state = 'queued', probe_expires_at = now() + make_interval(secs => %(lease_seconds)s)
        WHERE id IN (
            SELECT m.id FROM store.models m JOIN store.sweeps s ON s.id = m.sweep_id
            WHERE {CALLED_IN_POOL} AND (
                -- In an outage, `probe_expires_at` says when the next test is due.
                m.state = 'unprobed' AND (m.outage_since IS NULL OR m.probe_expires_at < now())
                OR (m.state = 'queued' OR (m.state = 'probing' AND %(take_back)s))
                    AND m.probe_expires_at < now()
            )
            FOR NO KEY UPDATE OF m SKIP LOCKED
        )
        RETURNING id
        """,
        pool=pool,
        lease_seconds=lease_seconds,
        take_back=take_back,
    )
    return [row.id for row in rows]


def take_back_expired(tx: Transaction, as_of: datetime) -> list[tuple[str, int, int]]:
    """Returns the sweep, job and attempt of each lease that was lost."""
    why = "format('worker %%s stopped answering', worker)"
    rows = tx.run(
        f"""
        UPDATE store.jobs j
        SET {retry_or_give_up("lost_leases", MAX_LOST_LEASES, "lost_leases", why)}
        FROM store.sweeps s
        WHERE s.id = coalesce(
            (SELECT sweep_id FROM store.cells WHERE id = j.cell_id),
            (SELECT sweep_id FROM store.rescorings WHERE id = j.rescoring_id)
        ) AND j.id = ANY (ARRAY (
            SELECT id FROM store.jobs WHERE state = 'running' AND lease_expires_at < %(as_of)s
            -- Waiting for a heartbeat or a cancel, which also change many rows, could deadlock.
            FOR NO KEY UPDATE SKIP LOCKED
        ))
        RETURNING s.name, j.id, j.attempt
        """,
        as_of=as_of,
    )
    return [(row.name, row.id, row.attempt) for row in rows]


def missing_from_queues(
    tx: Transaction, in_redis: Mapping[str, int], older_than_seconds: float
) -> set[int]:
    """Of the pools in `in_redis`, which gives the length of each one's queue.

    A queue is first in, first out, so only that many of the newest jobs can still be in it.
    """
    rows = tx.run(
        """
        SELECT gone.id
        FROM unnest(%(pools)s::text[], %(lengths)s::int[]) AS queue (pool, length), LATERAL (
            SELECT j.id, j.queued_at
            FROM store.jobs j
            LEFT JOIN store.cells c ON c.id = j.cell_id
            LEFT JOIN store.sweeps s ON s.id = c.sweep_id
            LEFT JOIN store.rescorings r ON r.id = j.rescoring_id
            WHERE j.state = 'queued' AND coalesce(s.pool, r.pool) = queue.pool
            ORDER BY j.queued_at DESC, j.id DESC OFFSET queue.length
        ) AS gone
        WHERE gone.queued_at < now() - make_interval(secs => %(seconds)s)
        """,
        pools=list(in_redis),
        lengths=list(in_redis.values()),
        seconds=older_than_seconds,
    )
    return {row.id for row in rows}


def take_back_if_queued(tx: Transaction, job_ids: set[int]) -> int:
    rows = tx.run(
        """
        UPDATE store.jobs SET state = 'pending'
        WHERE id = ANY (ARRAY (
            SELECT id FROM store.jobs WHERE id = ANY (%(job_ids)s::bigint[]) AND state = 'queued'
            FOR NO KEY UPDATE SKIP LOCKED
        ))
        RETURNING id
        """,
        job_ids=list(job_ids),
    )
    return len(rows)
