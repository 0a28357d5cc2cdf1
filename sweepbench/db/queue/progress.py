"""How far a sweep has come."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from sweepbench.db import locks
from sweepbench.db.connection import Database

if TYPE_CHECKING:
    from sweepbench.db.queue.rescorings import RescoringProgress

_UNFINISHED = ("pending", "running")
_INCOMPLETE = (*_UNFINISHED, "error", "unjudged", "cancelled")
# Of the sweep `s`: `improve` has yet to give its verdict, and may add jobs.
IS_IMPROVING = """EXISTS (
    SELECT FROM store.improvements
    WHERE sweep_id = s.id AND record::json ->> 'verdict' = 'incomplete'
)"""
_STOPPED = "FROM store.trials WHERE sweep_id = %(sweep_id)s AND state = 'stopped'"
_HELD_BY_TRIAL = f"""
    SELECT count(*) FROM store.cells c, LATERAL (
        SELECT FROM store.jobs
        WHERE cell_id = c.id AND state = 'pending' AND look <= c.open_look OFFSET 0
    ) AS held
    WHERE c.model_id = m.id AND c.agent = ANY (ARRAY (SELECT agent {_STOPPED}))
"""
_HELD_BY_POLICY = f"""
    SELECT c.model_id, sum(held.jobs)::bigint AS held, sum(held.jobs) FILTER (WHERE c.search IN (
        SELECT rival.search FROM store.cells rival JOIN store.models m ON m.id = rival.model_id
        WHERE rival.sweep_id = %(sweep_id)s
          AND (m.state = 'paused' OR rival.agent IN (SELECT agent {_STOPPED})) AND EXISTS (
            SELECT FROM store.jobs
            WHERE cell_id = rival.id AND state = 'pending' AND look <= rival.open_look OFFSET 0
        )
    ))::bigint AS stuck
    FROM store.cells c, LATERAL (
        SELECT count(*) AS jobs FROM store.jobs
        WHERE cell_id = c.id AND state = 'pending' AND look > c.open_look
    ) AS held
    WHERE c.sweep_id = %(sweep_id)s AND c.searching GROUP BY c.model_id
"""


@dataclass(frozen=True)
class ModelProgress:
    name: str
    state: str
    pause_reason: str | None
    limit_group: str
    # The name of its role, if it has one. It may be a measured model as well.
    role: str | None
    # By outcome.
    jobs: Counter[str]
    # While it is held back: for how long, and how its last call failed.
    outage_seconds: float | None = None
    outage_reason: str | None = None
    # Pending jobs that the sweep's policy has not asked for yet, and those of them in a race that
    # cannot go on because one of its models is paused, or one of its agents stopped.
    held_by_policy: int = 0
    held_by_paused_rival: int = 0
    # The other pending jobs of agents that their trial has stopped.
    held_by_trial: int = 0

    @property
    def unfinished(self) -> int:
        return sum(self.jobs[outcome] for outcome in _UNFINISHED)

    @property
    def is_stuck(self) -> bool:
        held = self.held_by_paused_rival + self.held_by_trial
        return self.state == "paused" or self.unfinished == held


class StoppedTrial(NamedTuple):
    agent: str
    job_id: int
    finding: str


@dataclass(frozen=True)
class Progress:
    sweep: str
    state: str
    pause_reason: str | None
    simulated: bool
    models: list[ModelProgress]
    last_finished_at: datetime | None
    budget_usd: Decimal | None
    charged_usd: Decimal | None
    pool: str
    # The project that the pool serves, on the local stack.
    folder: str | None
    # Those of its pool.
    workers: int
    has_scheduler: bool
    # It was made from another sweep, and has no spec file.
    is_derived: bool = False
    is_improving: bool = False
    # Those that are under way, or were stopped part of the way.
    rescorings: Sequence["RescoringProgress"] = ()
    stopped_trials: Sequence[StoppedTrial] = ()
    # Why the budget had paused it, if it was then cancelled.
    spent_reason: str | None = None

    @property
    def jobs(self) -> Counter[str]:
        return sum((model.jobs for model in self.models), Counter())

    @property
    def unfinished(self) -> int:
        return sum(model.unfinished for model in self.models)

    @property
    def without_result(self) -> dict[str, int]:
        return {outcome: jobs for outcome, jobs in self.jobs.items() if outcome in _INCOMPLETE}

    @property
    def complete(self) -> bool:
        return not (self.without_result or self.is_improving)

    @property
    def at_rest(self) -> bool:
        """Nothing more will happen until the user acts."""
        if self.jobs["running"]:
            return False
        role_paused = any(model.role and model.state == "paused" for model in self.models)
        if self.state != "active" or role_paused:
            return True
        waiting = [model for model in self.models if model.unfinished]
        # With no work left at all, the scheduler is about to declare the sweep finished.
        return all(model.is_stuck for model in waiting) if waiting else not self.has_scheduler


def seconds_between_polls(took_seconds: float) -> float:
    """Counting a million jobs is slow. Poll less often then, to leave the database to workers.

    The pause has a limit, since a count may also have waited for the whole of an outage.
    """
    return min(max(0.3, 30 * took_seconds), 10)


def read_progress(db: Database, sweep_id: int) -> Progress:
    # One statement, so that the state and the counts are of one moment.
    rows = db.run_with_retry(
        f"""
        SELECT s.name AS sweep, s.state AS sweep_state, s.pause_reason AS sweep_pause_reason,
               b.limit_usd, b.charged_usd, b.spent_reason,
               m.name, m.state, m.pause_reason, m.limit_group,
               m.simulated, roles.role, m.outage_reason,
               extract(epoch FROM now() - m.outage_since)::float AS outage_seconds,
               counts.by_state, counts.last_finished_at,
               policy.held AS held_by_policy, policy.stuck AS held_by_paused_rival,
               s.parent IS NOT NULL AS is_derived, {IS_IMPROVING} AS is_improving,
               ({_HELD_BY_TRIAL}) AS held_by_trial,
               (SELECT jsonb_agg(DISTINCT jsonb_build_array(agent, job_id, finding)) {_STOPPED})
                   AS stopped_trials,
               s.pool, (SELECT folder FROM store.projects WHERE pool = s.pool) AS folder,
               (
                   SELECT count(*) FROM store.workers WHERE pool = s.pool AND expires_at > now()
               ) AS workers,
               EXISTS (
                   SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database
                   WHERE l.locktype = 'advisory' AND (l.classid, l.objid) = (0, %(lock)s)
                     AND l.granted
                     AND d.datname = current_database()
               ) AS has_scheduler,
               EXISTS (SELECT FROM store.rescorings WHERE sweep_id = s.id) AS was_rescored
        FROM store.sweeps s
        JOIN store.models m ON m.sweep_id = s.id
        CROSS JOIN LATERAL (
            SELECT min(role) AS role FROM store.roles WHERE sweep_id = s.id AND model_id = m.id
        ) AS roles
        LEFT JOIN store.budgets b ON b.sweep_id = s.id
        LEFT JOIN (
            SELECT model_id, json_object_agg(state, jobs) AS by_state,
                   max(finished_at) AS last_finished_at
            FROM (
                SELECT c.model_id, j.state, sum(jobs) AS jobs, max(j.finished_at) AS finished_at
                -- Cell by cell: after one huge sweep, a plain join scans every job for any sweep.
                -- Each part is counted in a partial index of its own.
                FROM store.cells c, LATERAL (
                    SELECT state, count(*) AS jobs, max(finished_at) AS finished_at FROM store.jobs
                    WHERE cell_id = c.id AND state NOT IN ('pending', 'queued', 'running')
                    GROUP BY state
                    UNION ALL
                    SELECT state, count(*), NULL FROM store.jobs
                    WHERE cell_id = c.id AND state IN ('queued', 'running') GROUP BY state
                    UNION ALL
                    SELECT 'pending', count(*), NULL FROM store.jobs
                    WHERE cell_id = c.id AND state = 'pending' HAVING count(*) > 0
                ) AS j
                WHERE c.sweep_id = %(sweep_id)s GROUP BY c.model_id, j.state
            ) AS by_model_and_state
            GROUP BY model_id
        ) AS counts ON counts.model_id = m.id
        LEFT JOIN ({_HELD_BY_POLICY}) AS policy ON policy.model_id = m.id
        WHERE s.id = %(sweep_id)s AND (counts.by_state IS NOT NULL OR roles.role IS NOT NULL)
        ORDER BY m.id
        """,
        sweep_id=sweep_id,
        lock=locks.SCHEDULER,
    )
    first = rows[0]
    is_between_batches = first.is_improving and first.sweep_state == "finished"
    return Progress(
        sweep=first.sweep,
        state="unfinished" if is_between_batches else first.sweep_state,
        pause_reason=first.sweep_pause_reason,
        simulated=any(row.simulated for row in rows),
        models=[
            ModelProgress(
                row.name,
                row.state,
                row.pause_reason,
                row.limit_group,
                row.role,
                _by_outcome(row.by_state or {}),
                row.outage_seconds,
                row.outage_reason,
                row.held_by_policy or 0,
                row.held_by_paused_rival or 0,
                row.held_by_trial,
            )
            for row in rows
        ],
        last_finished_at=max(filter(None, (row.last_finished_at for row in rows)), default=None),
        budget_usd=first.limit_usd,
        charged_usd=first.charged_usd,
        pool=first.pool,
        folder=first.folder,
        workers=first.workers,
        has_scheduler=first.has_scheduler,
        is_derived=first.is_derived,
        is_improving=first.is_improving,
        rescorings=_rescorings(db, sweep_id) if first.was_rescored else (),
        stopped_trials=[StoppedTrial(*trial) for trial in first.stopped_trials or ()],
        spent_reason=first.spent_reason,
    )


def _rescorings(db: Database, sweep_id: int) -> list["RescoringProgress"]:
    # Imported here, since `status` would otherwise build the records of runs for every sweep.
    from sweepbench.db.queue.rescorings import read_unfinished

    return read_unfinished(db, sweep_id)


def is_any_active(db: Database, sweep_ids: list[int]) -> bool:
    statement = "SELECT FROM store.sweeps WHERE id = ANY (%(ids)s) AND state = 'active'"
    return bool(db.run(statement, ids=sweep_ids))


def recent_sweep_ids(db: Database, most: int) -> list[int]:
    """The active sweeps first, and then the newest."""
    rows = db.run(
        """
        SELECT id FROM store.sweeps
        ORDER BY state = 'active' OR id IN (SELECT sweep_id FROM store.active_rescorings) DESC,
                 id DESC
        LIMIT %(most)s
        """,
        most=most,
    )
    return [row.id for row in rows]


def _by_outcome(by_state: dict[str, int]) -> Counter[str]:
    jobs = Counter(by_state)
    jobs["pending"] += jobs.pop("queued", 0)
    return +jobs
