from sweepbench.cli.options import Sweep


def resume(sweep: Sweep) -> None:
    """Go on with a sweep's paused models and cancelled jobs. On the local stack, implies `up`."""
    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.cli.connect import database
    from sweepbench.db import sweeps
    from sweepbench.db.queue.progress import read_progress
    from sweepbench.local.launch import keep_working_on
    from sweepbench.provenance import resume_notices
    from sweepbench.render.terminal.printing import say

    with database() as db:
        found = require_sweep(db, sweep)
        # `retry` takes a cancelled sweep to its finish, and leaves the cancelled jobs as they are.
        if found.state == "finished" and not read_progress(db, found.id).jobs["cancelled"]:
            say(f"{sweep} is finished, so there is nothing to resume.")
            return
        for notice in resume_notices(db, found.id):
            say(f"Warning: {notice}", stderr=True)
        # Update the workers first: they may still lack the key whose absence paused the sweep.
        note = keep_working_on(db, found.id)
        db.atomically(lambda tx: sweeps.resume(tx, found.id))
    say(f"Resumed {sweep}.{note}")
