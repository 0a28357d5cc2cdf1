from typing import Annotated

import typer

from sweepbench.cli.options import AsJson


def history(
    name: Annotated[str, typer.Argument(help="A sweep's name, without the timestamp of --fresh.")],
    as_json: AsJson = False,
) -> None:
    """Show the trend over a sweep and its --fresh reruns."""
    from sweepbench.cli.connect import database
    from sweepbench.render.comparing.history import read_history
    from sweepbench.render.formats import to_json
    from sweepbench.render.terminal.history import print_history

    with database() as db:
        reruns = read_history(db, name)
    if as_json:
        print(to_json(reruns))
    else:
        print_history(reruns)
