"""Reads what a sweep's goal has found, and how early it stopped."""

from typing import Any, Literal

from sweepbench.db.connection import Database
from sweepbench.spec.grid.cell import Cell


def read_goal_view(
    db: Database, view: Literal["standings", "breaking_points"], sweep: str
) -> list[tuple[Cell, Any]]:
    """Each row with its cell. A breaking point is of a whole curve, and has no domain count."""
    rows = db.run(f"SELECT * FROM public.{view} WHERE sweep = %(sweep)s", sweep=sweep)
    with_cells = [(Cell.of({"domain_count": -1} | row._asdict()), row) for row in rows]
    return sorted(with_cells, key=lambda pair: pair[0])


def count_looks(db: Database, sweep_id: int) -> int:
    """At how many points the sweep's goal could have stopped a cell; 1 without a goal."""
    [(looks,)] = db.run(
        """
        SELECT max((SELECT max(look) FROM store.jobs WHERE cell_id = c.id))
        FROM store.cells c WHERE c.sweep_id = %(sweep_id)s AND c.search IS NOT NULL
        """,
        sweep_id=sweep_id,
    )
    return int(looks or 1)


def count_stopped_cells(db: Database, sweep: str) -> int:
    [(cells,)] = db.run(
        """
        SELECT count(*) FROM store.named_cells c WHERE c.sweep = %(sweep)s AND EXISTS (
            SELECT FROM store.jobs
            WHERE cell_id = c.cell_id AND state = 'skipped' AND reason = 'goal'
        )
        """,
        sweep=sweep,
    )
    return int(cells)
