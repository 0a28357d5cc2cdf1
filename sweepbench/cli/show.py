from typing import Annotated

import typer


def show(
    job_id: Annotated[int, typer.Argument(help="As `report` and the view `runs` list it.")],
    full: Annotated[bool, typer.Option("--full", help="Do not shorten long texts.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print all of it as JSON.")] = False,
) -> None:
    """Show one job: its steps, expected against actual calls, and each verdict."""
    from sweepbench.analysis.trace import read_trace
    from sweepbench.cli.connect import database
    from sweepbench.render.terminal.trace import print_trace
    from sweepbench.render.trace import trace_json

    with database() as db:
        trace = read_trace(db, job_id)
    if as_json:
        print(trace_json(trace))
    else:
        print_trace(trace, full=full)
