from sweepbench.cli.options import Sweep


def pause(sweep: Sweep) -> None:
    """Stop a sweep before its next calls. Nothing that was paid for is lost."""
    import shlex

    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.cli.connect import database
    from sweepbench.db import improvements, sweeps
    from sweepbench.db.queue import rescorings
    from sweepbench.render.terminal.printing import say

    with database() as db:
        found = require_sweep(db, sweep)
        if improvements.pause(db, found.id):
            say(f"Paused {sweep}. To go on, run the same `sweepbench improve` again.")
            return
        if was_rescored := rescorings.pause(db, found.id):
            say(f"Stopped rescoring {sweep}. To go on, run the same `sweepbench rescore` again.")
        if sweeps.pause_if_active(db, found.id):
            say(f"Paused {sweep}. To go on: `sweepbench resume {shlex.quote(sweep)}`.")
        elif not was_rescored:
            say(f"{sweep} is {found.state}, so there is nothing to pause.")
