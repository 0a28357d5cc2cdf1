from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Where to write. It is made if need be.")
    ] = Path(),
) -> None:
    """Write a small spec, domain and dataset that run at once. Overwrites nothing."""
    import shlex

    from sweepbench.importers.starter import write_starter
    from sweepbench.render.terminal.printing import say

    for path in write_starter(folder):
        say(f"Wrote {path}")
    say("\nRun it on a simulated model, which needs no key:")
    say(f"  sweepbench run {shlex.quote(str(folder / 'spec.yaml'))}")
