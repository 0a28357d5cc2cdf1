"""How cells are read from the views, and along which axes they are compared."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sweepbench.spec.grid.cell import AXES, COLUMNS, Axis, Cell, axis_named

# A report compares models and agents just as it compares the values of any other axis.
MODEL = Axis(name="model", spec_key="models", default="", heading="model", plural="models")
AGENT = Axis(
    name="agent", spec_key="agents", default="", heading="agent", plural="agents", phrase="{} agent"
)

# For SQL. A query that selects these columns first can hand its rows to `split_cell`.
CELL_COLUMNS = ", ".join(COLUMNS)


def compared_axes(cells: Iterable[Cell]) -> list[Axis]:
    """Everything that may differ between two of these cells with one dataset and domain count."""
    defined = sorted({name for cell in cells for name in cell.spec_axes})
    return [MODEL, AGENT, *map(axis_named, defined), *AXES]


def split_cell(row: Sequence[Any]) -> tuple[Cell, Sequence[Any]]:
    """The cell in a row's first columns, and the rest of the row."""
    return Cell.of(dict(zip(COLUMNS, row, strict=False))), row[len(COLUMNS) :]


def split_cells(rows: Iterable[Sequence[Any]]) -> Iterator[tuple[Cell, Sequence[Any]]]:
    """`split_cell` for many rows of few cells. Each cell is built once."""
    cells: dict[str, Cell] = {}
    for row in rows:
        if (key := repr(row[: len(COLUMNS)])) not in cells:
            cells[key], _ = split_cell(row)
        yield cells[key], row[len(COLUMNS) :]
