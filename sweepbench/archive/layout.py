"""The archive's format: a zip file with a header, and one JSON Lines file for each table."""

from sqlalchemy import Table

from sweepbench.archive.ownership import owned_tables
from sweepbench.db import tables
from sweepbench.spec.record import Record

# An archive holds the tables as they are now. A migration that renames or reshapes a column must
# raise this, and teach `restoring` to read the earlier rows. A new column needs neither.
FORMAT = 2
HEADER_FILE = "sweepbench.json"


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
