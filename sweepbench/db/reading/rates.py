"""Each cell's pass rate."""

from dataclasses import dataclass

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, split_cell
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


def read_rates(db: Database, sweep: str) -> list[CellRate]:
    rows = db.run(
        f"""
        SELECT {CELL_COLUMNS}, '', simulated, is_control, tasks, scored, unscored,
               pass_rate, ci_low, ci_high, prompt_tokens, stopped_early, doing_nothing_rate
        FROM public.pass_rates WHERE sweep = %(sweep)s
        """,
        sweep=sweep,
    )
    rates = [CellRate(cell, *rest) for cell, rest in map(split_cell, rows)]
    return sorted(rates, key=lambda rate: rate.cell)
