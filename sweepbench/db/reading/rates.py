"""Each cell's pass rate, latency and cost."""

from dataclasses import dataclass
from typing import Literal

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, split_cell
from sweepbench.spec.grid.cell import Cell

LENGTHS = {"<3": "under 3 calls", ">=3": "3 or more calls"}
Grouping = Literal["cell", "task_class", "length"]

_VIEWS: dict[Grouping, tuple[str, str]] = {
    "cell": ("pass_rates", "''"),
    "task_class": ("pass_rates_by_task_class", "task_class"),
    "length": ("pass_rates_by_trajectory_length", "length_group"),
}


@dataclass(frozen=True)
class CellRate:
    """The pass rate of a cell, or of one group of its tasks. None where nothing is scored."""

    cell: Cell
    group: str
    simulated: bool
    is_control: bool
    tasks: int
    scored: int
    unscored: int
    rate: float | None
    low: float | None
    high: float | None
    prompt_tokens: float | None
    # A goal skipped some of the cell's jobs.
    stopped_early: bool = False
    # What an agent that does nothing scores on the same tasks, if they say.
    doing_nothing_rate: float | None = None


@dataclass(frozen=True)
class CellUsage:
    """The latency and the agent's cost of a cell's scored runs. None is unknown."""

    p50_ms: float | None = None
    p95_ms: float | None = None
    cost_per_run_usd: float | None = None


def read_rates(db: Database, sweep: str, by: Grouping = "cell") -> list[CellRate]:
    view, group = _VIEWS[by]
    rows = db.run(
        f"""
        SELECT {CELL_COLUMNS}, {group}, simulated, is_control, tasks, scored, unscored,
               pass_rate, ci_low, ci_high, prompt_tokens, stopped_early, doing_nothing_rate
        FROM public.{view} WHERE sweep = %(sweep)s
        """,
        sweep=sweep,
    )
    rates = [CellRate(cell, *rest) for cell, rest in map(split_cell, rows)]
    return sorted(rates, key=lambda rate: (rate.cell, rate.group))


def read_usage(db: Database, sweep: str) -> dict[Cell, CellUsage]:
    """A cell with no scored run is left out."""
    return {cell: CellUsage(*rest) for cell, rest in map(split_cell, db.run(_USAGE, sweep=sweep))}


# The views give these by task class only, and percentiles cannot be merged.
_USAGE = f"""
    SELECT
        {CELL_COLUMNS},
        percentile_cont(0.5) WITHIN GROUP (ORDER BY latency_ms),
        percentile_cont(0.95) WITHIN GROUP (ORDER BY latency_ms),
        CASE WHEN every(cost_usd IS NOT NULL) THEN avg(cost_usd)::float8 END
    FROM public.runs
    WHERE sweep = %(sweep)s AND outcome IN ('passed', 'failed')
    GROUP BY {CELL_COLUMNS}
"""
