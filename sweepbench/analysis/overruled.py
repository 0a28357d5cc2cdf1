"""Finds the runs whose outcome people's labels have changed."""

from sweepbench.analysis.lookup import FoundSweep
from sweepbench.analysis.numbers import counted
from sweepbench.db.connection import Database
from sweepbench.db.sweeps import OF_SWEEP

_COUNTS = f"""
    SELECT count(*) FILTER (WHERE state = 'passed'), count(*) FILTER (WHERE state = 'failed')
    FROM store.jobs
    WHERE {OF_SWEEP} AND id IN (SELECT job_id FROM store.labels) AND machine_state IS NOT NULL
"""


def overruled_warning(db: Database, sweep: FoundSweep) -> str | None:
    """Labels do not carry over to a rerun, so they alone can open a gap between two sweeps."""
    [(passed, failed)] = db.run(_COUNTS, sweep_id=sweep.id)
    if not passed + failed:
        return None
    return (
        f"People have overruled {counted(passed + failed, 'run')} of {sweep.name}: {passed:,} to "
        f"passed and {failed:,} to failed. A gap may come from those labels, and not the model."
    )
