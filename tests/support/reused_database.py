"""One migrated database that a module's tests use in turn, emptied after each.

Copying a template and connecting to it costs more than most tests do, since Postgres has to load
the views and SQLAlchemy to compile the statements again.
"""

import time
from contextlib import ExitStack, closing, contextmanager

import psycopg

from sweepbench.db.connection import Database

# A row's xmin changes with any update. The first provenance comes from a migration.
_SCHEMA_VERSION = " UNION ALL ".join(
    f"SELECT count(*), sum(xmin::text::bigint) FROM {rows}"
    for rows in (
        *("pg_class", "pg_attribute", "pg_constraint", "pg_trigger", "pg_rewrite", "pg_proc"),
        *("pg_statistic", "pg_default_acl", "pg_db_role_setting"),
        "pg_namespace WHERE nspname !~ '^pg_'",
        "pg_database WHERE datname = current_database()",
        "public.sweepbench_version",
        "store.provenances WHERE id = 1",
    )
)
_END_OTHER_SESSIONS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend'
        AND pid NOT IN (pg_backend_pid(), %s)
"""
# TRUNCATE would cost nearly as much as a new database. A replica checks no foreign keys.
_EMPTY = """
    DO $$ DECLARE name regclass; BEGIN
        SET LOCAL session_replication_role = replica;
        FOR name IN SELECT oid FROM pg_class
            WHERE relnamespace = 'store'::regnamespace AND relkind = 'r'
                AND relname <> 'provenances'
        LOOP
            EXECUTE 'DELETE FROM ' || name;
        END LOOP;
        DELETE FROM store.provenances WHERE id > 1;
        PERFORM setval(seqrelid, seqstart, false) FROM pg_sequence;
        PERFORM setval(pg_get_serial_sequence('store.provenances', 'id'), 1);
    END $$
"""


class ReusedDatabase:
    def __init__(self, servers):
        self._servers = servers
        self._opened = ExitStack()
        self.url = self.db = None

    def close(self):
        self._opened.close()
        self.url = self.db = None

    @contextmanager
    def lent(self):
        """A test may do anything to it. If it changes the schema, the next test gets a new one."""
        if self.url is None:
            self._open()
        try:
            yield
        finally:
            if not self._try_to_empty():
                self.close()

    def _open(self):
        enter = self._opened.enter_context
        self.url = enter(self._servers.fresh_database())
        self.db = enter(closing(Database(self.url, connections=8)))
        self._cleaner = enter(closing(psycopg.connect(self.url, autocommit=True)))
        self._schema_version = self._cleaner.execute(_SCHEMA_VERSION).fetchall()

    def _try_to_empty(self):
        pool = self.db.engine.pool
        if pool.checkedout():
            return False
        if pool.checkedin() > 1:
            self.db.close()
        try:
            with closing(self.db.engine.raw_connection()) as pooled:
                kept = pooled.driver_connection.execute("DISCARD ALL").connection.info.backend_pid
            while self._cleaner.execute(_END_OTHER_SESSIONS, [kept]).fetchall():
                time.sleep(0.005)
            if self._cleaner.execute(_SCHEMA_VERSION).fetchall() != self._schema_version:
                return False
            self._cleaner.execute(_EMPTY)
        except psycopg.Error:
            return False
        return True
