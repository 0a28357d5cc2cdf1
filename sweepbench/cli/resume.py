from typing import Annotated

import typer

from sweepbench.cli.options import Sweep
from sweepbench.errors import SweepbenchError
from sweepbench.settings import check_pool_name


def resume(
    sweep: Sweep,
    pool: Annotated[
        str | None, typer.Option(help="Move it to this pool of a shared fleet.")
    ] = None,
) -> None:
    """Go on with a sweep's paused models and cancelled jobs. On the local stack, implies `up`."""
    from sweepbench.agents.provenance import resume_notices
    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.cli.connect import database
    from sweepbench.db import searches, sweeps
    from sweepbench.db.queue.progress import read_progress
    from sweepbench.local.launch import continue_sweep
    from sweepbench.render.status import spent_budget
    from sweepbench.render.terminal.printing import say

    check_pool_name(pool)
    with database() as db:
        found = require_sweep(db, sweep)
        progress = read_progress(db, found.id)
        if spent := spent_budget(progress):
            raise SweepbenchError(spent)
        # `retry` takes a cancelled sweep to its finish, and leaves the cancelled jobs as they are.
        if found.state == "finished" and not (
            progress.jobs["cancelled"] or searches.is_undecided(db, found.id)
        ):
            say(f"{sweep} is finished, so there is nothing to resume.")
            return
        for notice in resume_notices(db, found.id):
            say(f"Warning: {notice}", stderr=True)
        notes = continue_sweep(db, found.id, lambda tx: sweeps.resume(tx, found.id), pool)
    say(" ".join([f"Resumed {sweep}.", *notes]))
