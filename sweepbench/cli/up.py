import os

import typer

from sweepbench.cli.options import Concurrency, Workers
from sweepbench.errors import SweepbenchError
from sweepbench.settings import (
    DATABASE_URL,
    DEFAULT_CONCURRENCY,
    DEFAULT_WORKERS,
    REDIS_URL,
    configured_servers,
)

_OLD_STACK = "none: an earlier release started this stack. Use `sweepbench view`."


def up(workers: Workers = None, concurrency: Concurrency = DEFAULT_CONCURRENCY) -> None:
    """Start Postgres, Redis, a scheduler, workers, the viewer and Flower in the background."""
    from sweepbench.local.stack import WorkerSettings, local_stack

    if configured_servers():
        raise SweepbenchError(
            f"{DATABASE_URL} and {REDIS_URL} are set, so no command would use the local stack. "
            "Unset them, or run `sweepbench scheduler` and `sweepbench worker` on those servers."
        )
    settings = WorkerSettings(
        workers or DEFAULT_WORKERS,
        concurrency,
        key_variables=tuple(name for name in os.environ if name.endswith("_API_KEY")),
    )
    with local_stack(worker_settings=settings, keep=True) as stack:
        typer.echo(f"Postgres  {stack.servers.database_url}")
        typer.echo(f"Redis     {stack.servers.redis_url}")
        typer.echo(f"Viewer    {stack.viewer_url or _OLD_STACK}")
        typer.echo(f"Flower    {stack.flower_url}")
        typer.echo(f"Logs      {stack.logs}")
    if (workers or concurrency != DEFAULT_CONCURRENCY) and not stack.started_workers:
        from sweepbench.local.launch import WORKERS_STAY

        typer.echo(WORKERS_STAY, err=True)
    typer.echo("The local stack runs until `sweepbench down`.", err=True)
