"""Each cell's pass rate and metrics, and the runs that a rate by wording rests on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, RowOfCell, split_cells, with_cells
from sweepbench.spec.grid.cell import Cell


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


class WordedRun(NamedTuple):
    cell: Cell
    task_id: str
    repeat: int
    job_id: int
    passed: bool


def read_rates(db: Database, sweep: str, *, with_sizes: bool = False) -> list[CellRate]:
    """Only `with_sizes` gives `prompt_tokens`, which takes longer than all the rest."""
    rows = db.run(
        f"""
        SELECT {CELL_COLUMNS}, '', simulated, is_control, tasks, scored, unscored,
               pass_rate, ci_low, ci_high, {"prompt_tokens" if with_sizes else "NULL"},
               stopped_early, doing_nothing_rate
        FROM public.pass_rates WHERE sweep = %(sweep)s
        """,
        sweep=sweep,
    )
    rates = [CellRate(cell, *rest) for cell, rest in split_cells(rows)]
    return sorted(rates, key=lambda rate: rate.cell)


def read_metrics(db: Database, sweep: str) -> list[RowOfCell]:
    """Of each cell and task class that has a scored run."""
    return sorted(with_cells(db.run(_METRICS, sweep=sweep)), key=lambda row: row.cell)


def read_worded_runs(db: Database, sweep: str) -> Iterator[WordedRun]:
    """The scored runs of the cells on the `paraphrase` axis."""
    return (WordedRun(cell, *rest) for cell, rest in split_cells(db.run(_WORDED, sweep=sweep)))


_WORDED = f"""
    SELECT {CELL_COLUMNS}, task_id, repeat, job_id, outcome = 'passed' FROM public.runs
    WHERE sweep = %(sweep)s AND axes ? 'paraphrase' AND outcome IN ('passed', 'failed')
    ORDER BY job_id
"""
_METRICS = f"""
    SELECT {CELL_COLUMNS}, task_class, scored, latency_p50_ms, latency_p95_ms, cost_usd,
           cost_per_success_usd, tool_failure_rate, tool_precision, tool_recall, efficiency,
           refusal_rate
    FROM public.metrics_by_task_class WHERE sweep = %(sweep)s AND scored > 0
"""
