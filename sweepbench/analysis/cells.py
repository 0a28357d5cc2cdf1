"""The axes along which cells are compared."""

from collections.abc import Iterable

from sweepbench.spec.grid.cell import AXES, Axis, Cell, axis_named

# A report compares models and agents just as it compares the values of any other axis.
MODEL = Axis(name="model", spec_key="models", default="", heading="model", plural="models")
AGENT = Axis(
    name="agent", spec_key="agents", default="", heading="agent", plural="agents", phrase="{} agent"
)


def compared_axes(cells: Iterable[Cell]) -> list[Axis]:
    """Everything that may differ between two of these cells with one dataset and domain count."""
    defined = sorted({name for cell in cells for name in cell.spec_axes})
    return [MODEL, AGENT, *map(axis_named, defined), *AXES]
