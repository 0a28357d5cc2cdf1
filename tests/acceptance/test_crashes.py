"""Processes die, freeze and double up in mid-sweep, and messages go astray."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from sweepbench.broker import QUEUE, RUN_JOB, celery_app, redis_client
from sweepbench.loading.load import load_study
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from tests.support.fleet import wait_until
from tests.support.provider import well_behaved
from tests.support.replies import text, verdicts
from tests.support.trial import bare_fleet, living, new_trial, staff  # noqa: F401

LEADS = "this scheduler is the active one"


@pytest.mark.slow
def test_two_submits_of_one_spec_at_once_make_one_sweep(trial, fleet):
    plan = make_plan(load_study(trial.write(12)))
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda _: submit(fleet.db, plan), range(2)))
    assert sorted((one.is_new, one.added_jobs) for one in both) == [(False, 0), (True, 12)]
    staff(fleet, workers=2)
    trial.assert_whole()


def test_a_frozen_workers_late_replies_are_counted_and_change_no_result(trial, fleet):
    victim, _ = staff(fleet, workers=2)
    late = []

    def script(request):
        # Should a late reply be acted on, the run would show it.
        if request in late:
            return verdicts(False) if request.role == "judge" else text("Too late.")
        return well_behaved(request)

    trial.provider.script = script
    hold = trial.start_and_hold(8)
    late += trial.held_by(victim, hold.requests)
    with victim.frozen():
        hold.release()
        assert trial.finish() == {"passed": 24}
        before = trial.runs("runs::text")

    wait_until(lambda: victim.log.count("stopped: ") == len(late), what="the late attempts to end")
    assert trial.runs("runs::text") == before
    assert {passed for (passed,) in trial.rows("passed", "verdicts")} == {True}
    trial.assert_whole(repeated=late)


def test_a_killed_worker_costs_its_calls_in_flight_and_no_more(trial, fleet):
    victim, _ = staff(fleet, workers=2)
    hold = trial.start_and_hold(8)
    lost = trial.held_by(victim, hold.requests)
    victim.kill()
    hold.release()

    trial.assert_whole(repeated=lost, lost=lost)
    retried = {item: run for item, run in trial.runs().items() if run.attempts > 1}
    assert sorted(retried) == sorted(request.item for request in lost)
    assert all("stopped answering" in run.attempt_errors[0]["error"] for run in retried.values())
    # What the lost calls may have cost stays on the books.
    assert trial.rows("unsettled_usd", "sweeps")[0].unsettled_usd > 0


@pytest.mark.slow
def test_doubled_messages_do_nothing_and_lost_ones_are_sent_again(trial, fleet):
    staff(fleet)
    hold = trial.start_and_hold(4)
    with redis_client(fleet.servers.redis_url) as redis, celery_app(fleet.servers.redis_url) as app:
        wait_until(lambda: redis.delete(QUEUE), what="messages to lose")
        # For jobs that are finished, running and lost alike, and for one that does not exist.
        for job_id in [run.job_id for item, run in trial.runs("job_id").items() if item < 12] * 2:
            app.send_task(RUN_JOB, [job_id])
        app.send_task(RUN_JOB, [10**12])
    hold.release()

    trial.assert_whole()
    assert {run.attempts for run in trial.runs().values()} == {1}


@pytest.mark.parametrize(
    "fate", [signal.SIGKILL, pytest.param(signal.SIGSTOP, marks=pytest.mark.slow)]
)
def test_a_second_scheduler_stands_by_and_takes_over(trial, fleet, fate):
    staff(fleet)
    [first] = living(fleet.schedulers)
    second = fleet.start_scheduler()
    hold = trial.start_and_hold(4, tasks=40)
    wait_until(lambda: "stands by" in second.log, what="the second scheduler")
    assert LEADS not in second.log

    first.signal(fate)
    hold.release()
    trial.assert_whole()
    assert LEADS in second.log
    if fate == signal.SIGSTOP:
        first.signal(signal.SIGCONT)
        wait_until(lambda: "Postgres failed" in first.log, what="it to learn that it is deposed")
    first.kill()


@pytest.mark.slow
def test_new_processes_replay_the_journal_after_all_were_killed(trial, fleet):
    staff(fleet)
    hold = trial.start_and_hold(4)
    for process in living(fleet.processes):
        process.kill()
    hold.release()

    staff(fleet)
    trial.assert_whole(repeated=hold.requests, lost=hold.requests)
