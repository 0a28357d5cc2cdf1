import os
from typing import Annotated

import typer


def up(
    workers: Annotated[
        int | None,
        typer.Option(min=1, help="Worker processes.", show_default="one for each core, up to 4"),
    ] = None,
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="Jobs at once in each worker.", show_default="32")
    ] = None,
) -> None:
    """Start Postgres, Redis, a scheduler, workers and Flower in the background."""
    from sweepbench.errors import SweepbenchError
    from sweepbench.local.stack import Services, local_stack
    from sweepbench.settings import DATABASE_URL, REDIS_URL, configured_servers

    if configured_servers():
        raise SweepbenchError(
            f"{DATABASE_URL} and {REDIS_URL} are set, so no command would use the local stack. "
            "Unset them, or run `sweepbench scheduler` and `sweepbench worker` on those servers."
        )
    services = Services(
        workers or min(4, os.cpu_count() or 1),
        concurrency or 32,
        key_variables=tuple(name for name in os.environ if name.endswith("_API_KEY")),
    )
    with local_stack(services=services, keep=True) as stack:
        typer.echo(f"Postgres  {stack.servers.database_url}")
        typer.echo(f"Redis     {stack.servers.redis_url}")
        typer.echo(f"Flower    {stack.flower_url}")
        typer.echo(f"Logs      {stack.logs}")
    if (workers or concurrency) and not stack.started_workers:
        typer.echo(
            "Workers were already running, and keep their number and concurrency. "
            "To change those, run `sweepbench down` first.",
            err=True,
        )
    typer.echo("The local stack runs until `sweepbench down`.", err=True)
