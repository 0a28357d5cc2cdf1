import sys
from typing import Annotated

import typer

from sweepbench.cli.options import Sweep
from sweepbench.errors import SweepbenchError


def delete(
    sweep: Sweep, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Remove a sweep with its runs, replies and labels. This cannot be undone."""
    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.archive.deleting import delete_sweep, require_deletable
    from sweepbench.cli.connect import database
    from sweepbench.db.queue.progress import read_progress
    from sweepbench.render.terminal.printing import say

    with database() as db:
        found = require_sweep(db, sweep)
        db.atomically(lambda tx: require_deletable(tx, found.id, sweep))
        jobs = read_progress(db, found.id).jobs.total()
        if not yes:
            say(f"This deletes {sweep} and its {jobs:,} jobs for good.", stderr=True)
            print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise SweepbenchError("Nothing was deleted. Add --yes to delete without asking.")
        delete_sweep(db, found.id, sweep)
    say(f"Deleted {sweep}: {jobs:,} jobs.")
