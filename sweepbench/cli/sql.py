import sys
from typing import Annotated, Literal

import typer


def sql(
    query: Annotated[str, typer.Argument(help="One SQL query, or - to read it from stdin.")],
    format_name: Annotated[
        Literal["table", "csv", "json", "jsonl"],
        typer.Option("--format", help="How to print rows."),
    ] = "table",
) -> None:
    """Run a read-only query on the results, such as "SELECT * FROM pass_rates"."""
    from sweepbench.cli.connect import database
    from sweepbench.db.reading.query import read_only
    from sweepbench.render.formats import destination, write_result

    if query == "-":
        query = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    with database() as db, read_only(db, query) as result, destination(None) as out:
        write_result(result, format_name, out)
