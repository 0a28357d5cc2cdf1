from pathlib import Path
from typing import Annotated

import typer


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `archive` wrote.")],
    name: Annotated[str | None, typer.Option(help="Restore it under this name.")] = None,
) -> None:
    """Store an archived sweep in this database. An unfinished one is restored paused."""
    from sweepbench.archive.restoring import restore_archive
    from sweepbench.cli.connect import database
    from sweepbench.render.terminal.printing import say

    with database() as db:
        say(f"Restored {restore_archive(db, file, name)} from {file}.")
