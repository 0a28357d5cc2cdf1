from sweepbench.cli.options import Sweep


def cancel(sweep: Sweep) -> None:
    """End a sweep's unfinished jobs as `cancelled`. Its results stay."""
    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.cli.connect import database
    from sweepbench.db import improvements, sweeps
    from sweepbench.db.queue import rescorings
    from sweepbench.render.terminal.printing import say

    with database() as db:
        sweep_id = require_sweep(db, sweep).id
        if improvements.pause(db, sweep_id):
            say(f"Stopped improving {sweep}.")
        elif rescorings.pause(db, sweep_id):
            say(f"Stopped rescoring {sweep}.")
        cancelled = db.atomically(lambda tx: sweeps.cancel(tx, sweep_id))
    say(f"Cancelled {cancelled:,} jobs of {sweep}.")
