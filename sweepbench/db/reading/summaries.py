"""Reads the sums of a sweep's runs that a report shows beside the pass rates."""

from dataclasses import dataclass, fields
from datetime import datetime
from decimal import Decimal

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, split_cell
from sweepbench.db.reading.sweeps import SPENT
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


_TOTALS = f"""
    SELECT v.last_finished_at, {SPENT}
    FROM public.sweeps v JOIN store.sweeps s ON s.name = v.sweep WHERE v.sweep = %(sweep)s
"""
_METRICS = f"""
    SELECT {CELL_COLUMNS}, {", ".join(field.name for field in fields(Metrics)[1:])}
    FROM public.metrics_by_task_class
    WHERE sweep = %(sweep)s AND scored > 0
"""
