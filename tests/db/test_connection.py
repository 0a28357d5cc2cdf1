"""`persist` takes a short cut past SQLAlchemy, and must still behave as `run` does."""

from contextlib import closing

import pytest
from sqlalchemy.exc import IntegrityError

from sweepbench.db.connection import Database


@pytest.fixture
def db(fleet):
    with closing(Database(fleet.servers.database_url, connections=1)) as db:
        db.run("CREATE TEMPORARY TABLE seen (number int PRIMARY KEY)")
        yield db


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT",
        "SELECT 1 WHERE false",
        "DELETE FROM seen",
        "SELECT 1 AS id, 2 AS id, 3, count(*), 'x' AS \"class\"",
        "SELECT 1.5, '[1]'::jsonb, 'a'::bytea, ARRAY[1], '2027-01-01'::timestamptz, '100%%', NULL",
    ],
)
def test_both_ways_give_the_same_rows(db, statement):
    assert db.run_with_retry(statement) == [tuple(row) for row in db.run(statement)]


def test_a_change_that_returns_two_columns_of_one_name_is_made_once(db):
    statement = "INSERT INTO seen VALUES (%(n)s) ON CONFLICT DO NOTHING RETURNING number, number"
    [row] = db.run_with_retry(statement, n=7)
    assert (row, row.number) == ((7, 7), 7)


def test_a_fault_that_is_no_outage_is_raised(db):
    with pytest.raises(IntegrityError):
        db.run_with_retry("INSERT INTO seen VALUES (1), (1)")


def test_a_connection_that_the_server_ended_is_replaced(db, fleet):
    [(ended,)] = db.run_with_retry("SELECT pg_backend_pid()")
    fleet.db.run("SELECT pg_terminate_backend(%(pid)s, 5000)", pid=ended)
    assert db.run_with_retry("SELECT pg_backend_pid()") != [(ended,)]
