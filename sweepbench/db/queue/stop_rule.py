"""The gates that hold cells back for `stop_below`, and the end of a sweep."""

from dataclasses import dataclass

from sweepbench.db.connection import Transaction

# Two tests rather than one, since each has its own partial index.
_UNFINISHED = """(
    EXISTS (SELECT FROM store.jobs j WHERE j.cell_id = {cell} AND j.state = 'pending')
    OR EXISTS (
        SELECT FROM store.jobs j WHERE j.cell_id = {cell} AND j.state IN ('queued', 'running')
    )
)"""


@dataclass(frozen=True)
class DueGate:
    """A waiting cell that can be decided, and the cell that it follows, if there is one."""

    cell_id: int
    stop_below: float
    before_id: int | None
    before_gate: str | None


def lock_active_sweeps(tx: Transaction) -> list[int]:
    """A sweep that a user is changing is left for the next tick."""
    rows = tx.run(
        "SELECT id FROM store.sweeps WHERE state = 'active' FOR NO KEY UPDATE SKIP LOCKED"
    )
    return [row.id for row in rows]


def due_gates(tx: Transaction, sweep_ids: list[int]) -> list[DueGate]:
    """A waiting cell follows the next smaller one of its kind, or else the control."""
    rows = tx.run(
        f"""
        SELECT c.id, s.stop_below, before.id, before.gate
        FROM store.cells c
        JOIN store.sweeps s ON s.id = c.sweep_id
        LEFT JOIN LATERAL (
            SELECT p.id, p.gate FROM store.cells p
            WHERE (p.model_id, p.dataset, p.agent) = (c.model_id, c.dataset, c.agent)
              AND p.domain_count < c.domain_count
              AND (p.axes = c.axes
                   OR p.is_control AND p.axes = c.axes - 'position' - 'distractor_parts')
            ORDER BY p.domain_count DESC, p.is_control LIMIT 1
        ) AS before ON true
        WHERE c.sweep_id = ANY (%(sweep_ids)s) AND c.gate = 'waiting' AND CASE
            WHEN before.gate = 'open' THEN NOT {_UNFINISHED.format(cell="before.id")}
            ELSE before.gate IS DISTINCT FROM 'waiting'
        END
        """,
        sweep_ids=sweep_ids,
    )
    return [DueGate(*row) for row in rows]


def outcomes_of(tx: Transaction, cell_id: int) -> list[tuple[int, str]]:
    """Each job's task and state."""
    [(task_keys, states)] = tx.run(
        "SELECT array_agg(task_key), array_agg(state) FROM store.jobs WHERE cell_id = %(cell_id)s",
        cell_id=cell_id,
    )
    return list(zip(task_keys, states, strict=True))


def set_gate(tx: Transaction, cell_id: int, gate: str) -> None:
    tx.run("UPDATE store.cells SET gate = %(gate)s WHERE id = %(id)s", gate=gate, id=cell_id)


def skip_behind_gates(tx: Transaction, sweep_ids: list[int]) -> None:
    tx.run(
        """
        UPDATE store.jobs
        SET state = 'skipped', reason = 'stop_below', finished_at = now(),
            detail = 'a smaller domain count passed less often than stop_below'
        WHERE state = 'pending' AND cell_id = ANY (ARRAY (
            SELECT id FROM store.cells WHERE sweep_id = ANY (%(sweep_ids)s) AND gate = 'skipped'
        ))
        """,
        sweep_ids=sweep_ids,
    )


def finish_if_done(tx: Transaction, sweep_ids: list[int]) -> list[str]:
    """Returns the names of the sweeps that have just finished."""
    rows = tx.run(
        f"""
        UPDATE store.sweeps s SET state = 'finished'
        WHERE s.id = ANY (%(sweep_ids)s) AND NOT EXISTS (
            SELECT FROM store.cells c
            WHERE c.sweep_id = s.id AND (c.searching OR {_UNFINISHED.format(cell="c.id")})
        )
        RETURNING name
        """,
        sweep_ids=sweep_ids,
    )
    return [row.name for row in rows]
