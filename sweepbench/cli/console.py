"""How commands print and ask. Only a command that prints waits for Rich to load."""

import sys

import typer

from sweepbench.errors import Exit


def say(text: str = "", *, stderr: bool = False) -> None:
    from sweepbench.render.terminal import printing

    printing.say(text, stderr=stderr)


def tell(text: str) -> None:
    """For what is not the command's result, and so stays out of a pipe."""
    say(text, stderr=True)


def print_json(value: object, indent: int | None = None) -> None:
    from sweepbench.render.formats import to_json

    print(to_json(value, indent=indent))


def confirm() -> None:
    """Ask before spending. A script cannot answer, so there the command starts, as `run` does."""
    has_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    if has_terminal and not typer.confirm("Run it?", err=True):
        raise typer.Exit(Exit.INTERRUPTED)
