"""How commands reach the database. Only a command that does so waits for its libraries to load."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sweepbench.db.connection import Database
    from sweepbench.db.reading.sweeps import FoundSweep


@contextmanager
def database() -> Iterator["Database"]:
    from sweepbench.local.connect import connect

    with connect() as connected:
        yield connected.db


@contextmanager
def stored_sweep(name: str) -> Iterator[tuple["Database", "FoundSweep"]]:
    from sweepbench.analysis.lookup import require_sweep

    with database() as db:
        yield db, require_sweep(db, name)
