"""Derived sweeps, such as ablations, and the sweeps that they were derived from.

The link holds the parent's name and time of creation, and not its id. So it outlasts archiving
and restoring both, and a sweep that is deleted and run anew does not inherit it.
"""

import json

from sweepbench.db.connection import Database, Rows, Transaction
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.record import fingerprint
from sweepbench.spec.study import Parent

_LINKS = """
    store.sweeps child JOIN store.sweeps parent
    ON (parent.name, parent.created_at) = (child.parent, child.parent_created_at)
"""


def link(tx: Transaction, sweep_id: int, parent: Parent) -> None:
    tx.run(
        """
        UPDATE store.sweeps SET parent = %(name)s, parent_cell = %(cell)s,
            parent_created_at = (SELECT created_at FROM store.sweeps WHERE name = %(name)s)
        WHERE id = %(sweep_id)s
        """,
        sweep_id=sweep_id,
        name=parent.name,
        cell=json.dumps(parent.cell.columns) if parent.cell else None,
    )


def parent_name(db: Database, sweep_id: int) -> str | None:
    """It is known even if the parent is no longer stored."""
    [(name,)] = db.run("SELECT parent FROM store.sweeps WHERE id = %(id)s", id=sweep_id)
    return str(name) if name else None


def parent_id(db: Database | Transaction, sweep_id: int) -> int | None:
    rows = db.run(f"SELECT parent.id FROM {_LINKS} WHERE child.id = %(id)s", id=sweep_id)
    return int(rows[0].id) if rows else None


def derived_from_cells(db: Database, sweep_id: int) -> dict[Cell, int]:
    """The id of the first sweep that was derived from each of this one's cells."""
    rows = db.run(
        f"""
        SELECT child.id, child.parent_cell FROM {_LINKS}
        WHERE parent.id = %(id)s AND child.parent_cell IS NOT NULL ORDER BY child.id DESC
        """,
        id=sweep_id,
    )
    return {Cell.of(row.parent_cell): row.id for row in rows}


def links_without_a_cell(tx: Transaction) -> Rows:
    """The id and name of each such sweep, and of the sweep that has its parent's name."""
    return tx.run(
        """
        SELECT child.id, child.name, parent.id, parent.name
        FROM store.sweeps child JOIN store.sweeps parent ON parent.name = child.parent
        WHERE child.parent_cell IS NULL
        """
    )


def name_for(db: Database | Transaction, parent: str, kind: str, cell: Cell) -> str:
    """Two commands that derive the same sweep at once choose one name, and so pay once."""
    [(created,)] = db.run(
        "SELECT extract(epoch FROM created_at) FROM store.sweeps WHERE name = %(name)s", name=parent
    )
    key = [cell.dataset, cell.model, cell.agent, cell.domain_count, cell.axes_key, str(created)]
    return f"{parent}-{kind}-{fingerprint(key)[:6]}"
