"""The migrations against real Postgres: what they build, what they keep, and who refuses what."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic import command
from alembic.script import ScriptDirectory

from sweepbench.cli.running import status
from sweepbench.cli.services import migrate
from sweepbench.db import schema, tables
from sweepbench.db.connection import Database
from sweepbench.errors import SweepbenchError
from sweepbench.settings import Servers
from tests.release.releases import PROVIDER_URL, RELEASES
from tests.support.fleet import SHORT_TIMINGS, Fleet, wait_until
from tests.support.in_process import invoke
from tests.support.local import wait_for_text
from tests.support.migration import TABLES, described, locked_tables, migration_under_way

SCRIPTS = ScriptDirectory.from_config(schema.alembic_config())
REVISIONS = [script.revision for script in SCRIPTS.walk_revisions()][::-1]
WAITING_FOR_A_LOCK = """
    SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'
"""


@pytest.fixture
def empty(empty_database_url):
    with closing(Database(empty_database_url)) as database:
        yield database


def downgrade(db, to):
    with db.transaction() as tx:
        config = schema.alembic_config()
        config.attributes["connection"] = tx.connection
        command.downgrade(config, to)


def all_rows(db):
    names = db.run("SELECT tablename FROM pg_tables WHERE schemaname = 'store' ORDER BY 1")
    return {
        name: [row for (row,) in db.run(f"SELECT to_jsonb(t) FROM store.{name} t ORDER BY 1")]
        for (name,) in names
    }


def fill_every_table(db):
    """Rows as the first two revisions hold them."""
    for rows in (
        "snapshots VALUES ('hash', 'content')",
        "frozen_datasets VALUES ('tasks_v1', 'fingerprint', 'old')",
        "workers VALUES ('worker', 4, now())",
        "sweeps (name, spec, manifest) VALUES ('old', '{}', '{}')",
        """models (sweep_id, name, fingerprint, spec, simulated, limit_group)
           VALUES (1, 'small', 'a', '{}', false, 'g'), (1, 'judge', 'b', '{}', false, 'g')""",
        "tasks VALUES (1, 'f', 't1', 'general', NULL, '{}', NULL, false, '{}')",
        """cells VALUES (1, 1, 1, 'tasks', 'react', 1, 'first', 'both', true),
                        (2, 1, 1, 'tasks', 'react', 3, 'last', 'tools', false)""",
        """jobs (cell_id, task_key, repeat, state, reason)
           VALUES (1, 1, 1, 'passed', NULL), (1, 1, 2, 'failed', 'why'),
                  (2, 1, 1, 'error', 'why')""",
        """results SELECT 1, 1, true, NULL, NULL, 9, 0, 1, 0.5, 2, 0, 9, 0, 1, 0, 0, 0, 0,
               NULL, NULL, NULL, NULL, false, false, false, false,
               'm', NULL, 'Hi', '{}', NULL, '[]'""",
        "judgements VALUES (1, 2, '[]')",
        """calls SELECT gen_random_uuid(), 1, 1, 1, 'agent', 'hash', 0, false, 9, 0, 1, 0, 0.5,
                        2, 0, 1, 'm', now(), 'reply'""",
        "budgets SELECT id, 5, 1 FROM store.sweeps",
        "reservations SELECT gen_random_uuid(), id, NULL, 0, 1, now() FROM store.sweeps",
    ):
        db.run(f"INSERT INTO store.{rows}")
    db.run("UPDATE store.sweeps SET judge_id = 2")


def test_head_equals_the_declared_tables(db, empty):
    empty.run("CREATE SCHEMA store")
    tables.metadata.create_all(empty.engine)
    migrated = described(db, TABLES)
    assert migrated == described(empty, TABLES)
    assert any("jobs_running_leased CHECK" in line for line in migrated)
    assert any("jobs_pending_idx" in line and "WHERE" in line for line in migrated)


def test_each_step_down_undoes_its_step_up_and_the_way_up_again_ends_at_the_same_head(empty):
    seen = {"base": described(empty)}
    for revision in REVISIONS:
        schema.migrate(empty, revision)
        seen[revision] = described(empty)
    assert seen["base"] != seen[REVISIONS[0]] != seen[REVISIONS[-1]]
    for revision in reversed(["base", *REVISIONS[:-1]]):
        downgrade(empty, revision)
        assert described(empty) == seen[revision]
    schema.migrate(empty)
    assert described(empty) == seen[REVISIONS[-1]]


@pytest.mark.sample(1)
@pytest.mark.parametrize("older", REVISIONS[:2])
def test_rows_of_the_first_revisions_survive_the_way_up_and_down(empty, older):
    schema.migrate(empty, older)
    fill_every_table(empty)
    before = all_rows(empty)
    assert all(before.values())
    schema.migrate(empty)
    rates = "SELECT position, distractor_parts, scored, passed FROM pass_rates ORDER BY 1"
    assert empty.run(rates) == [("first", "both", 2, 1), ("last", "tools", 0, 0)]
    assert empty.run("SELECT judge FROM sweeps") == [("judge",)]
    assert empty.run("SELECT provenance ->> 'version' FROM runs WHERE job_id = 1") == [("0.1.0",)]
    downgrade(empty, older)
    assert all_rows(empty) == before


@pytest.mark.sample(1)
@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_a_releases_rows_survive_the_way_up_and_down(empty, empty_database_url, release):
    release.restore_database(empty_database_url, PROVIDER_URL)
    released, before = schema.current_revision(empty), all_rows(empty)
    schema.migrate(empty)
    assert schema.current_revision(empty) == REVISIONS[-1] != released
    downgrade(empty, released)
    assert all_rows(empty) == before


@pytest.mark.slow
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_migration_changes_nothing_and_lets_go(
    empty, empty_database_url, redis_url, tmp_path, number, code
):
    schema.migrate(empty, "0002")
    fill_every_table(empty)
    before = described(empty), all_rows(empty)
    with (
        Fleet(Servers(empty_database_url, redis_url), tmp_path) as fleet,
        migration_under_way(fleet) as migration,
    ):
        wait_until(lambda: empty.run(WAITING_FOR_A_LOCK), what="the migration's last step")
        migration.signal(number)
        assert migration.wait() == code
        # What it was waiting for is still held, so Postgres has to notice that it is gone.
        wait_until(lambda: not locked_tables(empty), timeout=30, what="the locks to go")
    assert migration.log.startswith("Migrating the database from schema 0002.")
    assert "Traceback" not in migration.log
    assert schema.current_revision(empty) == "0002"
    assert (described(empty), all_rows(empty)) == before
    schema.migrate(empty)
    schema.require_current(empty)


def test_only_a_migration_with_work_to_do_is_refused_while_workers_run(empty):
    schema.migrate(empty, "0002")
    empty.run("INSERT INTO store.workers VALUES ('old@host', 0, now() + interval '1 hour')")
    with pytest.raises(SweepbenchError, match=r"old@host.*`sweepbench down`"):
        schema.migrate(empty)
    assert schema.current_revision(empty) == "0002"

    notes = []
    empty.run("UPDATE store.workers SET expires_at = now()")
    schema.migrate(empty, notify=notes.append)
    empty.run("UPDATE store.workers SET expires_at = now() + interval '1 hour'")
    schema.migrate(empty, notify=notes.append)
    assert len(notes) == 1


def test_two_migrations_at_once_both_succeed(empty):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: schema.migrate(empty), range(2)))
    assert schema.current_revision(empty) == REVISIONS[-1]


def test_a_shared_database_is_changed_by_migrate_alone(empty, empty_database_url, redis_url):
    servers = Servers(empty_database_url, redis_url)
    empty.run("CREATE TABLE alembic_version AS SELECT 'of another application' AS version_num")
    with pytest.raises(SweepbenchError, match=r"no sweepbench tables.*`sweepbench migrate`"):
        invoke(status, servers)
    assert not described(empty)

    assert f"schema {REVISIONS[-1]}" in invoke(migrate, servers).stdout
    assert "no sweep yet" in invoke(status, servers).stdout
    assert empty.run("TABLE alembic_version") == [("of another application",)]


def test_a_newer_database_is_left_alone(db):
    db.run("UPDATE sweepbench_version SET version_num = '9999'")
    for use in (schema.migrate, schema.require_current):
        with pytest.raises(SweepbenchError, match=r"newer than this sweepbench.*pip install"):
            use(db)
    assert schema.current_revision(db) == "9999"


def test_services_refuse_an_older_schema_and_leave_it_as_it_is(db, servers, tmp_path):
    downgrade(db, REVISIONS[-2])
    with Fleet(servers, tmp_path) as fleet:
        for service in (fleet.start_worker(), fleet.start_scheduler()):
            assert service.wait() == 2
            assert "`sweepbench migrate`" in " ".join(service.log.split())
    assert schema.current_revision(db) == REVISIONS[-2]


@pytest.mark.slow
def test_running_services_leave_when_the_schema_moves_past_them(db, servers, tmp_path):
    with Fleet(servers, tmp_path, SHORT_TIMINGS) as fleet:
        fleet.start_worker()
        wait_for_text(fleet.start_scheduler(), "the active one")
        fleet.wait_for_workers()
        with db.transaction() as tx:
            tx.run("UPDATE sweepbench_version SET version_num = '9999'")
            tx.run("ALTER TABLE store.workers RENAME slots TO places")
        for service in fleet.processes:
            assert service.wait() == 2
            assert "pip install --upgrade" in " ".join(service.log.split())
