"""The programs of the local stack's servers."""

from collections.abc import Callable
from pathlib import Path

from sweepbench.errors import SweepbenchError
from sweepbench.settings import DATABASE_URL, REDIS_URL
from sweepbench.system.binaries import FetchFailed, fetch, is_cached

# A data folder belongs to one major version of Postgres, so the cache's folder names it too.
_SERVERS_FOLDER = "postgres17-redis"
_SERVERS = ("postgresql 17.*", "redis-server >=7")

USE_YOUR_OWN = f"To use servers of your own instead, set {DATABASE_URL} and {REDIS_URL}."


def has_server_binaries() -> bool:
    return is_cached(_SERVERS_FOLDER)


def server_binaries(notify: Callable[[str], None] = lambda message: None) -> Path:
    """The folder that holds `postgres`, `initdb` and `redis-server`."""
    try:
        return fetch(
            _SERVERS_FOLDER,
            _SERVERS,
            on_download=lambda: notify("Fetching Postgres and Redis from conda-forge, once."),
        )
    except (FetchFailed, OSError) as error:
        raise SweepbenchError(
            f"Could not fetch Postgres and Redis for the local stack: {error}\n"
            f"Check the network and try again. {USE_YOUR_OWN}"
        ) from None
