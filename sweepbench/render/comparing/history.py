"""The trend over a sweep and its reruns: each is compared with the one before it."""

from dataclasses import dataclass

from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.history import read_family
from sweepbench.db.connection import Database
from sweepbench.db.reading.rates import CellRate, read_rates
from sweepbench.db.reading.sweeps import SweepSummary
from sweepbench.errors import SweepbenchError
from sweepbench.render.comparing.comparison import compare


@dataclass(frozen=True)
class Rerun:
    summary: SweepSummary
    rates: list[CellRate]
    # Against the latest earlier rerun that has results, over all cells.
    change: Gap | None
    # What else differs between the two, and could explain that change.
    caveats: list[str]


def read_history(db: Database, name: str) -> list[Rerun]:
    """The oldest first."""
    history: list[Rerun] = []
    for summary in read_family(db, name):
        earlier = [rerun.summary.sweep for rerun in reversed(history) if rerun.summary.scored]
        change, caveats = _change(db, earlier, summary.sweep)
        history.append(Rerun(summary, read_rates(db, summary.sweep), change, caveats))
    return history


def _change(db: Database, earlier: list[str], sweep: str) -> tuple[Gap | None, list[str]]:
    if not earlier:
        return None, []
    try:
        comparison = compare(db, Side(earlier[0]), Side(sweep))
    except SweepbenchError as nothing_shared:
        return None, [str(nothing_shared)]
    return comparison.gaps[0], [caveat.message for caveat in comparison.caveats]
