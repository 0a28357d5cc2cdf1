"""Reaches the servers that the environment names, or else the local stack."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sweepbench.db import schema
from sweepbench.db.connection import Database
from sweepbench.local.control import WantPool
from sweepbench.settings import Servers, configured_servers

# Where a shared fleet's viewer is, for `run` to print.
VIEWER_URL = "SWEEPBENCH_VIEWER_URL"


@dataclass(frozen=True)
class Connected:
    servers: Servers
    db: Database
    # These two are None unless the local stack is in use.
    flower_url: str | None = None
    logs: Path | None = None
    viewer_url: str | None = None


@contextmanager
def connect(pool: WantPool | None = None, *, keep: bool = False) -> Iterator[Connected]:
    """The arguments say what the local stack must run. A shared fleet is used as it is."""
    with ExitStack() as stack:
        flower_url = logs = None
        viewer_url = os.environ.get(VIEWER_URL) or None
        if (servers := configured_servers()) is None:
            from sweepbench.local.stack import local_stack

            local = stack.enter_context(local_stack(pool, keep=keep))
            servers, flower_url, logs = local.servers, local.flower_url, local.logs
            viewer_url = local.viewer_url
        db = stack.enter_context(closing(Database(servers.database_url, connections=4)))
        schema.require_current(db)
        yield Connected(servers, db, flower_url, logs, viewer_url)


def has_database() -> bool:
    """Whether `connect` would find a database, and not have to make one."""
    if configured_servers() is not None:
        return True
    from sweepbench.local.stack import has_run_before

    return has_run_before()
