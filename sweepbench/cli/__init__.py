"""The command line. Each command is the function of its name in the file of its name.

They import what is heavy only when they run, so that `--help` answers at once.
"""

import atexit
import gc
import sys
from importlib import import_module
from pathlib import Path

import typer

from sweepbench.errors import Exit, InputError, SweepbenchError
from sweepbench.settings import load_env_file

# At Python's default of 700, a worker's garbage collector keeps scanning objects that are still in
# use: imported modules, and runs under way.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000
_COMMANDS = {
    "Start": ("demo", "init", "import_", "audit"),
    "Run sweeps": ("plan", "run", "submit", "status", "pause", "resume", "cancel", "retry"),
    "Read results": (
        "view",
        "report",
        "show",
        "compare",
        "check",
        "explain",
        "improve",
        "rescore",
        "sql",
        "export",
    ),
    "Keep sweeps": ("list_", "history", "label", "archive", "restore", "delete"),
    "Services": ("up", "down", "scheduler", "worker", "flower", "migrate"),
}


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="sweepbench",
        help="Distributed experiment sweeps for tool-using LLM agents.",
        no_args_is_help=True,
        add_completion=False,
        # Locals in a traceback could hold a key.
        pretty_exceptions_enable=False,
    )
    for panel, names in _COMMANDS.items():
        for name in names:
            command = getattr(import_module(f"{__name__}.{name}"), name)
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name.rstrip("_"), rich_help_panel=panel)
            else:
                app.command(name.rstrip("_"), rich_help_panel=panel)(command)
    return app


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # Collecting the imported modules on the way out would be a quarter of `status`'s time.
    atexit.register(gc.freeze)
    try:
        load_env_file(Path.cwd())
        build_app()(prog_name="sweepbench")
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)
    except Exception as error:
        if (message := _explain(error)) is None:
            raise
        from sweepbench.credentials.keys import redact
        from sweepbench.render.terminal.printing import say

        say(redact(message), stderr=True)
        sys.exit(Exit.BAD_INPUT)


def _explain(error: Exception) -> str | None:
    """None for a fault of our own, which deserves its traceback."""
    if isinstance(error, InputError) and len(error.problems) > 1:
        return f"{len(error.problems)} mistakes:\n{error}"
    if isinstance(error, SweepbenchError):
        return f"Error: {error}"
    from sqlalchemy.exc import DBAPIError

    from sweepbench.db.connection import advice_on

    advice = advice_on(error) if isinstance(error, DBAPIError) else None
    return advice and f"Error: {advice}"
