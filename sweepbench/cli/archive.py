from pathlib import Path
from typing import Annotated

import typer

from sweepbench.cli.options import Sweep


def archive(
    sweep: Sweep,
    out: Annotated[Path, typer.Option(help="The file to write.")],
    not_secret: Annotated[
        list[str] | None,
        typer.Option(metavar="PLACE", help="A place whose keys are made up. May be repeated."),
    ] = None,
) -> None:
    """Write a sweep to one file, to keep, to share, or to be a baseline on another machine."""
    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.archive.writing import write_archive
    from sweepbench.cli.connect import database
    from sweepbench.render.terminal.printing import say
    from sweepbench.render.warnings import incompleteness

    with database() as db:
        found = require_sweep(db, sweep)
        header = write_archive(db, found.id, out, not_secret or ())
        if warning := incompleteness(db, found):
            say(f"Warning: {warning}", stderr=True)
    say(f"Wrote {sweep} to {out}: {header.rows['jobs']:,} jobs, {out.stat().st_size / 1e6:.1f} MB.")
