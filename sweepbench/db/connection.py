"""The connection pool, and the one way in which a statement is run on it.

SQLAlchemy keeps the pool and the transactions, and its exceptions are what callers catch.
Statements go straight to psycopg: they are plain SQL, and that takes a third less CPU. Their
results are SQLAlchemy's rows.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cache
from typing import Any, TypeAlias, TypeVar, cast

import orjson
import psycopg
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    PoolProxiedConnection,
    Row,
    create_engine,
    event,
    make_url,
    result_tuple,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
)

from sweepbench.db.group_commit import GroupCommit
from sweepbench.errors import SweepbenchError
from sweepbench.settings import DATABASE_URL
from sweepbench.system import waiting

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
_READ_ONLY = "25006"
_DISK_FULL = "53100"
_FOREIGN_KEY_VIOLATION = "23503"
# SQLSTATEs and their classes: connection, read-only, rolled back (deadlock), out of resources,
# lock time-out, shutting down, and a fault of the server's own disk.
_TRANSIENT_STATES = ("08", _READ_ONLY, "40", "53", "55P03", "57", "58")


Rows: TypeAlias = Sequence[Row[*tuple[Any, ...]]]
_Cursor: TypeAlias = psycopg.Cursor[Any]


class Transaction:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def run(self, statement: str, /, **values: Any) -> Rows:
        """Run SQL with `%(name)s` placeholders and return its rows, if it has any."""
        with self._cursor(statement) as cursor:
            return _rows(cursor.execute(statement, values))

    # A failed statement ends its transaction, so only the whole of that could be tried again.
    run_with_retry = run

    @property
    def has_own_session(self) -> bool:
        """False behind a pooler, where a session's settings would pass to other clients."""
        return _driver(self.connection.connection).prepare_threshold is not None

    def copy(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._cursor(statement) as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)

    def _cursor(self, statement: str) -> AbstractContextManager[_Cursor]:
        held = self.connection
        return _cursor(held.engine, held.connection, held.invalidate, statement)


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
        event.listen(self.engine, "connect", _adapt_to_a_pooler, insert=True)
        # Called with the server's message each time that a statement has to be tried again.
        self.on_retry: Callable[[str], None] = lambda _: None
        # Threads queue here rather than in the pool, where a stopped job could not leave the queue.
        self._free_connections = threading.Semaphore(connections)
        self._group_commit = GroupCommit()

    def run(self, statement: str, /, **values: Any) -> Rows:
        """Run one statement as its own transaction."""
        free = self._free_connections
        with (
            waiting.locked(free) if _only_reads(statement) else free,
            closing(_check_out(self.engine)) as pooled,
            _cursor(self.engine, pooled, pooled.invalidate, statement) as cursor,
        ):
            return _rows(cursor.execute(statement, values))

    def run_with_retry(self, statement: str, /, **values: Any) -> Rows:
        """Like `run`, but wait out an outage. The statement must be safe to run twice."""
        return self._run_until_done(is_outage, statement, values)

    def store_paid_work(self, statement: str, row: dict[str, Any], /, **values: Any) -> None:
        """Store a row in one commit with those that other threads give the same statement.

        `%(rows)s` is a JSON array of them. Any error is waited out, until someone has put its cause
        right. Only a sweep that has been deleted ends the wait, since nobody wants its rows.
        """
        own = orjson.dumps(row, default=_as_literal)

        def given(rows: list[bytes]) -> dict[str, Any]:
            return values | {"rows": f"[{b','.join(rows).decode()}]"}

        def store(rows: list[bytes]) -> bool:
            with suppress(DBAPIError):
                self.run(statement, **given(rows))
                return True
            return False

        def can_retry(error: BaseException) -> bool:
            return isinstance(error, DBAPIError) and _sqlstate(error) != _FOREIGN_KEY_VIOLATION

        if not self._group_commit.join((statement, *values.items()), own, store):
            # Each row now goes alone, so that one which is refused holds back no other.
            self._run_until_done(can_retry, statement, given([own]))

    def _run_until_done(
        self, can_retry: Callable[[BaseException], bool], statement: str, values: dict[str, Any]
    ) -> Rows:
        # Most statements succeed at once, and are spared the cost of setting up the retries.
        try:
            return self.run(statement, **values)
        except DBAPIError as error:
            if not can_retry(error):
                raise
        retrying = Retrying(
            retry=retry_if_exception(can_retry),
            wait=wait_exponential(multiplier=0.05, max=1),
            sleep=waiting.sleep if _only_reads(statement) else time.sleep,
            before_sleep=self._report_retry,
        )
        with waiting.shield():
            return retrying(self.run, statement, **values)

    def _report_retry(self, retry: RetryCallState) -> None:
        log_outage(retry)
        self.on_retry(_cause_of(retry))

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self._free_connections, self.engine.connect() as connection:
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


def _check_out(engine: Engine) -> PoolProxiedConnection:
    try:
        return engine.raw_connection()
    except psycopg.Error as error:
        # Only an error of SQLAlchemy's is taken for an outage, and waited out.
        raise DBAPIError.instance(None, None, error, psycopg.Error) from error


@contextmanager
def _cursor(
    engine: Engine, pooled: PoolProxiedConnection, discard: Callable[[], None], statement: str
) -> Iterator[_Cursor]:
    """Calls `discard` if the connection must not be used again."""
    driver = _driver(pooled)
    try:
        with driver.cursor() as cursor:
            yield cursor
    except psycopg.Error as error:
        # A read-only session may stay so: it may be on a former primary, after a failover.
        if driver.closed or error.sqlstate == _READ_ONLY:
            discard()
            # Whatever ended this connection has probably ended the idle ones too.
            engine.pool.dispose()
        raise DBAPIError.instance(statement, None, error, psycopg.Error) from error
    except KeyboardInterrupt:
        # The connection may be halfway through an exchange.
        discard()
        raise


def _driver(pooled: PoolProxiedConnection) -> psycopg.Connection[Any]:
    return cast("psycopg.Connection[Any]", pooled.dbapi_connection)


def _rows(cursor: _Cursor) -> Rows:
    if cursor.rownumber is None or (result := cursor.pgresult) is None:
        return []
    # `cursor.description` has the names too, but builds an object for each column every time.
    names = tuple(map(result.fname, range(result.nfields)))
    return list(map(_row_maker(names), cursor.fetchall()))


@cache
def _row_maker(names: tuple[bytes | None, ...]) -> Callable[[Iterable[Any]], Row[*tuple[Any, ...]]]:
    return result_tuple([(name or b"").decode() for name in names])


def _as_literal(value: object) -> str:
    return f"\\x{value.hex()}" if isinstance(value, bytes) else str(value)


def _only_reads(statement: str) -> bool:
    """Whether a job that is told to stop may give up on the statement.

    A write is never interrupted, since it may hold a paid reply, a result or a refund.
    """
    return statement.lstrip().startswith("SELECT")


def _adapt_to_a_pooler(driver: psycopg.Connection[Any], _: object) -> None:
    """A pooler such as PgBouncer makes up the process id that it tells its clients.

    Behind one, the next statement may reach another session, which lacks those prepared here.
    """
    [(process_id,)] = driver.execute("SELECT pg_backend_pid()", prepare=False).fetchall()
    driver.rollback()
    if process_id != driver.info.backend_pid:
        driver.prepare_threshold = None


def is_outage(error: BaseException) -> bool:
    if (state := _sqlstate(error)) is not None:
        return state.startswith(_TRANSIENT_STATES)
    return isinstance(error, OperationalError | InterfaceError)


def explain(error: DBAPIError) -> str:
    """The server's own first line, without the statement or its values."""
    return str(error.orig).strip().partition("\n")[0]


def advice_on(error: DBAPIError) -> str | None:
    """What to tell the user, or None if the error is a bug of ours."""
    if _sqlstate(error) in (_READ_ONLY, _DISK_FULL):
        return f"Postgres takes no writes: {explain(error)}. Try again once that is put right."
    if is_outage(error):
        return f"Postgres cannot be reached: {explain(error)}\nCheck {DATABASE_URL}."
    if _sqlstate(error) == "42501":
        return f"{explain(error)}. This needs the database owner's {DATABASE_URL}."
    return None


def _sqlstate(error: BaseException) -> str | None:
    return getattr(getattr(error, "orig", None), "sqlstate", None)


def log_outage(retry: RetryCallState) -> None:
    if retry.attempt_number == 1:
        log.warning("Postgres is not answering as it should (%s); holding on", _cause_of(retry))


def _cause_of(retry: RetryCallState) -> str:
    error = retry.outcome and retry.outcome.exception()
    return explain(error) if isinstance(error, DBAPIError) else ""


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
