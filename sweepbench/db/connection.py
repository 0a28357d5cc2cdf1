"""The connection pool, and the one way in which a statement is run on it.

SQLAlchemy keeps the pool and the transactions, and its exceptions are what callers catch.
Statements go straight to psycopg: they are plain SQL, and that takes a third less CPU.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from operator import itemgetter
from typing import Any, ClassVar, TypeAlias, TypeVar, cast

import psycopg
from sqlalchemy import URL, Connection, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
)

from sweepbench import waiting
from sweepbench.errors import SweepbenchError
from sweepbench.settings import DATABASE_URL

log = logging.getLogger(__name__)
T = TypeVar("T")

# Without these, libpq waits minutes on a server that has vanished.
_DEAD_PEER_TIMEOUTS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
# SQLSTATE classes: connection, rolled back (deadlock), out of resources, shutting down.
_TRANSIENT_STATES = ("08", "40", "53", "57")


class Row(tuple[Any, ...]):
    """A tuple whose values can also be read by their columns' names, as attributes."""

    __slots__ = ()
    _fields: ClassVar[tuple[str, ...]] = ()

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"The row has no column {name!r}, only {self._fields}.")

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))


Rows: TypeAlias = Sequence[Row]


class Transaction:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def run(self, statement: str, /, **values: Any) -> Rows:
        """Run SQL with `%(name)s` placeholders and return its rows, if it has any."""
        with self._cursor(statement) as cursor:
            cursor.execute(statement, values)
            if (columns := cursor.description) is None:
                return []
            return list(map(_row_type(*(column.name for column in columns)), cursor.fetchall()))

    def copy(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._cursor(statement) as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)

    @contextmanager
    def _cursor(self, statement: str) -> Iterator[psycopg.Cursor[Any]]:
        driver = cast(psycopg.Connection[Any], self.connection.connection.driver_connection)
        try:
            with driver.cursor() as cursor:
                yield cursor
        except psycopg.Error as error:
            if driver.closed:
                self.connection.invalidate()
                # Whatever ended this connection has probably ended the idle ones too.
                self.connection.engine.pool.dispose()
            raise DBAPIError.instance(statement, None, error, psycopg.Error) from error
        except KeyboardInterrupt:
            # The connection may be halfway through an exchange, so it cannot be used again.
            self.connection.invalidate()
            raise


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
        # Threads queue here rather than in the pool, where a stopped job could not leave the queue.
        self._free_connections = threading.Semaphore(connections)

    def run(self, statement: str, /, **values: Any) -> Rows:
        """Run one statement as its own transaction."""
        with self._connection(interruptible=_only_reads(statement)) as connection:
            return Transaction(connection).run(statement, **values)

    def run_with_retry(self, statement: str, /, **values: Any) -> Rows:
        """Like `run`, but wait out an outage. The statement must be safe to run twice."""
        # Most statements succeed at once, and are spared the cost of setting up the retries.
        try:
            return self.run(statement, **values)
        except DBAPIError as error:
            if not is_outage(error):
                raise
        retrying = Retrying(
            retry=retry_if_exception(is_outage),
            wait=wait_exponential(multiplier=0.05, max=1),
            sleep=waiting.sleep if _only_reads(statement) else time.sleep,
            before_sleep=log_outage,
        )
        return retrying(self.run, statement, **values)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self._connection(interruptible=False) as connection:
            connection.execution_options(isolation_level="READ COMMITTED")
            with connection.begin():
                yield Transaction(connection)

    def atomically(self, change: Callable[[Transaction], T]) -> T:
        """Run a change to many jobs, again if it deadlocks with a worker's heartbeat."""

        def once() -> T:
            with self.transaction() as tx:
                return change(tx)

        retrying = Retrying(
            retry=retry_if_exception(lambda error: _sqlstate(error) == "40P01"),
            stop=stop_after_attempt(5),
            reraise=True,
        )
        return retrying(once)

    def one_connection(self) -> "Database":
        """The same database again, with all statements on a single connection of their own."""
        return Database(self.engine.url.render_as_string(hide_password=False), connections=1)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _connection(self, *, interruptible: bool) -> Iterator[Connection]:
        free = self._free_connections
        with waiting.locked(free) if interruptible else free, self.engine.connect() as connection:
            yield connection


def _only_reads(statement: str) -> bool:
    """Whether a job that is told to stop may give up on the statement.

    A write is always seen through, since it may hold a paid reply, a result or a refund.
    """
    return statement.lstrip().startswith("SELECT")


@cache
def _row_type(*columns: str) -> type[Row]:
    # psycopg's own named rows refuse two columns of one name, after the statement has committed.
    getters = {name: property(itemgetter(index)) for index, name in enumerate(columns)}
    return type("Row", (Row,), {**getters, "__slots__": (), "_fields": columns})


def is_outage(error: BaseException) -> bool:
    if not isinstance(error, OperationalError | InterfaceError):
        return False
    state = _sqlstate(error)
    return state is None or state.startswith(_TRANSIENT_STATES)


def explain(error: DBAPIError) -> str:
    """The server's own first line, without the statement or its values."""
    return str(error.orig).strip().partition("\n")[0]


def advice_on(error: DBAPIError) -> str | None:
    """What to tell the user, or None if the error is a bug of ours."""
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
    query = {"client_encoding": "utf8", **_DEAD_PEER_TIMEOUTS, **parsed.query}
    return parsed.set(drivername="postgresql+psycopg", query=query)
