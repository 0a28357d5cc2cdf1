"""What the API returns: a sweep's state, and its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from sweepbench.analysis.lookup import read_view
from sweepbench.api.calling import session
from sweepbench.db.reading.scores import MeanScore
from sweepbench.errors import SweepbenchError
from sweepbench.local.connect import connect
from sweepbench.render.status import counts
from sweepbench.system import extras

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Sweep:
    """A sweep as it stood at one moment. `rows` and `frame` read what is stored now."""

    name: str
    state: str
    complete: bool
    simulated: bool
    # The number of jobs with each outcome, zeros included.
    outcomes: Mapping[str, int]
    # Why anything waits or is left out, and what to do about it.
    notes: tuple[str, ...]

    def rows(self, view: str = "pass_rates") -> list[dict[str, Any]]:
        """This sweep's rows of a view, such as `runs`."""
        columns, rows = self._read(view)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def frame(self, view: str = "pass_rates") -> "pandas.DataFrame":
        """The same rows as a data frame. Needs pandas."""
        extras.PANDAS.require()
        import pandas

        columns, rows = self._read(view)
        return pandas.DataFrame(rows, columns=columns)

    def _read(self, view: str) -> tuple[list[str], list[list[Any]]]:
        with session(), connect() as connected, read_view(connected.db, view, self.name) as found:
            # Decimals do not mix with floats, and pandas would keep them as objects.
            rows = [[float(v) if isinstance(v, Decimal) else v for v in row] for row in found.rows]
            return found.columns, rows


@dataclass(frozen=True)
class Report:
    """What a sweep shows, in the sentences of `sweepbench report`."""

    sweep: str
    simulated: bool
    # The sentences that open the report.
    headline: str
    # By dataset.
    findings: Mapping[str, tuple[str, ...]]
    warnings: tuple[str, ...]
    # Each score's mean in each cell.
    scores: tuple[MeanScore, ...] = ()
    # As in `report --json`.
    choice: Mapping[str, Any] | None = None
    cells: tuple[Mapping[str, Any], ...] = ()


class IncompleteSweep(SweepbenchError):
    """The sweep stopped with jobs unfinished or unscored, so its rates are not final."""

    def __init__(self, sweep: Sweep) -> None:
        super().__init__(sweep)
        self.sweep = sweep

    def __str__(self) -> str:
        heading = f"{self.sweep.name} is incomplete: {counts(self.sweep.outcomes)}."
        return "\n".join([heading, *self.sweep.notes])
