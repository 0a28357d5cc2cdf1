"""The connection pool, and the three ways in which statements use it."""

import logging
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any, TypeAlias, TypeVar

import psycopg
from sqlalchemy import URL, Connection, Row, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
)

from sweepbench.errors import SweepbenchError
from sweepbench.settings import DATABASE_URL

log = logging.getLogger(__name__)
T = TypeVar("T")
Rows: TypeAlias = "Sequence[Row[*tuple[Any, ...]]]"

# Without these, libpq waits minutes on a server that has vanished.
_NOTICE_A_DEAD_PEER = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
# SQLSTATE classes: connection, rolled back (deadlock), out of resources, shutting down.
_PASSING_STATES = ("08", "40", "53", "57")


class Transaction:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def run(self, statement: str, /, **values: Any) -> Rows:
        """Run SQL with `%(name)s` placeholders and return its rows, if it has any."""
        result = self.connection.exec_driver_sql(statement, values)
        return result.all() if result.returns_rows else []

    def copy(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        driver: Any = self.connection.connection.driver_connection
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)


class Database:
    def __init__(self, url: str, *, connections: int = 2) -> None:
        self.engine = create_engine(
            _for_psycopg(url),
            pool_size=connections,
            max_overflow=0,
            pool_timeout=None,
            pool_reset_on_return=None,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
        )

    def run(self, statement: str, /, **values: Any) -> Rows:
        """Run one statement as its own transaction."""
        with self.engine.connect() as connection:
            return Transaction(connection).run(statement, **values)

    def run_with_retry(self, statement: str, /, **values: Any) -> Rows:
        """Like `run`, but wait out an outage. The statement must be safe to run twice."""
        # A worker's every statement comes this way, and on the bare driver costs half as much.
        # After any fault, `run` does it again, so that SQLAlchemy reports it and renews the pool.
        with suppress(psycopg.Error), closing(self.engine.raw_connection()) as pooled:
            return _run_on_driver(pooled.driver_connection, statement, values)
        patiently = Retrying(
            retry=retry_if_exception(is_outage),
            wait=wait_exponential(multiplier=0.05, max=1),
            before_sleep=log_outage,
        )
        return patiently(self.run, statement, **values)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self.engine.connect() as connection:
            connection.execution_options(isolation_level="READ COMMITTED")
            with connection.begin():
                yield Transaction(connection)

    def atomically(self, change: Callable[[Transaction], T]) -> T:
        """Run a change to many jobs, again if it deadlocks with a worker's heartbeat."""

        def once() -> T:
            with self.transaction() as tx:
                return change(tx)

        again = Retrying(
            retry=retry_if_exception(lambda error: _sqlstate(error) == "40P01"),
            stop=stop_after_attempt(5),
            reraise=True,
        )
        return again(once)

    def close(self) -> None:
        self.engine.dispose()


def _run_on_driver(driver: Any, statement: str, values: dict[str, Any]) -> Rows:
    with driver.execute(statement, values) as cursor:
        if (columns := cursor.description) is None:
            return []
        return list(map(_row_maker(*(column.name for column in columns)), cursor.fetchall()))


@cache
def _row_maker(*columns: str) -> Any:
    # psycopg's own named rows refuse two columns of one name, after the statement has committed.
    return namedtuple("Row", columns, rename=True)._make  # type: ignore[attr-defined]


def is_outage(error: BaseException) -> bool:
    if not isinstance(error, OperationalError | InterfaceError):
        return False
    state = _sqlstate(error)
    return state is None or state.startswith(_PASSING_STATES)


def explain(error: DBAPIError) -> str:
    """The server's own first line, without the statement or its values."""
    return str(error.orig).strip().partition("\n")[0]


def advice_on(error: DBAPIError) -> str | None:
    """What to tell the user, or None if the fault is not theirs to put right."""
    if is_outage(error):
        return f"Postgres cannot be reached: {explain(error)}\nCheck {DATABASE_URL}."
    if _sqlstate(error) == "42501":
        return f"{explain(error)}. This needs the database owner's {DATABASE_URL}."
    return None


def _sqlstate(error: BaseException) -> str | None:
    return getattr(getattr(error, "orig", None), "sqlstate", None)


def log_outage(retry: RetryCallState) -> None:
    if retry.attempt_number == 1:
        log.warning("Postgres is not answering; holding on until it does")


def _for_psycopg(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("postgres", "postgresql"):
        raise SweepbenchError(
            f"{DATABASE_URL} must look like postgresql://user:password@host:5432/database."
        )
    query = {"client_encoding": "utf8", **_NOTICE_A_DEAD_PEER, **parsed.query}
    return parsed.set(drivername="postgresql+psycopg", query=query)
