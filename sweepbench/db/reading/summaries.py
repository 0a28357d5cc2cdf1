"""Reads the sums of a sweep's runs that a report shows beside the pass rates."""

from dataclasses import dataclass, fields
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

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


@dataclass(frozen=True)
class Setback:
    """The jobs of a cell that did not pass, and share an outcome and a reason."""

    cell: Cell
    outcome: str
    reason: str | None
    jobs: int
    example_job_id: int
    example_task_id: str
    example_detail: str | None


class TaggedTask(NamedTuple):
    """One task's runs by one model, over all of its cells."""

    model: str
    tag: str
    passed: int
    scored: int
    unscored: int


def read_totals(db: Database, sweep: str) -> tuple[datetime | None, Decimal | None]:
    """When the last job ended, and the dollars spent."""
    [(last_finished_at, spent_usd)] = db.run(_TOTALS, sweep=sweep)
    return last_finished_at, spent_usd


def read_metrics(db: Database, sweep: str) -> list[Metrics]:
    return [Metrics(cell, *rest) for cell, rest in _by_cell(db, _METRICS, sweep)]


def read_setbacks(db: Database, sweep: str) -> list[Setback]:
    return [Setback(cell, *rest) for cell, rest in _by_cell(db, _SETBACKS, sweep)]


def read_tagged_tasks(db: Database, sweep: str) -> list[TaggedTask]:
    return [TaggedTask(*row) for row in db.run(_TAGGED, sweep=sweep)]


def _by_cell(db: Database, statement: str, sweep: str) -> list[tuple[Cell, Any]]:
    return sorted(map(split_cell, db.run(statement, sweep=sweep)), key=lambda row: row[0])


_TOTALS = "SELECT last_finished_at, spent_usd FROM public.sweeps WHERE sweep = %(sweep)s"
_METRICS = f"""
    SELECT {CELL_COLUMNS}, {", ".join(field.name for field in fields(Metrics)[1:])}
    FROM public.metrics_by_task_class
    WHERE sweep = %(sweep)s AND scored > 0
"""
_SETBACKS = f"""
    SELECT DISTINCT ON ({CELL_COLUMNS}, outcome, reason)
        {CELL_COLUMNS}, outcome, reason,
        count(*) OVER (PARTITION BY {CELL_COLUMNS}, outcome, reason), job_id, task_id, detail
    FROM public.runs
    WHERE sweep = %(sweep)s AND outcome <> 'passed'
    ORDER BY {CELL_COLUMNS}, outcome, reason, job_id
"""
_TAGGED = """
    SELECT
        model, tag,
        count(*) FILTER (WHERE outcome = 'passed') AS passed,
        count(*) FILTER (WHERE outcome IN ('passed', 'failed')) AS scored,
        count(*) FILTER (WHERE outcome NOT IN ('passed', 'failed')) AS unscored
    FROM public.runs, LATERAL (SELECT DISTINCT unnest(tags)) AS tagged (tag)
    WHERE sweep = %(sweep)s
    GROUP BY model, tag, task_fingerprint
"""
