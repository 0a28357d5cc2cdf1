"""Redis and Postgres go away in mid-sweep, and the same processes carry on when they are back."""

import time

import pytest

from sweepbench.broker import redis_client
from sweepbench.cli.cancel import cancel
from tests.support.fleet import SHORT_TIMINGS, Fleet, wait_until
from tests.support.local import wait_for_text
from tests.support.servers import PrivateServers
from tests.support.trial import new_trial, staff  # noqa: F401

LEASE_SECONDS = float(SHORT_TIMINGS["SWEEPBENCH_LEASE_SECONDS"])


@pytest.fixture(scope="module")
def private():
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


@pytest.mark.parametrize("fate", [pytest.param("stop", marks=pytest.mark.slow), "wipe"])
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
