"""Every stored sweep, and the trend over one name and its `--fresh` reruns."""

import re
from dataclasses import dataclass

from sweepbench.analysis.comparing.compare import compare
from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.analysis.comparing.sides import Side
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.reading.rates import CellRate, read_rates
from sweepbench.db.reading.sweeps import SweepSummary, list_sweeps
from sweepbench.errors import SweepbenchError, nearest

# What `--fresh` adds to a name.
_TIMESTAMP = re.compile(r"-\d{8}-\d{6}-\d{3}$")


@dataclass(frozen=True)
class Rerun:
    summary: SweepSummary
    rates: list[CellRate]
    # Against the latest earlier rerun that has results, over all cells.
    change: Gap | None
    # What else differs between the two, and could explain that change.
    caveats: list[str]


def family_of(name: str) -> str:
    """The name without the timestamp that `--fresh` adds."""
    return _TIMESTAMP.sub("", name)


def read_history(db: Database, name: str) -> list[Rerun]:
    """The oldest first."""
    known = sweeps.all_names(db)
    if not (family := [other for other in known if family_of(other) == family_of(name)]):
        near = nearest(name, list(dict.fromkeys(map(family_of, known)))) if known else ""
        raise SweepbenchError(f"No sweep is named {name!r}, with or without a timestamp.{near}")
    history: list[Rerun] = []
    for summary in reversed(list_sweeps(db, family)):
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
