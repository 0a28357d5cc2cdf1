"""Applies `stop_below`, and declares sweeps finished."""

from sweepbench.db.connection import Transaction

# Two tests rather than one, since each has its own partial index.
_UNFINISHED = """(
    EXISTS (SELECT FROM store.jobs j WHERE j.cell_id = {cell} AND j.state = 'pending')
    OR EXISTS (
        SELECT FROM store.jobs j WHERE j.cell_id = {cell} AND j.state IN ('queued', 'running')
    )
)"""

# A waiting cell follows the next smaller one of its kind, or the control. That cell's
# pass_rate_max decides: errors count as passes, so they never trigger the rule.
_DECIDE_GATES = f"""
    WITH decided AS MATERIALIZED (
        SELECT c.id, CASE
            WHEN before.id IS NULL THEN 'open'
            WHEN before.gate <> 'open' THEN before.gate
            WHEN {_UNFINISHED.format(cell="before.id")} THEN 'waiting'
            WHEN (
                -- Rounded, or nine thirds over thirty tasks would fall just short of 0.1.
                SELECT round(avg(task_mean), 12) FROM (
                    SELECT avg((state <> 'failed')::int) AS task_mean FROM store.jobs
                    WHERE cell_id = before.id AND state IN ('passed', 'failed', 'error', 'unjudged')
                    GROUP BY task_key
                ) AS tasks
            ) < s.stop_below::numeric THEN 'skipped'
            ELSE 'open'
        END AS gate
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
        WHERE c.sweep_id = ANY (%(sweep_ids)s) AND c.gate = 'waiting'
    ),
    changed AS (
        UPDATE store.cells c SET gate = decided.gate FROM decided
        WHERE c.id = decided.id AND decided.gate <> 'waiting'
        RETURNING c.id
    )
    SELECT FROM changed
"""
# On every pass, since a job that was under way when its cell was skipped may come back.
_SKIP_JOBS = """
    UPDATE store.jobs
    SET state = 'skipped', reason = 'stop_below', finished_at = now(),
        detail = 'a smaller domain count passed less often than stop_below'
    WHERE state = 'pending' AND cell_id = ANY (ARRAY (
        SELECT id FROM store.cells WHERE sweep_id = ANY (%(sweep_ids)s) AND gate = 'skipped'
    ))
"""


def decide_gates(tx: Transaction, sweep_ids: list[int]) -> None:
    """The caller holds the sweeps' locks. Each pass decides one more domain count."""
    while tx.run(_DECIDE_GATES, sweep_ids=sweep_ids):
        pass
    tx.run(_SKIP_JOBS, sweep_ids=sweep_ids)


def advance_sweeps(tx: Transaction) -> list[str]:
    """Returns the names of the sweeps that have just finished. `tx` is in autocommit."""
    tx.run("BEGIN")
    # A sweep that a user is changing is left for the next tick.
    locked = tx.run(
        "SELECT id FROM store.sweeps WHERE state = 'active' FOR NO KEY UPDATE SKIP LOCKED"
    )
    sweep_ids = [row.id for row in locked]
    decide_gates(tx, sweep_ids)
    finished = tx.run(
        f"""
        UPDATE store.sweeps s SET state = 'finished'
        WHERE s.id = ANY (%(sweep_ids)s) AND NOT EXISTS (
            SELECT FROM store.cells c WHERE c.sweep_id = s.id AND {_UNFINISHED.format(cell="c.id")}
        )
        RETURNING name
        """,
        sweep_ids=sweep_ids,
    )
    tx.run("COMMIT")
    return [row.name for row in finished]
