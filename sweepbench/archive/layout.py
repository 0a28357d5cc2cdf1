"""The archive's format: a zip file with a header, and one JSON Lines file for each table.

Which rows belong to a sweep follows from the tables' columns, so a new table is covered.
"""

from sqlalchemy import Table

from sweepbench.db import tables
from sweepbench.spec.record import Record

# An archive holds the tables as they are now. A migration that renames or reshapes a column must
# raise this, and teach `restoring` to read the earlier rows. A new column needs neither.
FORMAT = 2
HEADER_FILE = "sweepbench.json"
_CELLS = "SELECT id FROM store.cells WHERE sweep_id = %(sweep_id)s"
# A table's rows belong to a sweep through the first of these columns that it has.
_OWNED_THROUGH = {
    "sweep_id": "sweep_id = %(sweep_id)s",
    "model_id": "model_id IN (SELECT id FROM store.models WHERE sweep_id = %(sweep_id)s)",
    "cell_id": f"cell_id IN ({_CELLS})",
    "job_id": f"job_id IN (SELECT id FROM store.jobs WHERE cell_id IN ({_CELLS}))",
}


class Header(Record):
    format: int
    sweep: str
    written_by: str
    # By table, so that a file that has lost rows is noticed.
    rows: dict[str, int]


def archived_tables() -> dict[Table, str]:
    """`reuse` points into another sweep, and `rescorings` holds only work that is to be done."""
    left_out = (tables.reuse, tables.rescorings)
    return {table: of_sweep for table, of_sweep in owned_tables().items() if table not in left_out}


def file_of(table: Table) -> str:
    return f"{table.name}.jsonl"


def owned_tables() -> dict[Table, str]:
    """Each with the SQL condition for one sweep's rows. A table follows those that it refers to."""
    owned = {tables.sweeps: "id = %(sweep_id)s"}
    for table in tables.metadata.sorted_tables:
        if column := next((name for name in _OWNED_THROUGH if name in table.c), None):
            owned[table] = _OWNED_THROUGH[column]
    return owned


def snapshots_of(manifest: str) -> str:
    """SQL for the hashes that a sweep's manifest names."""
    return f"jsonb_path_query({manifest}, '$.*.* ? (@.type() == \"string\")') #>> '{{}}'"
