import getpass
from typing import Annotated

import typer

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
    from sweepbench.cli.connect import database
    from sweepbench.db.outcomes.labels import ReviewLabel
    from sweepbench.render.terminal.printing import say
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
