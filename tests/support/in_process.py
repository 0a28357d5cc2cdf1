"""Runs a command's function in this process, which is far quicker than starting the program."""

import typer
from typer.testing import CliRunner


def invoke(command, servers, *args, input=None):
    """Returns typer's result. A SweepbenchError, which the program turns into exit 2, is raised."""
    app = typer.Typer()
    app.command()(command)
    arguments = [str(argument) for argument in args]
    return CliRunner().invoke(
        app, arguments, input=input, env=servers.environment(), catch_exceptions=False
    )
