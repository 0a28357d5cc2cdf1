from pathlib import Path
from typing import Annotated, Literal

import typer

from sweepbench.cli.options import Sweep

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
    from sweepbench.cli.connect import database
    from sweepbench.render.formats import destination, write_result
    from sweepbench.render.terminal.printing import say

    chosen = format_name or _FORMAT_OF_SUFFIX.get(out.suffix.lower() if out else "", "csv")
    with database() as db, read_view(db, view, sweep) as result, destination(out) as file:
        rows = write_result(result, chosen, file)
    if out:
        say(f"Wrote {rows:,} {'row' if rows == 1 else 'rows'} to {out}.", stderr=True)
