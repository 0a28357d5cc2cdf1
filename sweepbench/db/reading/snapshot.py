"""Lets many reads see the database as it was at one moment."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar, cast

from sweepbench.db.connection import Database, Transaction

P = ParamSpec("P")
T = TypeVar("T")


def in_one_snapshot(
    read: Callable[Concatenate[Database, P], T],
) -> Callable[Concatenate[Database, P], T]:
    """Otherwise a judge that is adopted between two reads would score only some of the runs.

    The function gets a transaction for its database, so it may only `run` statements that read.
    """

    @wraps(read)
    def within(db: Database, /, *args: P.args, **kwargs: P.kwargs) -> T:
        if isinstance(db, Transaction):
            return read(db, *args, **kwargs)
        with db.transaction() as tx:
            tx.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            return read(cast(Database, tx), *args, **kwargs)

    return within
