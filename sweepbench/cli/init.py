from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Where to write. It is made if need be.")
    ] = Path(),
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Add an example agent: openai, openai-agents, pydantic-ai, anthropic, node or "
            "langgraph.",
        ),
    ] = None,
) -> None:
    """Write a small spec, domain and dataset that run at once. Overwrites nothing."""
    import shlex

    from sweepbench.integrations.starter import example_named, write_starter
    from sweepbench.render.terminal.printing import say

    example = None if agent is None else example_named(agent)
    for path in write_starter(folder, example):
        say(f"Wrote {path}")
    if example and example.packages:
        say(f"\nInstall what the agent needs:\n  pip install {shlex.join(example.packages)}")
    say("\nRun it on a simulated model, which needs no key:")
    say(f"  sweepbench run {shlex.quote(str(folder / 'spec.yaml'))}")
