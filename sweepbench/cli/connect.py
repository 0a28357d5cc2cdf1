"""How commands reach the database."""

from collections.abc import Iterator
from contextlib import contextmanager

from sweepbench.db.connection import Database
from sweepbench.errors import SweepbenchError
from sweepbench.local.connect import connect
from sweepbench.settings import DATABASE_URL, REDIS_URL, Servers, configured_servers


@contextmanager
def database() -> Iterator[Database]:
    with connect() as connected:
        yield connected.db


def servers_for(service: str) -> Servers:
    if (servers := configured_servers()) is None:
        raise SweepbenchError(
            f"`sweepbench {service}` needs {DATABASE_URL} and {REDIS_URL}. "
            "To run everything on this machine instead, use `sweepbench up`."
        )
    return servers
