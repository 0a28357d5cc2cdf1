"""Every way of running a statement gives the same rows and raises the same errors."""

import socket
from contextlib import closing, nullcontext

import pytest
from sqlalchemy import Row
from sqlalchemy.exc import IntegrityError, OperationalError

from sweepbench.db.connection import Database, is_outage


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
def test_rows_are_those_that_sqlalchemy_reads(db, statement):
    with db.transaction() as tx:
        result = tx.connection.exec_driver_sql(statement, {})
        expected = [tuple(row) for row in result] if result.returns_rows else []
        in_transaction = tx.run(statement)
    for rows in (in_transaction, db.run(statement), db.run_with_retry(statement)):
        assert rows == expected
        assert all(isinstance(row, Row) for row in rows)


def test_a_column_is_found_by_any_name(db):
    [row] = db.run('SELECT 7 AS count, 8 AS index, 9 AS "class"')
    assert (row.count, row.index, row[2]) == (7, 8, 9)
    assert row._asdict() == {"count": 7, "index": 8, "class": 9}
    with pytest.raises(AttributeError, match="cuont"):
        _ = row.cuont


def test_a_failed_transaction_is_rolled_back_and_its_values_stay_out_of_the_error(db):
    def change(tx):
        tx.copy("COPY seen FROM STDIN", [(1,)])
        tx.run("INSERT INTO seen SELECT 1 WHERE %(text)s <> ''", text="private")

    with pytest.raises(IntegrityError) as raised:
        db.atomically(change)
    assert "private" not in str(raised.value)
    assert db.run("SELECT number FROM seen") == []


def test_one_lost_connection_renews_the_whole_pool(fleet):
    backend = "SELECT pg_backend_pid()"
    with closing(Database(fleet.servers.database_url, connections=2)) as db:
        with db.transaction() as tx:
            ended = [*tx.run(backend), *db.run(backend)]
        for (pid,) in ended:
            fleet.db.run("SELECT pg_terminate_backend(%(pid)s, 5000)", pid=pid)
        with pytest.raises(OperationalError) as raised:
            db.run(backend)
        assert is_outage(raised.value)
        with db.transaction() as tx:
            assert not {*tx.run(backend), *db.run(backend)} & set(ended)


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


@pytest.mark.parametrize("in_a_transaction", [False, True])
def test_a_server_that_takes_no_connection_is_an_outage(in_a_transaction):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        db = Database(f"postgresql://nobody@127.0.0.1:{deaf.getsockname()[1]}/none")
        with (
            pytest.raises(OperationalError) as raised,
            db.transaction() if in_a_transaction else nullcontext(db) as runner,
        ):
            runner.run("SELECT 1")
    assert is_outage(raised.value)
