"""Interrupts the migration of a large database of release 1's in three ways, and then times it."""

import argparse
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import MB, Figures, command, stored_bytes
from sweepbench.db import schema
from sweepbench.settings import Servers
from tests.release.releases import PROVIDER_URL, RELEASE_1
from tests.support.fleet import Fleet, wait_until
from tests.support.migration import described, locked_tables, migration_under_way
from tests.support.servers import PrivateServers

RELEASED_VIEWS = RELEASE_1.read("views.json")
# On a database with more jobs than this, reading every view twice takes too long.
MOST_JOBS_FOR_ALL_VIEWS = 100_000
SUMMARIES = ("sweeps", "pass_rates", "pass_k", "failure_reasons", "metrics_by_task_class")

# Copy number `n` of a row has the row's own ids plus `n` times this, which is above all of them.
_STRIDE = 1000
_FINISHED_JOBS = """
    SELECT j.id FROM store.jobs j
    JOIN store.cells c ON c.id = j.cell_id JOIN store.sweeps s ON s.id = c.sweep_id
    WHERE s.name = 'finished' AND j.state IN ('passed', 'failed')
"""
_OF_FINISHED_JOBS = f"job_id IN ({_FINISHED_JOBS})"
_NEW_JOB_ID = {"job_id": f"job_id + n * {_STRIDE}"}
# For each table: the rows to copy, and the columns in which a copy differs. The largest is first.
_COPIES = {
    "calls": (
        _OF_FINISHED_JOBS,
        # In order, unlike real ids, because a random one costs a page of its index each time.
        _NEW_JOB_ID | {"id": "(lpad(to_hex(n), 20, '0') || right(id::text, 12))::uuid"},
    ),
    "results": (_OF_FINISHED_JOBS, _NEW_JOB_ID),
    "judgements": (_OF_FINISHED_JOBS, _NEW_JOB_ID),
    "jobs": (
        f"id IN ({_FINISHED_JOBS})",
        {"id": f"id + n * {_STRIDE}", "task_key": f"task_key + n * {_STRIDE}"},
    ),
    "tasks": (
        f"key IN (SELECT task_key FROM store.jobs WHERE id IN ({_FINISHED_JOBS}))",
        {
            "key": f"key + n * {_STRIDE}",
            "fingerprint": "n || '-' || fingerprint",
            "task_id": "task_id || '-' || n",
        },
    ),
}
_COLUMNS = """
    SELECT column_name FROM information_schema.columns
    WHERE table_schema = 'store' AND table_name = %(table)s ORDER BY ordinal_position
"""
# A table gets a new file when it is rewritten.
_FILES = """
    SELECT relname, relfilenode FROM pg_class
    WHERE relnamespace = 'store'::regnamespace AND relname = ANY (%(tables)s)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1_000_000)
    jobs = parser.parse_args().jobs
    views = RELEASED_VIEWS if jobs <= MOST_JOBS_FOR_ALL_VIEWS else SUMMARIES
    figures = Figures()
    with released_database() as (fleet, postgres):
        show_growth(fleet, figures, jobs)
        with timed(figures, f"reading {len(views)} views"):
            before = view_digests(fleet.db, views)
        show_interruptions(fleet, figures, postgres)
        show_migration(fleet, figures)
        with timed(figures, f"reading {len(views)} views"):
            after = view_digests(fleet.db, views)
        for view in views:
            figures.expect(
                f"{view} ({after[view][0]:,} rows) is",
                verdict(before[view], after[view]),
                "the same",
            )
    figures.exit()


@contextmanager
def released_database():
    """The small database that release 1 recorded, on a server that syncs to disk."""
    with (
        tempfile.TemporaryDirectory(prefix="sweepbench-benchmark-") as folder,
        PrivateServers(durable=True) as private,
        Fleet(Servers(private.postgres.url(), private.redis.url()), Path(folder)) as fleet,
    ):
        # No model is called, so the provider's address stays a placeholder.
        RELEASE_1.restore_database(fleet.servers.database_url, PROVIDER_URL)
        yield fleet, private.postgres


def show_growth(fleet, figures, jobs):
    figures.heading("A database of release 1's, with one sweep's runs copied in bulk")
    copies = -(-jobs // len(fleet.db.run(_FINISHED_JOBS)))
    # The originals are set aside first, since choosing them reads tables that are about to grow.
    for table, (originals, _) in _COPIES.items():
        fleet.db.run(
            f"CREATE TABLE original_{table} AS SELECT * FROM store.{table} WHERE {originals}"
        )
    with timed(figures, "copying"):
        # Two at a time, as the pool has two connections.
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda table: grow(fleet.db, table, copies), _COPIES))
        # So that Postgres, once it is killed, has only the migration to replay.
        fleet.db.run("CHECKPOINT")
    for table, rows in row_counts(fleet.db).items():
        figures.show(table, rows)
    figures.show("tables and indexes on disk", stored_bytes(fleet) / MB, "{:,.0f} MB")


def grow(db, table, copies):
    _, own = _COPIES[table]
    values = ", ".join(own.get(name, name) for (name,) in db.run(_COLUMNS, table=table))
    # Naming `n` inside makes Postgres write one copy after another, so that the ids only rise.
    statement = f"""
        INSERT INTO store.{table} SELECT {values}
        FROM generate_series(1, {copies}) AS n,
             LATERAL (SELECT * FROM original_{table} WHERE n > 0 OFFSET 0) AS original
    """
    with db.transaction() as tx:
        # Foreign keys go unchecked, so the tables can be filled in any order.
        tx.run("SET LOCAL session_replication_role = replica")
        tx.run(statement)
        tx.run(f"DROP TABLE original_{table}")
    # What autovacuum would have done while so many jobs ran.
    db.run(f"VACUUM ANALYZE store.{table}")


def show_interruptions(fleet, figures, postgres):
    def crash_postgres(_):
        postgres.kill()
        postgres.start()

    ways = {
        "Ctrl-C": (lambda migration: migration.signal(signal.SIGINT), 130),
        "kill -9 of the command": (lambda migration: migration.kill(), -9),
        "kill -9 of Postgres, which is then started again": (crash_postgres, 2),
    }
    before = described(fleet.db), row_counts(fleet.db)
    for way, (interrupt, code) in ways.items():
        figures.heading(f"Interrupted by {way}")
        with migration_under_way(fleet) as migration, timed(figures, "until no table is locked"):
            interrupt(migration)
            wait_until(lambda: not locked_tables(fleet.db), what="the locks to go")
        figures.expect("exit code", migration.wait(), code)
        figures.expect("tracebacks shown", migration.log.count("Traceback"), 0)
        figures.expect("schema", schema.current_revision(fleet.db), "0002")
        after = described(fleet.db), row_counts(fleet.db)
        figures.expect("definitions and row counts are", verdict(before, after), "the same")


def show_migration(fleet, figures):
    figures.heading("Not interrupted")
    files = set(fleet.db.run(_FILES, tables=list(_COPIES)))
    with timed(figures, "`migrate`, the whole command"):
        command(fleet, "migrate")
    schema.require_current(fleet.db)
    rewritten = files - set(fleet.db.run(_FILES, tables=list(_COPIES)))
    figures.expect("large tables rewritten", len(rewritten), 0)


def row_counts(db):
    return {table: db.run(f"SELECT count(*) FROM store.{table}")[0][0] for table in _COPIES}


def view_digests(db, views):
    """Each view's row count, and a sum of hashes of release 1's columns, whatever their order."""

    def digest(view):
        # A sum of floats depends on the order of its rows, so only a real's digits are compared.
        columns = ", ".join(
            f'"{name}"::real' if kind == "double precision" else f'"{name}"'
            for name, kind in RELEASED_VIEWS[view]
        )
        hashes = f"sum(hashtextextended(ROW({columns})::text, 0))"
        return tuple(db.run(f"SELECT count(*), {hashes} FROM public.{view}")[0])

    with ThreadPoolExecutor(2) as pool:
        return dict(zip(views, pool.map(digest, views), strict=True))


def verdict(before, after):
    return "the same" if before == after else "changed"


@contextmanager
def timed(figures, label):
    started = time.monotonic()
    yield
    figures.show(label, time.monotonic() - started, "{:.1f} s")


if __name__ == "__main__":
    main()
