"""A job that is told to stop gives up waiting, but never on a paid reply or a result."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.llm.faults import Interrupted
from sweepbench.system import waiting
from sweepbench.usercode.time_limit import count_abandoned_threads
from sweepbench.worker.leases import Leases
from tests.support.fleet import PATIENCE_SECONDS, wait_until
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import hang, text

SLOW_TOOL = """
import pathlib, time

def look_up(item: int) -> str:
    '''Say how many of an item are in stock.'''
    folder = pathlib.Path({folder!r})
    (folder / "started").touch()
    while not (folder / "released").exists():
        time.sleep(0.02)
    return "3"
"""


@pytest.fixture
def threads():
    pool = ThreadPoolExecutor()
    yield pool
    pool.shutdown(wait=False)


@contextmanager
def stopped_lease():
    with Leases(600).holding(None, time.monotonic()) as lease:
        lease.stop("paused")
        yield lease


def as_stopped_job(function, *arguments):
    with stopped_lease():
        return function(*arguments)


def stop(sweep, how):
    """Pause or cancel the sweep, and make the heartbeat by which its jobs learn of it."""
    if how == "pause":
        sweeps.pause_if_active(sweep.db, sweep.id)
    else:
        sweep.db.atomically(lambda tx: sweeps.cancel(tx, sweep.id))
    sweep.runtime.leases.renew(sweep.db)


def job_states(sweep):
    statement = """
        SELECT j.state FROM store.jobs j JOIN store.cells c ON c.id = j.cell_id
        WHERE c.sweep_id = %(id)s ORDER BY j.id
    """
    return [row.state for row in sweep.db.run(statement, id=sweep.id)]


@pytest.mark.sample(1)
@pytest.mark.parametrize(("how", "state"), [("pause", "pending"), ("cancel", "cancelled")])
def test_a_job_leaves_a_slow_tool_and_is_not_scored(sweep, threads, how, state):
    domain = sweep.folder / "domains" / "stock"
    domain.mkdir(parents=True)
    (domain / "tools.py").write_text(SLOW_TOOL.format(folder=str(sweep.folder)))
    sweep.submit(domain={"tools": []}, tool_timeout_seconds=600)
    sweep.probe()
    [job_id] = sweep.queue()
    abandoned = count_abandoned_threads()
    try:
        job = threads.submit(sweep.attempt, job_id)
        wait_until((sweep.folder / "started").exists)
        stop(sweep, how)
        assert job.result(PATIENCE_SECONDS) == "stopped"
        # The tool is still within its limit, so it is no reason to restart the worker.
        assert count_abandoned_threads() <= abandoned
    finally:
        (sweep.folder / "released").touch()
    assert job_states(sweep) == [state]

    sweep.db.atomically(lambda tx: sweeps.resume(tx, sweep.id))
    assert [sweep.attempt(job_id) for job_id in sweep.queue()] == ["passed"]
    assert len(sweep.requests()) == 2


def test_a_reply_on_its_way_is_stored_while_a_job_behind_it_leaves_the_limiter(sweep, threads):
    released = threading.Event()
    sweep.script(hang(released, text("3")))
    limits = {"group": sweep.name, "concurrent": 1}
    sweep.submit(tasks=2, model={"limits": limits}, task={"expected_tool_calls": []})
    sweep.probe()
    first, second = sorted(sweep.queue())
    paying = threads.submit(sweep.attempt, first)
    sweep.provider.wait_for(role="agent")
    behind = threads.submit(sweep.attempt, second)
    wait_until(lambda: len(sweep.runtime.leases.claims()) == 2)
    stop(sweep, "pause")
    assert behind.result(PATIENCE_SECONDS) == "stopped"
    assert not paying.done()
    released.set()
    assert paying.result(PATIENCE_SECONDS) == "passed"
    assert job_states(sweep) == ["passed", "pending"]
    assert len(sweep.calls()) == len(sweep.requests()) == 1


def test_a_read_leaves_the_queue_for_a_connection_and_a_write_stays(runtime, threads):
    with closing(Database(runtime.servers.database_url, connections=1)) as db:
        with db.transaction() as tx:
            tx.run("CREATE TEMPORARY TABLE kept (number int)")
            write = threads.submit(as_stopped_job, db.run_with_retry, "INSERT INTO kept VALUES (1)")
            for _ in range(2):
                read = threads.submit(as_stopped_job, db.run_with_retry, "SELECT 1")
                assert isinstance(read.exception(PATIENCE_SECONDS), Interrupted)
        write.result(PATIENCE_SECONDS)
        assert as_stopped_job(db.run, "SELECT number FROM kept") == [(1,)]


def test_a_read_gives_up_on_an_outage_and_a_write_outlasts_it(runtime, threads):
    with closing(Database(runtime.servers.database_url)) as db:
        # Each statement fails as it would in a shutdown, until the sequence is moved on.
        db.run("CREATE SEQUENCE outage")
        db.run(
            """
            CREATE FUNCTION flaky() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
                IF nextval('outage') < 1e6 THEN RAISE admin_shutdown; END IF;
                RETURN 1;
            END $$
            """
        )
        db.run("CREATE TABLE written (number int)")
        insert = "INSERT INTO written VALUES (flaky())"
        write = threads.submit(as_stopped_job, db.run_with_retry, insert)
        try:
            wait_until(lambda: write.done() or db.run("SELECT last_value > 3 FROM outage")[0][0])
            read = threads.submit(as_stopped_job, db.run_with_retry, "SELECT flaky()")
            assert isinstance(read.exception(PATIENCE_SECONDS), Interrupted)
        finally:
            db.run("SELECT setval('outage', 1000000)")
        write.result(PATIENCE_SECONDS)
        assert db.run("SELECT number FROM written") == [(1,)]


def test_a_job_leaves_the_queue_for_the_catalog(sweep, threads):
    sweep.submit(tasks=2)
    sweep.probe()
    first, second = sorted(sweep.queue())
    # A new revision is read afresh, and the first job cannot finish reading it.
    sweep.db.run("UPDATE store.sweeps SET revision = revision + 1 WHERE id = %(id)s", id=sweep.id)
    blocked = "SELECT FROM pg_locks WHERE relation = 'store.snapshots'::regclass AND NOT granted"
    with sweep.db.transaction() as tx:
        tx.run("LOCK store.snapshots")
        reading = threads.submit(sweep.attempt, first)
        wait_until(lambda: sweep.db.run(blocked))
        behind = threads.submit(sweep.attempt, second)
        wait_until(lambda: len(sweep.runtime.leases.claims()) == 2)
        stop(sweep, "pause")
        assert behind.result(PATIENCE_SECONDS) == "stopped"
        assert not reading.done()
    assert reading.result(PATIENCE_SECONDS) == "stopped"
    assert job_states(sweep) == ["pending", "pending"]


def test_an_interruption_that_was_swallowed_still_keeps_the_result_from_being_stored():
    with stopped_lease() as lease:
        assert waiting.wait_for(lambda _: True)
        lease.raise_if_cut_short()
        with pytest.raises(Interrupted):
            waiting.sleep(600)
        with pytest.raises(Interrupted):
            lease.raise_if_cut_short()
    # Outside the job, the same thread waits as usual.
    assert not waiting.wait_for(threading.Event().wait, 0.01)
