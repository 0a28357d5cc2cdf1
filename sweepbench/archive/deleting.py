"""Removes a sweep, and whatever no other sweep shares with it."""

from sweepbench.archive.layout import owned_tables, snapshots_of
from sweepbench.db import sweeps
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.inputs import attachments
from sweepbench.db.queue import rescorings
from sweepbench.errors import SweepbenchError


def delete_sweep(db: Database, sweep_id: int, name: str) -> None:
    with db.transaction() as tx:
        # A submit that counts on a stored task or snapshot either ends first, or waits for this.
        tx.run("LOCK store.snapshots, store.tasks IN SHARE ROW EXCLUSIVE MODE")
        require_deletable(tx, sweep_id, name)
        [(task_keys, datasets)] = tx.run(
            """
            SELECT array_agg(DISTINCT j.task_key), array_agg(DISTINCT c.dataset)
            FROM store.cells c JOIN store.jobs j ON j.cell_id = c.id WHERE c.sweep_id = %(id)s
            """,
            id=sweep_id,
        )
        for table, of_sweep in reversed(owned_tables().items()):
            tx.run(f"DELETE FROM {table} WHERE {of_sweep}", sweep_id=sweep_id)
        _delete_unshared(tx, task_keys or [], datasets or [])


def require_deletable(tx: Transaction, sweep_id: int, name: str) -> None:
    state = sweeps.lock(tx, sweep_id)
    running = f"SELECT FROM store.jobs WHERE {sweeps.OF_SWEEP} AND state = 'running' LIMIT 1"
    is_rescored = rescorings.is_under_way(tx, sweep_id)
    if state == "active" or is_rescored or tx.run(running, sweep_id=sweep_id):
        raise SweepbenchError(f"{name} is still active. Pause or cancel it, and let it stop first.")
    borrowers = tx.run(
        "SELECT name FROM store.sweeps WHERE reuses = %(name)s AND state IN ('active', 'paused')",
        name=name,
    )
    if borrowers:
        raise SweepbenchError(
            f"{borrowers[0].name} still reuses the replies of {name}, and would pay for them "
            "again. Let it finish, or cancel it, first."
        )


def _delete_unshared(tx: Transaction, task_keys: list[int], datasets: list[str]) -> None:
    tx.run(
        """
        DELETE FROM store.tasks WHERE key IN (
            SELECT unnest(%(keys)b::int[]) EXCEPT SELECT task_key FROM store.jobs
        )
        """,
        keys=task_keys,
    )
    tx.run(
        f"""
        DELETE FROM store.attachments WHERE sha256 IN (
            SELECT sha256 FROM store.attachments EXCEPT {attachments.NAMED_BY_TASKS}
        )
        """
    )
    used = f"SELECT {snapshots_of('manifest')} FROM store.sweeps"
    tx.run(f"DELETE FROM store.snapshots WHERE hash NOT IN ({used})")
    tx.run(
        """
        DELETE FROM store.frozen_datasets
        WHERE name = ANY (%(names)s) AND name NOT IN (SELECT dataset FROM store.cells)
        """,
        names=datasets,
    )
