"""Commands that print what is stored."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from sweepbench.cli.connect import database
from sweepbench.cli.console import print_json, say, tell
from sweepbench.cli.options import AsJson, Sweep


def list_(as_json: AsJson = False) -> None:
    """List every sweep, the newest first."""
    from sweepbench.db.reading.sweeps import list_sweeps
    from sweepbench.render.terminal.history import print_sweeps

    with database() as db:
        summaries = list_sweeps(db)
    if as_json:
        print_json(summaries)
    else:
        print_sweeps(summaries)


def history(
    name: Annotated[str, typer.Argument(help="A sweep's name, without the timestamp of --fresh.")],
    as_json: AsJson = False,
) -> None:
    """Show the trend over a sweep and its --fresh reruns."""
    from sweepbench.render.comparing.history import read_history
    from sweepbench.render.terminal.history import print_history

    with database() as db:
        reruns = read_history(db, name)
    if as_json:
        print_json(reruns)
    else:
        print_history(reruns)


def report(
    sweep: Sweep,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write one offline page with charts, not tables."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say what to choose and why runs fail, with the pass rates, latency and cost."""
    from sweepbench.render.html.page import write_html
    from sweepbench.render.reporting.overview import describe_sweep
    from sweepbench.render.reporting.record import as_record
    from sweepbench.render.terminal.report import print_overview

    with database() as db:
        if html is not None:
            write_html(db, sweep, html)
            say(f"Report: {html.absolute()}", stderr=as_json)
        if as_json:
            print_json(as_record(describe_sweep(db, sweep)), indent=2)
        elif html is None:
            print_overview(describe_sweep(db, sweep))


def show(
    job_id: Annotated[int, typer.Argument(help="As `report` and the view `runs` list it.")],
    full: Annotated[bool, typer.Option("--full", help="Do not shorten long texts.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print all of it as JSON.")] = False,
) -> None:
    """Show one job: its steps, expected against actual calls, and each verdict."""
    from sweepbench.analysis.trace import read_trace
    from sweepbench.render.terminal.trace import print_trace
    from sweepbench.render.trace import trace_json

    with database() as db:
        trace = read_trace(db, job_id)
    if as_json:
        print(trace_json(trace))
    else:
        print_trace(trace, full=full)


def sql(
    query: Annotated[str, typer.Argument(help="One SQL query, or - to read it from stdin.")],
    format_name: Annotated[
        Literal["table", "csv", "json", "jsonl"],
        typer.Option("--format", help="How to print rows."),
    ] = "table",
) -> None:
    """Run a read-only query on the results, such as "SELECT * FROM pass_rates"."""
    from sweepbench.db.reading.query import read_only
    from sweepbench.render.formats import destination, write_result

    if query == "-":
        query = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    with database() as db, read_only(db, query) as result, destination(None) as out:
        write_result(result, format_name, out)


_FORMAT_OF_SUFFIX = {".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl"}


def export(
    sweep: Sweep,
    view: Annotated[str, typer.Option(help="The view to export.")] = "runs",
    format_name: Annotated[
        Literal["csv", "jsonl", "json", "table"] | None,
        typer.Option("--format", help="By default it follows the suffix of --out, or is csv."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write this file, not standard output.")] = None,
) -> None:
    """Write a sweep's runs, or its rows of another view, as CSV or JSON."""
    from sweepbench.analysis.lookup import read_view
    from sweepbench.render.formats import destination, write_result

    chosen = format_name or _FORMAT_OF_SUFFIX.get(out.suffix.lower() if out else "", "csv")
    with database() as db, read_view(db, view, sweep) as result, destination(out) as file:
        rows = write_result(result, chosen, file)
    if out:
        tell(f"Wrote {rows:,} {'row' if rows == 1 else 'rows'} to {out}.")
