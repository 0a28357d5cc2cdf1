from dataclasses import replace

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


def up(workers: Workers = None, concurrency: Concurrency = DEFAULT_CONCURRENCY) -> None:
    """Start Postgres, Redis, a scheduler, workers, the viewer and Flower in the background."""
    from sweepbench.local.project import pool_request
    from sweepbench.local.stack import local_stack

    if configured_servers():
        raise SweepbenchError(
            f"{DATABASE_URL} and {REDIS_URL} are set, so no command would use the local stack. "
            "Unset them, or run `sweepbench scheduler` and `sweepbench worker` on those servers."
        )
    pool = replace(pool_request(workers or DEFAULT_WORKERS, concurrency), standing=True)
    with local_stack(pool, keep=True) as stack:
        typer.echo(f"Postgres  {stack.servers.database_url}")
        typer.echo(f"Redis     {stack.servers.redis_url}")
        typer.echo(f"Viewer    {stack.viewer_url}")
        typer.echo(f"Flower    {stack.flower_url}")
        typer.echo(f"Logs      {stack.logs}")
        typer.echo(f"Pool      {pool.name}")
    typer.echo("The local stack runs until `sweepbench down`.", err=True)
