"""Reads cells from the columns of a query's rows."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

from sweepbench.db.connection import Database, Rows
from sweepbench.spec.grid.cell import COLUMNS, Cell

# A query that selects these columns first can hand its rows to `split_cells`.
CELL_COLUMNS = ", ".join(COLUMNS)


class RowOfCell(SimpleNamespace):
    """A row's columns, and the cell that they name."""

    cell: Cell


def with_cells(rows: Rows) -> list[RowOfCell]:
    # A breaking point is of a whole curve, and has no domain count.
    named = (row._asdict() for row in rows)
    return [RowOfCell(cell=Cell.of({"domain_count": -1} | row), **row) for row in named]


def read_by_cell(db: Database, view: str, sweep: str) -> list[RowOfCell]:
    """A sweep's rows of one of the public views, in the order of their cells."""
    rows = db.run(f"SELECT * FROM public.{view} WHERE sweep = %(sweep)s", sweep=sweep)
    return sorted(with_cells(rows), key=attrgetter("cell"))


def split_cells(rows: Iterable[Sequence[Any]]) -> Iterator[tuple[Cell, Sequence[Any]]]:
    """The cell in each row's first columns, and the rest of the row. Each cell is built once."""
    cells: dict[str, Cell] = {}
    for row in rows:
        if (key := repr(row[: len(COLUMNS)])) not in cells:
            cells[key] = Cell.of(dict(zip(COLUMNS, row, strict=False)))
        yield cells[key], row[len(COLUMNS) :]


def cell_ids(db: Database, sweep: str) -> dict[Cell, int]:
    """In the cells' own order. A cell with no job is left out."""
    rows = db.run(
        f"""
        SELECT {CELL_COLUMNS}, cell_id FROM store.named_cells AS c
        WHERE sweep = %(sweep)s AND EXISTS (SELECT FROM store.jobs WHERE cell_id = c.cell_id)
        """,
        sweep=sweep,
    )
    return dict(sorted((cell, cell_id) for cell, (cell_id,) in split_cells(rows)))
