from pathlib import Path
from typing import Annotated

import typer

from sweepbench.cli.options import Sweep


def report(
    sweep: Sweep,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write one offline page with charts, not tables."),
    ] = None,
) -> None:
    """Report a sweep's findings, pass rates, failures, latency and cost."""
    from sweepbench.cli.connect import database
    from sweepbench.render.html.page import write_html
    from sweepbench.render.reporting.overview import describe_sweep
    from sweepbench.render.terminal.printing import say
    from sweepbench.render.terminal.report import print_overview

    with database() as db:
        if html is None:
            print_overview(describe_sweep(db, sweep))
        else:
            write_html(db, sweep, html)
            say(f"Report: {html.absolute()}")
