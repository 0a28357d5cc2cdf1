"""The shortest names that tell a sweep's cells apart."""

from collections.abc import Container, Iterable

from sweepbench.analysis.cells import AXES, Cell
from sweepbench.analysis.numbers import counted
from sweepbench.analysis.rates import CellRate

_PARTS = {"both": "both parts"}


class Names:
    """Names cells by the axes that vary in a sweep, and always by the model."""

    def __init__(self, rates: list[CellRate]) -> None:
        cells = [rate.cell for rate in rates]
        self.varying = [axis for axis in AXES if len({getattr(c, axis) for c in cells}) > 1]
        self.axes = list(dict.fromkeys(["model", *self.varying]))
        self.datasets = sorted({cell.dataset for cell in cells})
        self._controls = {rate.cell for rate in rates if rate.is_control}
        # Where every model is simulated, that is said once and not on each row.
        is_mixed = len({rate.simulated for rate in rates}) > 1
        self._marked = {rate.cell.model for rate in rates if is_mixed and rate.simulated}

    def value(self, axis: str, value: str) -> str:
        if axis == "model" and value in self._marked:
            return f"{value} (simulated)"
        return _PARTS.get(value, f"{value} only") if axis == "distractor_parts" else value

    def along(self, cell: Cell, axes: Iterable[str]) -> str:
        return ", ".join(self.value(axis, getattr(cell, axis)) for axis in axes)

    def spelled(self, cell: Cell, axes: Iterable[str]) -> str:
        """For where no header says which axis a value belongs to."""
        return ", ".join(
            self.along(cell, [axis]) + (f" {axis}" if axis in ("agent", "position") else "")
            for axis in axes
        )

    def row(self, cell: Cell, without: Container[str] = ()) -> str:
        """All but the dataset and the domain count. A control has no position or parts."""
        return self.along(cell, (axis for axis in self._axes_of(cell) if axis not in without))

    def subject(self, cell: Cell) -> str:
        """The row's name as the subject of a sentence."""
        others = self.spelled(cell, self._axes_of(cell)[1:])
        return self.value("model", cell.model) + (f" ({others})" if others else "")

    def whole(self, cell: Cell) -> str:
        dataset = f"{cell.dataset}, " if len(self.datasets) > 1 else ""
        return f"{dataset}{self.row(cell)}, {counted(cell.domain_count, 'domain')}"

    def _axes_of(self, cell: Cell) -> list[str]:
        return [axis for axis in self.axes if axis in AXES[:2] or cell not in self._controls]
