from pathlib import Path
from typing import Annotated

import typer

from sweepbench.cli.options import AsJson, Sweep


def report(
    sweep: Sweep,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write one offline page with charts, not tables."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say what to choose and why runs fail, with the pass rates, latency and cost."""
    from sweepbench.cli.connect import database
    from sweepbench.render.formats import to_json
    from sweepbench.render.html.page import write_html
    from sweepbench.render.reporting.overview import describe_sweep
    from sweepbench.render.reporting.record import as_record
    from sweepbench.render.terminal.printing import say
    from sweepbench.render.terminal.report import print_overview

    with database() as db:
        if html is not None:
            write_html(db, sweep, html)
            say(f"Report: {html.absolute()}", stderr=as_json)
        if as_json:
            print(to_json(as_record(describe_sweep(db, sweep)), indent=2))
        elif html is None:
            print_overview(describe_sweep(db, sweep))
