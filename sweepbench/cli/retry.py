from sweepbench.cli.options import Sweep


def retry(sweep: Sweep) -> None:
    """Take up the jobs that ended `error` or `unjudged`. On the local stack, implies `up`."""
    from sweepbench.agents.provenance import resume_notices
    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.cli.connect import database
    from sweepbench.db import sweeps
    from sweepbench.db.connection import Transaction
    from sweepbench.db.queue.progress import read_progress
    from sweepbench.local.launch import continue_sweep
    from sweepbench.render.status import spent_budget
    from sweepbench.render.terminal.printing import say

    with database() as db:
        found = require_sweep(db, sweep)
        retried = 0

        def reopen(tx: Transaction) -> bool:
            nonlocal retried
            return bool(retried := sweeps.retry(tx, found.id))

        notes = continue_sweep(db, found.id, reopen)
        for notice in resume_notices(db, found.id) if retried else ():
            say(f"Warning: {notice}", stderr=True)
        if retried and found.state == "paused":
            waiting = "The sweep is paused, so they wait for `sweepbench resume`."
            notes.append(spent_budget(read_progress(db, found.id)) or waiting)
    say(" ".join([f"Retrying {retried:,} jobs of {sweep}.", *notes]))
