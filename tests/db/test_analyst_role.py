"""The analysts' role reads our views, and can do nothing else."""

from contextlib import closing

import pytest
from sqlalchemy import make_url
from sqlalchemy.exc import DBAPIError

from sweepbench.db import schema, tables
from sweepbench.db.connection import Database
from sweepbench.records.runs import ModelStep, ToolCall, Verdict
from tests.support.stored import runs_of, store_sweep

PASSWORD = "it's 100% :odd %(x)s \\"


def log_in(database_url, user, password):
    url = make_url(database_url).set(username=user, password=password)
    return closing(Database(url.render_as_string(hide_password=False)))


@pytest.fixture
def analyst(db, database_url, monkeypatch):
    db.run("CREATE VIEW salaries AS SELECT 'of another application' AS secret")
    monkeypatch.setenv(schema.ANALYST_PASSWORD, PASSWORD)
    assert schema.provide_analyst_role(db)
    with log_in(database_url, schema.ANALYST_ROLE, PASSWORD) as analyst:
        yield analyst


def test_it_reads_in_every_view_what_the_owner_does(db, analyst):
    steps = (ModelStep(text="Hi.", input_tokens=5, output_tokens=1), ToolCall(name="look_up"))
    judged = {"judge": [Verdict("polite", True, "It is.")]}
    runs = [run for id_ in "ab" for run in runs_of(id_, "PPF", steps=steps, verdicts=judged)]
    store_sweep(db, "s", runs, judge="judge")
    views = db.run(
        "SELECT viewname FROM pg_views WHERE schemaname = 'public' AND viewname <> 'salaries'"
    )
    assert ("pass_rates",) in views
    for (view,) in views:
        everything = f"SELECT v::text FROM {view} v ORDER BY 1"
        assert analyst.run(everything) == db.run(everything)


def test_it_can_do_nothing_else(analyst):
    for statement in (
        *(f"SELECT FROM {table}" for table in tables.metadata.tables),
        "SELECT FROM store.named_cells",
        "SELECT FROM salaries",
        "UPDATE sweepbench_version SET version_num = '0'",
        "DELETE FROM store.jobs",
        "CREATE TABLE mine ()",
        "DROP VIEW runs CASCADE",
        "CREATE ROLE friend",
    ):
        with pytest.raises(DBAPIError, match=r"permission denied|must be owner"):
            analyst.run(statement)


def test_an_owner_who_may_not_manage_roles_can_still_migrate(empty_database_url, monkeypatch):
    with closing(Database(empty_database_url)) as administrator:
        administrator.run("CREATE ROLE plain_owner LOGIN PASSWORD 'plain'")
        name = make_url(empty_database_url).database
        administrator.run(f"ALTER DATABASE {name} OWNER TO plain_owner")
    monkeypatch.setenv(schema.ANALYST_PASSWORD, PASSWORD)
    with log_in(empty_database_url, "plain_owner", "plain") as owner:
        schema.migrate(owner)
        assert not schema.provide_analyst_role(owner)
        assert owner.run("SELECT FROM runs") == []
