"""The health checks that Compose runs: `python -m sweepbench.local.health SERVICE [PORT]`.

They run every few seconds beside busy workers, so they import as little as they can.
"""

import http.client
import os
import socket
import sys
from contextlib import closing

import psycopg

from sweepbench.settings import DATABASE_URL

_QUERIES = {
    # A worker on this host has renewed its lease.
    "worker": """
        SELECT FROM store.workers
        WHERE expires_at > now() AND split_part(name, '@', -1) = %(host)s
    """,
    # Some scheduler is active, so one that stands by is healthy too.
    "scheduler": """
        SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
        WHERE locktype = 'advisory' AND granted AND datname = current_database()
    """,
}


def is_healthy(service: str, port: str = "5555") -> bool:
    if service in ("flower", "viewer"):
        with closing(http.client.HTTPConnection("127.0.0.1", int(port), timeout=5)) as server:
            server.request("GET", "/healthcheck")
            return server.getresponse().status == http.client.OK
    with psycopg.connect(os.environ[DATABASE_URL], connect_timeout=5) as connection:
        return connection.execute(_QUERIES[service], {"host": socket.gethostname()}).rowcount > 0


if __name__ == "__main__":
    try:
        sys.exit(0 if is_healthy(*sys.argv[1:]) else f"No live {sys.argv[1]}.")
    except (OSError, psycopg.Error) as error:
        sys.exit(str(error))
