"""The shortest names that tell a sweep's cells apart."""

from collections.abc import Container, Iterable

from sweepbench.analysis.cells import CONDITIONS, MODEL, compared_axes
from sweepbench.db.reading.rates import CellRate
from sweepbench.render.numbers import counted
from sweepbench.spec.grid.cell import Axis, Cell, Label


class Names:
    """Names cells by the axes that vary in a sweep, and always by the model."""

    def __init__(self, rates: list[CellRate]) -> None:
        cells = [rate.cell for rate in rates]
        self._controls = {rate.cell for rate in rates if rate.is_control}
        self.varying = [
            axis
            for axis in compared_axes(cells)
            if len({cell[axis.name] for cell in cells if self._applies(axis, cell)}) > 1
        ]
        self.axes = list(dict.fromkeys([MODEL, *self.varying]))
        self.datasets = sorted({cell.dataset for cell in cells})
        # Where every model is simulated, that is said once and not on each row.
        is_mixed = len({rate.simulated for rate in rates}) > 1
        self._marked = {rate.cell.model for rate in rates if is_mixed and rate.simulated}

    def model(self, name: str) -> str:
        return f"{name} (simulated)" if name in self._marked else name

    def value(self, axis: Axis, value: Label) -> str:
        return self.model(str(value)) if axis is MODEL else axis.describe(value)

    def along(self, cell: Cell, axes: Iterable[Axis]) -> str:
        """The cell's values on these axes, as in "small, react"."""
        return ", ".join(self.value(axis, cell[axis.name]) for axis in axes)

    def spelled(self, cell: Cell, axes: Iterable[Axis]) -> str:
        """Like `along`, for where no heading names the axes: "small, react agent"."""
        return ", ".join(axis.phrase.format(self.along(cell, [axis])) for axis in axes)

    def row(self, cell: Cell, without: Container[Axis] = ()) -> str:
        """The cell's name in a table that gives the dataset and the domain count elsewhere."""
        return self.along(cell, (axis for axis in self._axes_of(cell) if axis not in without))

    def subject(self, cell: Cell, without: Container[Axis] = ()) -> str:
        """The row's name as the subject of a sentence."""
        others = self.spelled(cell, (a for a in self._axes_of(cell)[1:] if a not in without))
        return self.model(cell.model) + (f" ({others})" if others else "")

    def set_up(self, cell: Cell) -> str:
        """Like `subject`, without the conditions that the set-up was put through."""
        others = self.spelled(cell, (a for a in self.axes[1:] if a.name not in CONDITIONS))
        return self.model(cell.model) + (f" ({others})" if others else "")

    def place(self, cell: Cell) -> str:
        """What `set_up` leaves out, as in "7 domains, middle position"."""
        if not cell.dataset:
            return "the largest count, over all datasets"
        conditions = self.spelled(cell, (a for a in self._axes_of(cell) if a.name in CONDITIONS))
        dataset = f" on {cell.dataset}" if len(self.datasets) > 1 else ""
        return counted(cell.domain_count, "domain") + dataset + (conditions and f", {conditions}")

    def whole(self, cell: Cell) -> str:
        dataset = f"{cell.dataset}, " if len(self.datasets) > 1 else ""
        return f"{dataset}{self.row(cell)}, {counted(cell.domain_count, 'domain')}"

    def _axes_of(self, cell: Cell) -> list[Axis]:
        return [axis for axis in self.axes if self._applies(axis, cell)]

    def _applies(self, axis: Axis, cell: Cell) -> bool:
        """A control has no distractors, so the axes that arrange them say nothing about it."""
        return not (axis.needs_distractors and cell in self._controls)
