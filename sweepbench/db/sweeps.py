"""A sweep as stored, and the changes that a user makes to it.

Each change holds the sweep's row lock. So does the scheduler while it applies a policy or
declares the sweep finished, so neither acts on what the other is halfway through.
"""

from dataclasses import dataclass

from sweepbench.db.connection import Database, Transaction
from sweepbench.db.inputs.snapshots import Manifest
from sweepbench.db.queue.jobs import SUSPECT_AFTER_LOST_LEASES, note_error
from sweepbench.spec.grid.axes import AxisValue
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.record import restore
from sweepbench.spec.roles import JUDGE
from sweepbench.spec.sweep import SweepSpec

OF_SWEEP = "cell_id IN (SELECT id FROM store.cells WHERE sweep_id = %(sweep_id)s)"
PAUSED_BY_USER = "it was paused by `sweepbench pause` or Ctrl-C."
_STOPPED = "sweep_id = %(sweep_id)s AND state = 'stopped'"


@dataclass(frozen=True)
class StoredSweep:
    id: int
    spec: SweepSpec
    manifest: Manifest
    models: dict[int, ModelSpec]
    # The id of the model in each role, by the role's name.
    roles: dict[str, int]
    # The name of the sweep whose replies it borrows.
    reuses: str | None = None

    @property
    def judge_id(self) -> int | None:
        return self.roles.get(JUDGE.name)


def load(db: Database | Transaction, sweep_id: int) -> StoredSweep:
    rows = db.run_with_retry(
        """
        SELECT s.spec, s.manifest, s.reuses,
               (SELECT json_object_agg(id, spec) FROM store.models WHERE sweep_id = s.id),
               (SELECT json_object_agg(role, model_id) FROM store.roles WHERE sweep_id = s.id)
        FROM store.sweeps s WHERE s.id = %(sweep_id)s
        """,
        sweep_id=sweep_id,
    )
    spec, manifest, reuses, models, roles = rows[0]
    by_id = {int(id_): restore(ModelSpec, model) for id_, model in (models or {}).items()}
    return StoredSweep(sweep_id, restore(SweepSpec, spec), manifest, by_id, roles or {}, reuses)


def load_cell(db: Database, cell_id: int) -> tuple[Cell, int]:
    """The cell, and the id of its model."""
    [row] = db.run_with_retry(
        """
        SELECT c.dataset, m.name AS model, c.agent, c.domain_count, c.axes, c.model_id
        FROM store.cells c JOIN store.models m ON m.id = c.model_id WHERE c.id = %(cell_id)s
        """,
        cell_id=cell_id,
    )
    return Cell.of(row._asdict()), row.model_id


def assign_role(tx: Transaction, sweep_id: int, role: str, model_id: int) -> None:
    tx.run(
        """
        INSERT INTO store.roles VALUES (%(sweep_id)s, %(role)s, %(model_id)s)
        ON CONFLICT (sweep_id, role) DO UPDATE SET model_id = excluded.model_id
        """,
        sweep_id=sweep_id,
        role=role,
        model_id=model_id,
    )


def all_names(db: Database | Transaction) -> list[str]:
    return [row.name for row in db.run("SELECT name FROM store.sweeps")]


def lock(tx: Transaction, sweep_id: int) -> str:
    """Take the sweep's row lock and return its state."""
    rows = tx.run(
        "SELECT state FROM store.sweeps WHERE id = %(sweep_id)s FOR NO KEY UPDATE",
        sweep_id=sweep_id,
    )
    return str(rows[0].state)


def lock_active(tx: Transaction) -> list[int]:
    """A sweep that a user is changing is left for the next tick."""
    rows = tx.run(
        "SELECT id FROM store.sweeps WHERE state = 'active' FOR NO KEY UPDATE SKIP LOCKED"
    )
    return [row.id for row in rows]


def finish_if_done(tx: Transaction, sweep_ids: list[int]) -> list[str]:
    """Returns the names of the sweeps that have just finished."""
    # Pending and live jobs are tested apart, since each has its own partial index.
    rows = tx.run(
        """
        UPDATE store.sweeps s SET state = 'finished'
        WHERE s.id = ANY (%(sweep_ids)s) AND NOT EXISTS (
            SELECT FROM store.cells c WHERE c.sweep_id = s.id AND (
                c.searching
                OR EXISTS (SELECT FROM store.jobs WHERE cell_id = c.id AND state = 'pending')
                OR EXISTS (
                    SELECT FROM store.jobs WHERE cell_id = c.id AND state IN ('queued', 'running')
                )
            )
        )
        RETURNING name
        """,
        sweep_ids=sweep_ids,
    )
    return [row.name for row in rows]


def add_axis_value(tx: Transaction, sweep_id: int, axis: str, value: AxisValue) -> None:
    """The caller holds the lock."""
    spec = load(tx, sweep_id).spec
    if value not in (values := spec.axes.get(axis, ())):
        tx.run(
            "UPDATE store.sweeps SET spec = %(spec)s, revision = revision + 1 WHERE id = %(id)s",
            id=sweep_id,
            spec=spec.model_copy(update={"axes": spec.axes | {axis: (*values, value)}}).stored(),
        )


def pause_if_active(db: Database, sweep_id: int) -> bool:
    """Workers stop before their next call; replies on their way are still journalled."""
    rows = db.run_with_retry(
        """
        UPDATE store.sweeps SET state = 'paused', pause_reason = %(reason)s
        WHERE id = %(sweep_id)s AND state = 'active' RETURNING id
        """,
        sweep_id=sweep_id,
        reason=PAUSED_BY_USER,
    )
    return bool(rows)


def pause(tx: Transaction, sweep_id: int, reason: str) -> None:
    tx.run(
        "UPDATE store.sweeps SET state = 'paused', pause_reason = %(reason)s WHERE id = %(id)s",
        id=sweep_id,
        reason=reason,
    )


def cancel(tx: Transaction, sweep_id: int) -> int:
    lock(tx, sweep_id)
    cancelled = _count_changed(
        tx,
        sweep_id,
        "state = 'cancelled', finished_at = now()",
        "state IN ('pending', 'queued', 'running')",
    )
    if cancelled:
        tx.run(
            """
            WITH kept AS (
                UPDATE store.budgets SET spent_reason = s.pause_reason FROM store.sweeps s
                WHERE sweep_id = %(sweep_id)s AND s.id = sweep_id
                  AND starts_with(s.pause_reason, 'the budget of ')
            )
            UPDATE store.sweeps SET state = 'cancelled', pause_reason = NULL
            WHERE id = %(sweep_id)s
            """,
            sweep_id=sweep_id,
        )
    return cancelled


def resume(tx: Transaction, sweep_id: int) -> bool:
    """Go on with a paused sweep, its paused models and its cancelled jobs. True if it has work."""
    lock(tx, sweep_id)
    if reopen_jobs(tx, sweep_id, "state = 'cancelled'"):
        reconsider_skips(tx, sweep_id)
    # The job that stopped an agent runs again with the others, after a trial on another task.
    reopen_jobs(
        tx,
        sweep_id,
        f"state = 'error' AND id IN (SELECT job_id FROM store.trials WHERE {_STOPPED})",
    )
    tx.run(f"UPDATE store.trials SET state = 'doubted' WHERE {_STOPPED}", sweep_id=sweep_id)
    unpause(tx, sweep_id)
    return lock(tx, sweep_id) == "active"


def unpause(tx: Transaction, sweep_id: int) -> None:
    """The caller holds the lock. A paused model is probed again first."""
    tx.run(
        """
        UPDATE store.models SET state = 'unprobed', pause_reason = NULL
        WHERE sweep_id = %(sweep_id)s AND state = 'paused'
        """,
        sweep_id=sweep_id,
    )
    tx.run(
        f"""
        UPDATE store.sweeps
        SET revision = revision + 1, pause_reason = NULL, state = CASE
            WHEN EXISTS (
                SELECT FROM store.jobs
                WHERE {OF_SWEEP} AND state IN ('pending', 'queued', 'running')
            ) THEN 'active'
            WHEN state = 'cancelled' THEN state
            -- Every job has ended, but the policy has yet to give its answer.
            WHEN EXISTS (SELECT FROM store.cells WHERE sweep_id = %(sweep_id)s AND searching)
                THEN 'active'
            ELSE 'finished'
        END
        WHERE id = %(sweep_id)s
        """,
        sweep_id=sweep_id,
    )


def retry(tx: Transaction, sweep_id: int) -> int:
    """Reopen the jobs that ended `error` or `unjudged`. Cancelled jobs stay cancelled."""
    lock(tx, sweep_id)
    retried = _count_changed(
        tx,
        sweep_id,
        f"""{note_error("concat_ws(': ', reason, detail)")}, {_REOPEN}, deaths_alone = 0,
            lost_leases = least(lost_leases, {SUSPECT_AFTER_LOST_LEASES})""",
        "state IN ('error', 'unjudged')",
    )
    if retried:
        tx.run(f"UPDATE store.trials SET state = 'candidate' WHERE {_STOPPED}", sweep_id=sweep_id)
        reconsider_skips(tx, sweep_id)
        activate_if_done(tx, sweep_id)
    return retried


def activate_if_done(tx: Transaction, sweep_id: int) -> None:
    """Reactivate a sweep that has been given work again. A paused sweep stays paused."""
    tx.run(
        """
        UPDATE store.sweeps SET state = 'active'
        WHERE id = %(sweep_id)s AND state IN ('finished', 'cancelled')
        """,
        sweep_id=sweep_id,
    )


def reconsider_skips(tx: Transaction, sweep_id: int) -> None:
    """Undo the decisions of the sweep's policy. The scheduler has it make them afresh.

    A first look is closed again, since the policy may no longer want the cell to run at all.
    """
    reopen_jobs(tx, sweep_id, "state = 'skipped'")
    tx.run(
        """
        UPDATE store.cells
        SET searching = true, open_look = CASE WHEN open_look > 1 THEN open_look ELSE 0 END
        WHERE sweep_id = %(sweep_id)s AND search IS NOT NULL
        """,
        sweep_id=sweep_id,
    )


def pause_if_reopened(tx: Transaction, sweep_id: int, reason: str) -> None:
    """Pause a finished sweep that has jobs to run again."""
    tx.run(
        f"""
        UPDATE store.sweeps SET state = 'paused', pause_reason = %(reason)s
        WHERE id = %(sweep_id)s AND state = 'finished'
          AND EXISTS (SELECT FROM store.jobs WHERE {OF_SWEEP} AND state = 'pending')
        """,
        sweep_id=sweep_id,
        reason=reason,
    )


# A cancelled job that is still leased goes back to its worker. Another would repeat its calls.
_REOPEN = """
    state = CASE WHEN lease_expires_at > now() THEN 'running' ELSE 'pending' END,
    lease_expires_at = CASE WHEN lease_expires_at > now() THEN lease_expires_at END,
    reason = NULL, detail = NULL, finished_at = NULL
"""


def reopen_jobs(tx: Transaction, sweep_id: int, which: str, **values: object) -> int:
    return _count_changed(tx, sweep_id, _REOPEN, which, **values)


def _count_changed(
    tx: Transaction, sweep_id: int, change: str, which: str, **values: object
) -> int:
    rows = tx.run(
        f"""
        WITH changed AS (UPDATE store.jobs SET {change} WHERE {OF_SWEEP} AND {which} RETURNING 1)
        SELECT count(*) FROM changed
        """,
        sweep_id=sweep_id,
        **values,
    )
    return int(rows[0][0])
