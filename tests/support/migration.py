"""Catches `sweepbench migrate` in mid-flight, for the tests and the benchmark that interrupt it."""

from contextlib import contextmanager

import psycopg

from tests.support.fleet import wait_until

_EXCLUSIVE_LOCKS = """
    SELECT DISTINCT relation::regclass::text FROM pg_locks
    WHERE mode = 'AccessExclusiveLock' AND granted AND relation IS NOT NULL
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


@contextmanager
def migration_under_way(fleet):
    """Yields the command once it has begun to change the largest table. It cannot finish."""
    # Closed without a commit, since Postgres may have been killed meanwhile.
    gate = psycopg.connect(fleet.servers.database_url)
    try:
        # A migration's last step changes this row.
        gate.execute("SELECT FROM sweepbench_version FOR UPDATE")
        command = fleet.start("migrate")

        def has_reached_the_calls():
            assert command.is_running, command.log
            return "store.calls" in locked_tables(fleet.db)

        wait_until(has_reached_the_calls)
        yield command
    finally:
        gate.close()


def locked_tables(db):
    """Those that nobody else can read just now."""
    return [name for (name,) in db.run_with_retry(_EXCLUSIVE_LOCKS)]
