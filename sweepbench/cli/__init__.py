"""The command line. Each command is the function of its name.

Commands import what is heavy only when they run, so that `--help` answers at once.
"""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import typer

from sweepbench.cli.console import tell
from sweepbench.errors import Exit, InputError, SweepbenchError
from sweepbench.settings import load_env_file

# At Python's default of 700, a worker's garbage collector keeps scanning objects that are still in
# use: imported modules, and runs under way.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000
# By the panel of `--help`, each as its module and its function.
_COMMANDS = {
    "Start": "starting.demo starting.init importing.import_ starting.audit",
    "Run sweeps": "running.plan running.run running.submit running.status controlling.pause "
    "controlling.resume controlling.cancel controlling.retry",
    "Read results": "services.view reading.report reading.show comparing.compare comparing.check "
    "explain.explain improve.improve rescore.rescore reading.sql reading.export",
    "Keep sweeps": "reading.list_ reading.history keeping.label keeping.archive keeping.restore "
    "keeping.delete",
    "Services": "services.up services.down services.scheduler services.worker services.flower "
    "services.migrate",
}


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """If the arguments name a command, only that one is built, which starts it sooner."""
    app = typer.Typer(
        name="sweepbench",
        help="Distributed experiment sweeps for tool-using LLM agents.",
        no_args_is_help=True,
        add_completion=False,
        # Locals in a traceback could hold a key.
        pretty_exceptions_enable=False,
    )
    # Without a callback, Typer would take an only command for the whole program.
    app.callback()(lambda: None)
    commands = {
        path.partition(".")[2].rstrip("_"): (panel, *path.split("."))
        for panel, paths in _COMMANDS.items()
        for path in paths.split()
    }
    for name in commands.keys() & arguments[:1] or commands:
        panel, module, function = commands[name]
        command = getattr(import_module(f"{__name__}.{module}"), function)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(command)
    return app


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # Collecting the imported modules on the way out would be a quarter of `status`'s time.
    atexit.register(gc.freeze)
    try:
        load_env_file(Path.cwd())
        _run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)
    except Exception as error:
        if (message := _message_for(error)) is None:
            raise
        from sweepbench.credentials.keys import redact

        tell(redact(message))
        sys.exit(Exit.BAD_INPUT)


def _run(arguments: list[str]) -> None:
    names = [word for word in arguments[1:] if word != "--json"]
    if arguments[:1] == ["status"] and len(names) < 2 and not "".join(names).startswith("-"):
        # People poll it. Typer would load pydantic to read this one word, in a fifth of its time.
        from sweepbench.cli.running import status

        gc.disable()  # It is over too soon to have garbage worth the search.
        status(next(iter(names), None), as_json="--json" in arguments)
    else:
        build_app(arguments)(prog_name="sweepbench")


def _message_for(error: Exception) -> str | None:
    """None for a fault of our own, which deserves its traceback."""
    if isinstance(error, InputError) and len(error.problems) > 1:
        return f"{len(error.problems)} mistakes:\n{error}"
    if isinstance(error, SweepbenchError):
        return f"Error: {error}"
    from sqlalchemy.exc import DBAPIError

    from sweepbench.db.connection import advice_on

    advice = advice_on(error) if isinstance(error, DBAPIError) else None
    return advice and f"Error: {advice}"
