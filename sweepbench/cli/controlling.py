"""Commands that stop a stored sweep, or give it work again."""

import shlex
from typing import Annotated

import typer

from sweepbench.cli.connect import stored_sweep
from sweepbench.cli.console import say, tell
from sweepbench.cli.options import Sweep
from sweepbench.errors import SweepbenchError
from sweepbench.settings import check_pool_name


def pause(sweep: Sweep) -> None:
    """Stop a sweep before its next calls. Nothing that was paid for is lost."""
    from sweepbench.db import improvements, sweeps
    from sweepbench.db.queue import rescorings

    with stored_sweep(sweep) as (db, found):
        if improvements.pause(db, found.id):
            say(f"Paused {sweep}. To go on, run the same `sweepbench improve` again.")
            return
        if was_rescored := rescorings.pause(db, found.id):
            say(f"Stopped rescoring {sweep}. To go on, run the same `sweepbench rescore` again.")
        if sweeps.pause_if_active(db, found.id):
            say(f"Paused {sweep}. To go on: `sweepbench resume {shlex.quote(sweep)}`.")
        elif not was_rescored:
            say(f"{sweep} is {found.state}, so there is nothing to pause.")


def resume(
    sweep: Sweep,
    pool: Annotated[
        str | None, typer.Option(help="Move it to this pool of a shared fleet.")
    ] = None,
) -> None:
    """Go on with a sweep's paused models and cancelled jobs. On the local stack, implies `up`."""
    from sweepbench.agents.provenance import resume_notices
    from sweepbench.db import searches, sweeps
    from sweepbench.db.queue.progress import read_progress
    from sweepbench.local.launch import continue_sweep
    from sweepbench.render.status import spent_budget

    check_pool_name(pool)
    with stored_sweep(sweep) as (db, found):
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
            tell(f"Warning: {notice}")
        notes = continue_sweep(db, found.id, lambda tx: sweeps.resume(tx, found.id), pool)
    say(" ".join([f"Resumed {sweep}.", *notes]))


def cancel(sweep: Sweep) -> None:
    """End a sweep's unfinished jobs as `cancelled`. Its results stay."""
    from sweepbench.db import improvements, sweeps
    from sweepbench.db.queue import rescorings

    with stored_sweep(sweep) as (db, found):
        if improvements.pause(db, found.id):
            say(f"Stopped improving {sweep}.")
        elif rescorings.pause(db, found.id):
            say(f"Stopped rescoring {sweep}.")
        cancelled = db.atomically(lambda tx: sweeps.cancel(tx, found.id))
    say(f"Cancelled {cancelled:,} jobs of {sweep}.")


def retry(sweep: Sweep) -> None:
    """Take up the jobs that ended `error` or `unjudged`. On the local stack, implies `up`."""
    from sweepbench.agents.provenance import resume_notices
    from sweepbench.db import sweeps
    from sweepbench.db.connection import Transaction
    from sweepbench.db.queue.progress import read_progress
    from sweepbench.local.launch import continue_sweep
    from sweepbench.render.status import spent_budget

    with stored_sweep(sweep) as (db, found):
        retried = 0

        def reopen(tx: Transaction) -> bool:
            nonlocal retried
            return bool(retried := sweeps.retry(tx, found.id))

        notes = continue_sweep(db, found.id, reopen)
        for notice in resume_notices(db, found.id) if retried else ():
            tell(f"Warning: {notice}")
        if retried and found.state == "paused":
            waiting = "The sweep is paused, so they wait for `sweepbench resume`."
            notes.append(spent_budget(read_progress(db, found.id)) or waiting)
    say(" ".join([f"Retrying {retried:,} jobs of {sweep}.", *notes]))
