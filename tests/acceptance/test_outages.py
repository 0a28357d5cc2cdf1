"""Redis and Postgres go away in mid-sweep, and the same processes carry on when they are back."""

import time

import pytest

from sweepbench.broker import redis_client
from sweepbench.cli.controlling import cancel
from tests.support.fleet import SHORT_TIMINGS, Fleet, wait_until
from tests.support.local import wait_for_text
from tests.support.servers import PrivateServers
from tests.support.trial import new_trial, staff  # noqa: F401

LEASE_SECONDS = float(SHORT_TIMINGS["SWEEPBENCH_LEASE_SECONDS"])


@pytest.fixture(scope="module")
def private(server_programs):
    with PrivateServers() as private:
        yield private


@pytest.fixture(scope="module")
def fleet(private, tmp_path_factory):
    with Fleet(private.servers, tmp_path_factory.mktemp("fleet"), SHORT_TIMINGS) as fleet:
        staff(fleet)
        yield fleet


def test_redis_is_emptied_while_it_runs(trial, fleet):
    hold = trial.start_and_hold(4)
    with redis_client(fleet.servers.redis_url) as redis:
        redis.flushall()
    hold.release()
    trial.assert_whole()


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["stop", "wipe"])
def test_redis_is_restarted(trial, private, fate):
    hold = trial.start_and_hold(4)
    getattr(private.redis, fate)()
    hold.release()
    trial.wait_for_journal(hold.requests)
    assert trial.says_why_it_waits("Redis is not answering")
    private.redis.start()
    trial.assert_whole()


@pytest.mark.parametrize(
    ("fate", "seconds"),
    [("kill", LEASE_SECONDS + 0.5), pytest.param("stop", 60, marks=pytest.mark.slow)],
)
def test_replies_are_held_through_an_outage_of_postgres_that_outlasts_their_leases(
    trial, fleet, private, fate, seconds
):
    hold = trial.start_and_hold(4)
    getattr(private.postgres, fate)()
    hold.release()
    wait_until(lambda: all(request.answered for request in hold.requests), what="the replies")
    time.sleep(seconds)  # The outage itself.
    private.postgres.start()

    trial.assert_whole()
    assert all(process.is_running for process in fleet.processes)


@pytest.mark.slow
def test_a_call_that_waited_for_postgres_is_not_sent_once_its_job_has_gone(trial, fleet):
    blocked = "SELECT FROM pg_locks WHERE relation = 'store.reservations'::regclass AND NOT granted"
    # The job under test is a second repeat, so that no probe meets the lock before it.
    trial.start(1, judged=False)
    trial.assert_whole()
    calls = len(trial.provider.requests)
    with fleet.db.transaction() as tx:
        tx.run("LOCK store.reservations IN EXCLUSIVE MODE")
        fleet.db.run(
            """
            WITH job AS (
                INSERT INTO store.jobs (cell_id, task_key, repeat)
                SELECT cell_id, task_key, 2 FROM store.jobs ORDER BY id DESC LIMIT 1
            )
            UPDATE store.sweeps SET state = 'active' WHERE name = %(name)s
            """,
            name=trial.name,
        )
        wait_until(lambda: fleet.db.run(blocked), what="the call to wait for its reservation")
        trial.command(cancel)
        trial.wait_for_heartbeat()
    wait_for_text(fleet.workers[0], "stopped: it was cancelled")

    assert len(trial.provider.requests) == calls
    assert trial.rows("unsettled_usd", "sweeps") == [(0,)]


REFUSE = """
    CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN RAISE ''{words}'' USING ERRCODE = ''{state}''; END';
    CREATE TRIGGER refuse BEFORE INSERT ON store.calls EXECUTE FUNCTION refuse()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("state", "words"), [("53100", "No space left on device"), ("42501", "permission denied")]
)
def test_replies_are_held_whatever_postgres_refuses_them_with(trial, fleet, state, words):
    hold = trial.start_and_hold(4)
    for statement in REFUSE.format(state=state, words=words).split(";\n"):
        fleet.db.run_with_retry(statement)
    hold.release()
    wait_until(lambda: trial.says_why_it_waits(words), what="status to name the cause")
    fleet.db.run("DROP FUNCTION refuse CASCADE")
    trial.assert_whole()


@pytest.mark.slow
def test_replies_are_held_while_postgres_is_read_only(trial, fleet):
    def set_read_only(value):
        fleet.db.run_with_retry(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        fleet.db.run("SELECT pg_reload_conf()")
        shown = "SHOW default_transaction_read_only"
        wait_until(lambda: fleet.db.run(shown) == [(value,)], what="the setting to take hold")

    hold = trial.start_and_hold(4)
    set_read_only("on")
    try:
        hold.release()
        wait_until(lambda: trial.says_why_it_waits("read-only"), what="status to name the cause")
        time.sleep(LEASE_SECONDS + 0.5)  # The outage itself.
    finally:
        set_read_only("off")
    trial.assert_whole()
