"""The trend over a sweep and its reruns: each is compared with the one before it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sweepbench.analysis.cells import grouped
from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.lookup import read_family
from sweepbench.db.connection import Database
from sweepbench.db.reading.rates import CellRate, read_rates
from sweepbench.db.reading.sweeps import SweepSummary
from sweepbench.errors import SweepbenchError
from sweepbench.render.comparing.comparison import compare
from sweepbench.render.numbers import counted, listed
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.significance import ALPHA

_NO_CHANGE = "no clear change"


@dataclass(frozen=True)
class CellChange:
    cell: Cell
    gap: Gap
    verdict: str


@dataclass(frozen=True)
class Rerun:
    summary: SweepSummary
    rates: list[CellRate]
    # Against the latest earlier rerun that has results, over all cells.
    change: Gap | None = None
    # What else differs between the two, and could explain that change.
    caveats: Sequence[str] = ()
    cells: Sequence[CellChange] = ()
    # It sums up the cells' verdicts, since a rise in one can hide a fall in another.
    verdict: str | None = None


def read_history(db: Database, name: str, *, with_sizes: bool = True) -> list[Rerun]:
    """The oldest first."""
    history: list[Rerun] = []
    for summary in read_family(db, name):
        earlier = [rerun.summary.sweep for rerun in reversed(history) if rerun.summary.scored]
        rerun = Rerun(summary, read_rates(db, summary.sweep, with_sizes=with_sizes))
        history.append(_compared(db, earlier[0], rerun) if earlier else rerun)
    return history


def _compared(db: Database, before: str, rerun: Rerun) -> Rerun:
    try:
        comparison = compare(db, Side(before), Side(rerun.summary.sweep))
    except SweepbenchError as nothing_shared:
        return replace(rerun, caveats=[nothing_shared.without_flags])
    rows = grouped((gap for gap in comparison.gaps if gap.tasks), lambda g: (g.cell_a, g.cell_b))
    # A cell's first row covers all its classes.
    cells = [CellChange(b, gaps[0], _verdict(*gaps)) for (_, b), gaps in rows.items() if b]
    return replace(
        rerun,
        change=comparison.gaps[0],
        caveats=[caveat.message for caveat in comparison.caveats if caveat.topic != "test"],
        cells=cells,
        verdict=_summed_up(comparison.gaps[0], cells) if cells else None,
    )


def _verdict(whole: Gap, *classes: Gap) -> str:
    """Also names the classes that clearly move when the whole does not, or against it."""
    own = _direction(whole)
    apart = [f"{way} in {g.task_class}" for g in classes if (way := _direction(g)) not in ("", own)]
    if not own and (whole.p_value or 1) <= ALPHA:  # Clear by itself, but not among so many rows.
        own = "perhaps worse" if (whole.difference or 0) < 0 else "perhaps better"
    return ", ".join(filter(None, [own, *apart])) or _NO_CHANGE


def _summed_up(total: Gap, cells: list[CellChange]) -> str:
    if len(cells) == 1:
        return cells[0].verdict
    verdicts = Counter(cell.verdict for cell in cells if cell.verdict != _NO_CHANGE)
    parts = [f"{way} overall"] if (way := _direction(total)) else []
    parts += [f"{verdict} in {counted(count, 'cell')}" for verdict, count in verdicts.items()]
    if parts:
        return listed(parts)
    changes = [(cell.gap.difference or 0) * 100 for cell in cells]
    return f"{_NO_CHANGE}; cells move by {min(changes):+z.0f} to {max(changes):+z.0f} points"


def _direction(gap: Gap) -> str:
    return "" if not gap.significant else "worse" if gap.is_regression else "better"
