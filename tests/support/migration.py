"""Describes a database's schema, and catches `sweepbench migrate` in mid-flight."""

from contextlib import contextmanager

import psycopg

from tests.support.fleet import wait_until

# As Postgres itself prints them: Alembic's own comparison skips checks and partial indexes.
TABLES = """
    WITH ours AS (SELECT oid FROM pg_class WHERE relnamespace::regnamespace::text = 'store'
                                             AND relkind = 'r')
    SELECT concat_ws(' ', attrelid::regclass, attname, format_type(atttypid, atttypmod), attnotnull,
                     attidentity, pg_get_expr(adbin, adrelid))
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid IN (TABLE ours) AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT concat_ws(' ', conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE conrelid IN (TABLE ours)
    UNION ALL
    SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid IN (TABLE ours)
"""
_THE_REST = """
    SELECT concat_ws(' ', schemaname, viewname, definition) FROM pg_views
    WHERE schemaname IN ('public', 'store')
    UNION ALL
    SELECT concat_ws(' ', oid::regprocedure, prosrc) FROM pg_proc
    WHERE pronamespace::regnamespace::text IN ('public', 'store')
    UNION ALL
    SELECT nspname FROM pg_namespace WHERE nspname = 'store'
"""
_EXCLUSIVE_LOCKS = """
    SELECT DISTINCT relation::regclass::text FROM pg_locks
    WHERE mode = 'AccessExclusiveLock' AND granted AND relation IS NOT NULL
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


def described(db, statement=f"({TABLES}) UNION ALL ({_THE_REST})"):
    return {line for (line,) in db.run(statement)}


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
