"""Which datasets a stored sweep uses."""

from sweepbench.db.connection import Database


def names_in(db: Database, sweep: str) -> set[str]:
    """Empty if no sweep has that name."""
    rows = db.run_with_retry(
        """
        SELECT DISTINCT c.dataset
        FROM store.cells c JOIN store.sweeps s ON s.id = c.sweep_id WHERE s.name = %(sweep)s
        """,
        sweep=sweep,
    )
    return {row.dataset for row in rows}
