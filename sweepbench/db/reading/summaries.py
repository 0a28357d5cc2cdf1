"""Reads the sums of a sweep's runs that a report shows beside the pass rates."""

from dataclasses import dataclass, fields
from datetime import datetime
from decimal import Decimal

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, split_cell
from sweepbench.spec.grid.cell import Cell


@dataclass(frozen=True)
class Metrics:
    """A row of the view `metrics_by_task_class`."""

    cell: Cell
    task_class: str
    scored: int
    latency_p50_ms: float | None
    latency_p95_ms: float | None
    cost_usd: Decimal | None
    cost_per_success_usd: Decimal | None
    tool_failure_rate: float | None
    tool_precision: float | None
    tool_recall: float | None
    efficiency: float | None
    refusal_rate: float | None

    @property
    def cost_per_run_usd(self) -> float | None:
        return None if self.cost_usd is None else float(self.cost_usd / self.scored)


def read_totals(db: Database, sweep: str) -> tuple[datetime | None, Decimal | None]:
    """When the last job ended, and the dollars spent."""
    [(last_finished_at, spent_usd)] = db.run(_TOTALS, sweep=sweep)
    return last_finished_at, spent_usd


def read_metrics(db: Database, sweep: str) -> list[Metrics]:
    rows = map(split_cell, db.run(_METRICS, sweep=sweep))
    return sorted((Metrics(cell, *rest) for cell, rest in rows), key=lambda row: row.cell)


# The view `sweeps` sums job by job, which is slow for a large sweep, and a sum by model reads every
# call once any sweep is large. A range of job ids suits both.
_TOTALS = """
    WITH span AS MATERIALIZED (
        SELECT min(j.id), max(j.id), max(j.finished_at) AS last_finished_at
        FROM store.named_cells c, LATERAL (
            SELECT id, finished_at FROM store.jobs WHERE cell_id = c.cell_id OFFSET 0
        ) AS j
        WHERE c.sweep = %(sweep)s
    )
    SELECT (SELECT last_finished_at FROM span),
           CASE WHEN count(*) = count(cost_usd) THEN coalesce(sum(cost_usd), 0) END
    FROM (
        SELECT model_id, cost_usd, reused_from FROM store.calls
        WHERE job_id BETWEEN (SELECT min FROM span) AND (SELECT max FROM span)
        UNION ALL
        SELECT model_id, cost_usd, reused_from FROM store.calls WHERE job_id IS NULL
        OFFSET 0
    ) AS k
    WHERE reused_from IS NULL AND model_id = ANY (ARRAY(
        SELECT m.id FROM store.models m JOIN store.sweeps s ON s.id = m.sweep_id
        WHERE s.name = %(sweep)s
    ))
"""
_METRICS = f"""
    SELECT {CELL_COLUMNS}, {", ".join(field.name for field in fields(Metrics)[1:])}
    FROM public.metrics_by_task_class
    WHERE sweep = %(sweep)s AND scored > 0
"""
