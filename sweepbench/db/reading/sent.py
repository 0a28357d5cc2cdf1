"""What agents really sent their models."""

from typing import NamedTuple

from sweepbench.db import searches
from sweepbench.db.connection import Database
from sweepbench.db.reuse import find_sweep
from sweepbench.spec.grid.cell import Cell

# The steps in which the swept model answered, in an agent's first finished runs of each cell.
_STEPS = """
    store.cells c, LATERAL (
        SELECT r.job_id, r.trajectory FROM store.jobs j JOIN store.results r ON r.job_id = j.id
        WHERE j.cell_id = c.id AND r.checked LIMIT 50
    ) AS run, jsonb_array_elements(run.trajectory) AS step
    WHERE c.sweep_id = %(sweep_id)s AND c.agent = %(agent)s
      AND step ->> 'type' = 'model' AND NOT step ? 'model'
"""


class RunSize(NamedTuple):
    """The means of an agent's runs. Tokens are those of one call."""

    runs: int
    calls: float
    input_tokens: int
    output_tokens: int
    tool_count: int


def sweeps_of_agent(db: Database, agent: str, datasets: list[str]) -> list[int]:
    """The latest that have run an agent of this name. Those with a real model come first."""
    rows = db.run(
        """
        SELECT c.sweep_id FROM store.cells c JOIN store.models m ON m.id = c.model_id
        WHERE c.agent = %(agent)s AND c.dataset = ANY (%(datasets)s)
        GROUP BY 1 ORDER BY every(m.simulated), 1 DESC LIMIT 20
        """,
        agent=agent,
        datasets=datasets,
    )
    return [row.sweep_id for row in rows]


def run_sizes(db: Database, sweep_id: int, agent: str) -> dict[int, RunSize]:
    """By domain count."""
    rows = db.run(
        f"""
        SELECT c.domain_count, count(DISTINCT job_id), count(*)::float / count(DISTINCT job_id),
               avg((step ->> 'input_tokens')::int)::int, avg((step ->> 'output_tokens')::int)::int,
               max((step ->> 'tool_count')::int)
        FROM {_STEPS} GROUP BY 1
        """,
        sweep_id=sweep_id,
        agent=agent,
    )
    return {count: RunSize(*size) for count, *size in rows if None not in size}


def identical_cells(db: Database, sweep: str) -> set[frozenset[Cell]]:
    """Pairs of one agent's cells that sent one model the same requests in every paired run.

    What sets them apart never reached the model, so a gap between them is only chance.
    """
    if (sweep_id := find_sweep(db, sweep)) is None:
        return set()
    rows = db.run(
        """
        WITH sent AS MATERIALIZED (
            SELECT c.id, c.model_id, c.dataset, c.agent, j.task_key, j.repeat, r.requests_hash
            FROM store.cells c JOIN store.jobs j ON j.cell_id = c.id
            JOIN store.results r ON r.job_id = j.id
            WHERE c.sweep_id = %(sweep_id)s AND r.requests_hash IS NOT NULL
        ), alike AS (
            SELECT a.id AS a_id, b.id AS b_id, count(*) AS runs
            FROM sent a
            JOIN sent b USING (model_id, dataset, agent, task_key, repeat, requests_hash)
            WHERE a.id < b.id GROUP BY 1, 2
        )
        SELECT a_id, b_id FROM alike WHERE runs = (
            SELECT count(*) FROM store.jobs a JOIN store.jobs b USING (task_key, repeat)
            WHERE a.cell_id = a_id AND b.cell_id = b_id AND 2 = (
                SELECT count(requests_hash) FROM store.results WHERE job_id IN (a.id, b.id)
            )
        )
        """,
        sweep_id=sweep_id,
    )
    cells = {stored.id: stored.cell for stored in searches.cells_of(db, sweep_id)} if rows else {}
    return {frozenset((cells[a], cells[b])) for a, b in rows}
