"""Finds the runs whose outcome people's labels have changed."""

from sweepbench.analysis.numbers import counted
from sweepbench.db.connection import Database
from sweepbench.db.reading.marked_runs import count_overruled
from sweepbench.db.reading.sweeps import FoundSweep


def overruled_warning(db: Database, sweep: FoundSweep) -> str | None:
    """Labels do not carry over to a rerun, so they alone can open a gap between two sweeps."""
    passed, failed = count_overruled(db, sweep.id)
    if not passed + failed:
        return None
    return (
        f"People have overruled {counted(passed + failed, 'run')} of {sweep.name}: {passed:,} to "
        f"passed and {failed:,} to failed. A gap may come from those labels, and not the model."
    )
