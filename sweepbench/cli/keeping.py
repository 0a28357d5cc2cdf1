"""Commands that label, archive, restore and delete what is stored."""

import getpass
import sys
from pathlib import Path
from typing import Annotated

import typer

from sweepbench.cli.connect import database, stored_sweep
from sweepbench.cli.console import say, tell
from sweepbench.cli.options import Sweep
from sweepbench.errors import SweepbenchError


def label(
    job_id: Annotated[int, typer.Argument(help="From the view `runs`, a report or the viewer.")],
    passed: Annotated[bool, typer.Option("--pass", help="It did the job.")] = False,
    failed: Annotated[bool, typer.Option("--fail", help="It did not.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Remove your label.")] = False,
    criterion: Annotated[str, typer.Option(help="Label this criterion, not the whole run.")] = "",
    note: Annotated[str, typer.Option(help="Why.")] = "",
    by: Annotated[str | None, typer.Option(help="Who. Default: your login name.")] = None,
) -> None:
    """Give your own verdict on a run or a criterion. It counts in place of the machine's."""
    from sweepbench.analysis.lookup import require_job
    from sweepbench.analysis.trace import read_trace
    from sweepbench.db.outcomes.labels import ReviewLabel
    from sweepbench.render.trace import disputes
    from sweepbench.review import labels

    if passed + failed + clear != 1:
        raise SweepbenchError("Give exactly one of --pass, --fail and --clear.")
    with database() as db:
        job = require_job(db, job_id)
        author = (by or "").strip() or getpass.getuser()
        if clear:
            outcome = labels.clear(db, job.id, author, criterion)
        else:
            outcome = labels.give(db, job.id, ReviewLabel(passed, author, note, criterion))
        trace = read_trace(db, job.id)
    reason = f" ({outcome.reason})" if outcome.reason else ""
    say(f"Job {job.id} of {job.sweep} now counts as {outcome.name}{reason}.")
    for dispute in disputes(trace):
        say(dispute)


def archive(
    sweep: Sweep,
    out: Annotated[Path, typer.Option(help="The file to write.")],
    not_secret: Annotated[
        list[str] | None,
        typer.Option(metavar="PLACE", help="A place whose keys are made up. May be repeated."),
    ] = None,
) -> None:
    """Write a sweep to one file, to keep, to share, or to be a baseline on another machine."""
    from sweepbench.archive.writing import write_archive
    from sweepbench.render.warnings import incompleteness

    with stored_sweep(sweep) as (db, found):
        header = write_archive(db, found.id, out, not_secret or ())
        if warning := incompleteness(db, found):
            tell(f"Warning: {warning}")
    say(f"Wrote {sweep} to {out}: {header.rows['jobs']:,} jobs, {out.stat().st_size / 1e6:.1f} MB.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `archive` wrote.")],
    name: Annotated[str | None, typer.Option(help="Restore it under this name.")] = None,
) -> None:
    """Store an archived sweep in this database. An unfinished one is restored paused."""
    from sweepbench.archive.restoring import restore_archive

    with database() as db:
        say(f"Restored {restore_archive(db, file, name)} from {file}.")


def delete(
    sweep: Sweep, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Remove a sweep with its runs, replies and labels. This cannot be undone."""
    from sweepbench.archive.deleting import delete_sweep, require_deletable
    from sweepbench.db.queue.progress import read_progress

    with stored_sweep(sweep) as (db, found):
        db.atomically(lambda tx: require_deletable(tx, found.id, sweep))
        jobs = read_progress(db, found.id).jobs.total()
        if not yes:
            tell(f"This deletes {sweep} and its {jobs:,} jobs for good.")
            print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise SweepbenchError("Nothing was deleted. Add --yes to delete without asking.")
        delete_sweep(db, found.id, sweep)
    say(f"Deleted {sweep}: {jobs:,} jobs.")
