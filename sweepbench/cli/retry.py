from sweepbench.cli.options import Sweep


def retry(sweep: Sweep) -> None:
    """Take up the jobs that ended `error` or `unjudged`. On the local stack, implies `up`."""
    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.cli.connect import database
    from sweepbench.db import sweeps
    from sweepbench.local.launch import keep_working_on
    from sweepbench.provenance import resume_notices
    from sweepbench.render.terminal.printing import say

    with database() as db:
        found = require_sweep(db, sweep)
        retried = db.atomically(lambda tx: sweeps.retry(tx, found.id))
        for notice in resume_notices(db, found.id) if retried else ():
            say(f"Warning: {notice}", stderr=True)
        note = keep_working_on(db, found.id) if retried else ""
    if retried and found.state == "paused":
        note += " The sweep is paused, so they wait for `sweepbench resume`."
    say(f"Retrying {retried:,} jobs of {sweep}.{note}")
