"""Commands that start and stop services."""

import signal
import socket
import sys
from contextlib import closing
from dataclasses import replace
from typing import Annotated

import typer

from sweepbench.cli.connect import database
from sweepbench.cli.console import say, tell
from sweepbench.cli.options import Concurrency, Workers
from sweepbench.errors import SweepbenchError
from sweepbench.settings import (
    DATABASE_URL,
    DEFAULT_CONCURRENCY,
    DEFAULT_POOL,
    DEFAULT_WORKERS,
    REDIS_URL,
    Servers,
    Timing,
    check_pool_name,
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


def down() -> None:
    """Stop the local stack, once its workers have stored their calls in flight. Data is kept."""
    from sweepbench.local.stack import stop_stack

    tell("Stopped the local stack." if stop_stack() else "The local stack is not running.")


def scheduler() -> None:
    """Run the scheduler in the foreground. Of several, one is active and the rest stand by."""
    from sweepbench.local.hold import await_release
    from sweepbench.scheduler.service import Scheduler
    from sweepbench.system.logs import log_to_stderr

    await_release()
    service = Scheduler(_servers_for("scheduler"), Timing.from_environment())
    log_to_stderr()
    # All its state is in Postgres, so it may stop anywhere, even inside a stuck statement.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    service.serve()


def worker(
    concurrency: Concurrency = DEFAULT_CONCURRENCY,
    name: Annotated[str | None, typer.Option(help="Its name in Flower, before the host's.")] = None,
    pool: Annotated[str, typer.Option(help="It runs only this pool's sweeps.")] = DEFAULT_POOL,
) -> None:
    """Run one worker process in the foreground; start one per core. SIGTERM drains it."""
    from sweepbench.local.hold import await_release
    from sweepbench.system.logs import log_to_stderr

    check_pool_name(pool)
    servers = _servers_for("worker")
    log_to_stderr()
    from sweepbench.worker.app import Worker

    await_release()
    Worker(servers, Timing.from_environment(), name, pool, concurrency).serve()


def view(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: 5556, or any free one.")
    ] = None,
    address: Annotated[
        str,
        typer.Option(help="Where to listen. Any but loopback needs SWEEPBENCH_VIEWER_PASSWORD."),
    ] = "127.0.0.1",
    # The local stack opens the port itself, and starts this command for the first visitor.
    socket_fd: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Serve the viewer: every sweep, live, with its report, its runs and their labels."""
    from sweepbench.local.connect import connect
    from sweepbench.system.logs import log_to_stderr
    from sweepbench.web.server import listen, serve, url_of

    listener = listen(address, port) if socket_fd is None else socket.socket(fileno=socket_fd)
    log_to_stderr()
    with listener, connect() as connected:
        print(f"Viewer: {url_of(listener)}", flush=True)
        typer.echo("Ctrl-C stops it.", err=True)
        serve(listener, connected.servers)


def flower(
    address: Annotated[
        str,
        typer.Option(help="Where to listen. Any but loopback needs SWEEPBENCH_FLOWER_PASSWORD."),
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 5555,
) -> None:
    """Serve Flower, a read-only view of the workers and their jobs, in the foreground."""
    from sweepbench.local.flower import require_password_off_loopback, serve_flower
    from sweepbench.system.logs import log_to_stderr

    require_password_off_loopback(address)
    log_to_stderr()
    if servers := configured_servers():
        serve_flower(servers.redis_url, address, port)
        return

    from sweepbench.local.stack import local_stack

    with local_stack() as stack:
        serve_flower(stack.servers.redis_url, address, port)


def migrate() -> None:
    """Bring the database to this release's schema, and provide a read-only role for analysts."""
    from sweepbench.db import schema
    from sweepbench.db.connection import Database

    servers = configured_servers()
    with closing(Database(servers.database_url)) if servers else database() as db:
        schema.migrate(db, notify=tell)
        say(f"The database is at schema {schema.current_revision(db)}.")
        if schema.provide_analyst_role(db):
            say(
                f"The role {schema.ANALYST_ROLE} may read the views and nothing else. Grant it to "
                f"your analysts, or set {schema.ANALYST_PASSWORD} and migrate again for a login."
            )
        else:
            tell(
                f"This user may not create or change roles. For a read-only role, have an "
                f"administrator run `CREATE ROLE {schema.ANALYST_ROLE}`, then migrate again."
            )


def _servers_for(service: str) -> Servers:
    if (servers := configured_servers()) is None:
        raise SweepbenchError(
            f"`sweepbench {service}` needs {DATABASE_URL} and {REDIS_URL}. "
            "To run everything on this machine instead, use `sweepbench up`."
        )
    return servers
