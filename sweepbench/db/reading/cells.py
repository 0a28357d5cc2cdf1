"""Reads cells from the first columns of a query's rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sweepbench.db.connection import Database
from sweepbench.spec.grid.cell import COLUMNS, Cell

# A query that selects these columns first can hand its rows to `split_cell`.
CELL_COLUMNS = ", ".join(COLUMNS)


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


def cell_ids(db: Database, sweep: str) -> dict[Cell, int]:
    """In the cells' own order. A cell with no job is left out."""
    rows = map(split_cell, db.run(_CELLS, sweep=sweep))
    return dict(sorted((cell, cell_id) for cell, (cell_id,) in rows))


_CELLS = f"""
    SELECT {CELL_COLUMNS}, cell_id FROM store.named_cells AS c
    WHERE sweep = %(sweep)s AND EXISTS (SELECT FROM store.jobs WHERE cell_id = c.cell_id)
"""
