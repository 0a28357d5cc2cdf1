"""The local stack, as commands use it: join it, starting it if need be, and leave."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sweepbench.errors import SweepbenchError
from sweepbench.settings import DATABASE_URL, REDIS_URL, STACK_HOME, Servers, Timing

if os.name != "posix":
    raise SweepbenchError(
        "The local stack needs Linux or macOS; on Windows, use WSL. "
        f"To use servers of your own instead, set {DATABASE_URL} and {REDIS_URL}."
    )

from sweepbench.local import control
from sweepbench.local.files import locked
from sweepbench.local.home import Home
from sweepbench.local.membership import Membership, notify
from sweepbench.local.servers.binaries import USE_YOUR_OWN
from sweepbench.local.services import ServiceKeeper


@dataclass(frozen=True)
class Stack:
    servers: Servers
    flower_url: str | None
    logs: Path
    viewer_url: str | None


@contextmanager
def local_stack(pool: control.WantPool | None = None, *, keep: bool = False) -> Iterator[Stack]:
    """Yield once Postgres is migrated and Redis answers; the services may still be starting.

    With `pool`, its workers run too, and so do a scheduler, Flower and the viewer.
    With `keep`, everything stays up after the block, until `stop_stack`. If the stack is stopped
    during the block, the main thread is interrupted as by Ctrl-C.
    """
    if pool is not None:
        Timing.from_environment()  # Report a bad setting here, and not in each service's log.
    home = Home.from_environment()
    membership = Membership(home)
    try:
        with _explained(home):
            joined = membership.request(control.Join(), control.Joined)
            servers = Servers(joined.database_url, joined.redis_url)
            _migrate(home, servers, refresh_analyst_role=keep)
            status = membership.request(pool or control.Ask(), control.Status)
            if keep:
                membership.request(control.Keep(), control.Status)
        membership.watch()
        yield Stack(servers, status.flower_url, home.logs, status.viewer_url)
    finally:
        membership.leave()


def stop_stack() -> bool:
    """Drain the workers and stop everything, orphans included. False if nothing was running."""
    home = Home.from_environment()
    with _explained(home):
        if not _has_supervisor(home) and not _has_orphans(home):
            return False
        Membership(home).stop_everything()
    return True


def has_run_before() -> bool:
    return Home.from_environment().log("postgres").exists()


def _migrate(home: Home, servers: Servers, *, refresh_analyst_role: bool) -> None:
    """The command migrates, because the supervisor may be another project's installation."""
    from sweepbench.db import schema
    from sweepbench.db.connection import Database

    with closing(Database(servers.database_url)) as db, locked(home.run / "migrate.lock"):
        db.run_with_retry("SELECT")  # The supervisor may be bringing Postgres back just now.
        try:
            schema.require_current(db)
        except schema.SchemaMismatch:
            schema.migrate(db, notify=notify)
            refresh_analyst_role = True
        if refresh_analyst_role:
            schema.provide_analyst_role(db)


def _has_supervisor(home: Home) -> bool:
    if channel := control.connect(home.socket):
        channel.close()
    return channel is not None


def _has_orphans(home: Home) -> bool:
    if not home.run.is_dir():
        return False
    parts = (home.postgres(), home.redis(), ServiceKeeper(home, notify))
    return any(part.processes() for part in parts)


@contextmanager
def _explained(home: Home) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SweepbenchError(
            f"The local stack cannot use {home.path}: {error}\n"
            f"Set {STACK_HOME} to a folder of your own on a local disk. {USE_YOUR_OWN}"
        ) from None
