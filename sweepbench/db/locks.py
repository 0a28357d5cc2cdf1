"""Locks that one process holds for as long as it lives and stays in touch.

Each is an advisory lock in an open transaction, on a connection of its own. A session's lock would
be simpler, but behind PgBouncer in transaction mode it would stay with whichever client came next.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from sweepbench.db.connection import Database

# Any constant would do; this one spells "swpb".
SCHEDULER = 0x73777062


class Lock:
    def __init__(self, own_connection: Database, key: int, silence_seconds: float) -> None:
        self._db, self._key = own_connection, key
        self._silence_ms = str(int(silence_seconds * 1000))

    def try_to_take(self) -> bool:
        self._db.run("BEGIN")
        [(_, taken)] = self._db.run(
            """
            SELECT set_config('idle_in_transaction_session_timeout', %(silence_ms)s, true),
                   pg_try_advisory_xact_lock(%(key)s)
            """,
            silence_ms=self._silence_ms,
            key=self._key,
        )
        if not taken:
            self._db.run("ROLLBACK")
        return bool(taken)

    def renew(self) -> None:
        """Raises if the lock was lost, since Postgres has then closed its connection."""
        self._db.run("SELECT")


@contextmanager
def lock(db: Database, key: int, *, silence_seconds: float) -> Iterator[Lock]:
    """A lock that is not taken yet. A silence of `silence_seconds` loses it."""
    with closing(db.one_connection()) as own_connection:
        yield Lock(own_connection, key, silence_seconds)
