"""Pause, resume, cancel, retry, Ctrl-C, SIGTERM and status, on a sweep that is under way."""

import re
import signal

import pytest

from sweepbench.cli.controlling import cancel, pause, resume, retry
from tests.support.commands import command_agent
from tests.support.fleet import wait_until
from tests.support.local import wait_for_text
from tests.support.provider import well_behaved
from tests.support.replies import error, slow, text
from tests.support.trial import PRICED, Hold, Trial, bare_fleet, new_trial, staff  # noqa: F401


def second_turn(request):
    """Each job that this catches still has its judge's call to make."""
    return request.role == "agent" and request.turn == 1 and request.item > 4


@pytest.mark.slow
def test_status_says_that_nothing_runs_and_then_the_log_names_each_attempt(trial, fleet):
    trial.start(3)
    assert trial.says_why_it_waits("no workers")
    assert trial.says_why_it_waits("no schedulers")
    [worker] = staff(fleet)
    trial.assert_whole()
    assert not trial.says_why_it_waits("")
    for run in trial.runs("job_id").values():
        wait_for_text(worker, f"sweep={trial.name} job={run.job_id} attempt=1 passed")


def test_pause_keeps_the_replies_in_flight_and_resume_repeats_none(trial, fleet):
    staff(fleet)
    hold = trial.start_and_hold(4, chosen=second_turn)
    assert "Paused" in trial.command(pause)
    trial.wait_for_heartbeat()
    calls = len(trial.provider.requests)
    hold.release()
    wait_until(lambda: trial.outcomes == {"passed": 4, "pending": 20}, what="the jobs to stop")

    assert len(trial.journalled()) == len(trial.provider.requests) == calls
    assert trial.says_why_it_waits(f"`sweepbench resume {trial.name}`")
    trial.command(resume)
    trial.assert_whole()


def test_cancel_ends_jobs_at_once_and_counts_their_last_replies(trial, fleet):
    staff(fleet)
    hold = trial.start_and_hold(4, chosen=second_turn)
    assert "Cancelled 20 jobs" in trial.command(cancel)
    assert trial.outcomes == {"passed": 4, "cancelled": 20}
    calls = len(trial.provider.requests)
    hold.release()
    trial.wait_for_journal(hold.requests)

    assert (trial.state, trial.outcomes) == ("cancelled", {"passed": 4, "cancelled": 20})
    assert len(trial.provider.requests) == calls
    trial.command(resume)
    trial.assert_whole()


def test_resume_straight_after_cancel_repeats_no_call_in_flight(trial, fleet):
    staff(fleet)
    hold = trial.start_and_hold(2, tasks=6, chosen=second_turn)
    trial.command(cancel)
    trial.command(resume)
    assert trial.outcomes["running"] >= 2
    trial.wait_for_heartbeat()
    hold.release()
    trial.assert_whole()


def test_retry_takes_up_errors_and_unjudged_runs_and_pays_only_for_what_is_missing(trial, fleet):
    staff(fleet)

    def faulty(request):
        if (request.item, request.turn) == (1, 1):
            return error(500)
        return (
            text("Hm.") if (request.item, request.role) == (2, "judge") else well_behaved(request)
        )

    trial.provider.script = faulty
    trial.start(3)
    assert trial.finish() == {"error": 1, "unjudged": 1, "passed": 1}
    assert trial.says_why_it_waits(f"`sweepbench retry {trial.name}`")

    trial.provider.script, calls = well_behaved, len(trial.provider.requests)
    assert "Retrying 2 jobs" in trial.command(retry)
    assert trial.finish() == {"passed": 3}
    new = sorted((r.item, r.role, r.turn) for r in trial.provider.requests[calls:])
    assert new == [(1, "agent", 1), (1, "judge", 0), (2, "judge", 0)]


@pytest.mark.slow
def test_cancelled_jobs_can_be_resumed_after_a_retry_has_finished_the_sweep(trial, fleet):
    staff(fleet)
    trial.provider.script = lambda r: error(500) if r.item == 1 else well_behaved(r)
    hold = trial.start_and_hold(1, tasks=2, chosen=lambda request: request.item == 2)
    wait_until(lambda: trial.outcomes["error"])
    trial.command(cancel)
    hold.release()
    trial.provider.script = well_behaved
    trial.command(retry)
    assert trial.finish() == {"passed": 1, "cancelled": 1}
    trial.command(resume)
    assert trial.finish() == {"passed": 2}


def test_ctrl_c_pauses_and_says_how_to_go_on(trial, fleet):
    staff(fleet)
    hold = Hold(trial.provider)
    run = fleet.start("run", trial.write(24))
    hold.wait_for(4)
    wait_for_text(run, "Submitted")
    run.signal(signal.SIGINT)

    assert run.wait() == 130
    assert f"`sweepbench resume {trial.name}`" in re.sub(r"\s+", " ", run.log)
    assert "Traceback" not in run.log
    assert trial.state == "paused"
    hold.release()
    trial.start(24)
    trial.assert_whole()


@pytest.mark.slow
def test_two_sweeps_share_the_workers(trial, fleet):
    staff(fleet)
    provider, later = trial.provider, Trial(fleet, trial.provider, trial.folder / "later")
    provider.script = lambda request: slow(well_behaved(request), 0.01)
    hold = trial.start_and_hold(4, tasks=100, chosen=second_turn, judged=False)
    later.start(36, models=[provider.model("later")], judged=False)
    hold.release()
    assert (later.finish(), trial.finish()) == ({"passed": 36}, {"passed": 100})

    its_calls = provider.seen(model="later", role="agent")
    all_calls_meanwhile = its_calls[-1].number - its_calls[0].number + 1
    assert 1 / 3 < len(its_calls) / all_calls_meanwhile < 3 / 4


def test_status_names_a_limit(trial, fleet):
    staff(fleet)
    limited = trial.provider.model(**PRICED, limits={"concurrent": 1})
    hold = trial.start_and_hold(1, tasks=4, chosen=lambda r: r.role == "agent", models=[limited])
    wait_until(lambda: trial.says_why_it_waits("limit"), what="status to name the limit")
    hold.release()
    trial.assert_whole()


def test_status_names_the_budget(trial, fleet):
    staff(fleet)
    trial.start(24, budget_usd=0.01)
    wait_until(lambda: trial.state == "paused")
    assert trial.says_why_it_waits("budget of $0.01 is used up")
    trial.start(24, budget_usd=1)
    trial.assert_whole()


WITH_THE_TIME = """
    prompt = f"{input()} It is {time.time()}."
    for _ in range(4):
        said = ask(prompt)["content"]
    print(said)
"""


@pytest.mark.slow
def test_a_budget_pause_lets_runs_that_cannot_replay_finish(trial, fleet):
    staff(fleet)
    trial.provider.script = lambda request: text(usage={"completion_tokens": 100})
    # A call costs a cent, and so a run four.
    model = trial.provider.model(price={"input": 0, "output": 100}, max_output_tokens=100)
    spec = {"agents": [command_agent(trial.folder, WITH_THE_TIME)], "models": [model]}
    spec |= {"judged": False, "task": {"expected_tool_calls": []}}
    trial.start(12, budget_usd=0.23, **spec)
    wait_until(lambda: trial.state == "paused" and not trial.outcomes.get("running"))
    assert trial.outcomes == {"passed": 5, "pending": 7}
    trial.start(12, budget_usd=1, **spec)
    wait_until(lambda: trial.outcomes == {"passed": 12})
    # Only the sixth run was cut off.
    assert sum(request.role != "probe" for request in trial.provider.requests) < 48 + 4


def test_status_names_a_missing_key(trial, fleet):
    staff(fleet)
    trial.start(2, models=[trial.provider.model(api_key_env="UNSET_KEY")], judged=False)
    wait_until(lambda: trial.says_why_it_waits("UNSET_KEY is not set"), what="status to say so")
    assert not trial.provider.requests


@pytest.mark.slow
@pytest.mark.parametrize("lost_leases", [0, 2], ids=["in the worker", "alone"])
def test_jobs_that_outlast_a_drain_are_handed_back_before_their_next_call(
    trial, fleet, lost_leases
):
    staff(fleet, workers=0)
    hold = Hold(trial.provider, lambda request: request.turn == 1)
    trial.start(2)
    fleet.db.run("UPDATE store.jobs SET lost_leases = %(n)s WHERE attempt = 0", n=lost_leases)
    [worker] = staff(fleet)
    hold.wait_for(2)
    worker.signal(signal.SIGTERM)
    wait_for_text(worker, "hands its jobs back")
    trial.wait_for_heartbeat()
    hold.release()

    assert worker.wait() == 0
    assert trial.outcomes == {"pending": 2}
    staff(fleet)
    trial.assert_whole()


def test_sigterm_lets_a_worker_store_its_calls_and_take_no_more_jobs(trial, fleet):
    [worker] = staff(fleet)
    hold = trial.start_and_hold(4)
    worker.signal(signal.SIGTERM)
    wait_for_text(worker, "is draining")
    hold.release()

    assert worker.wait() == 0
    assert set(trial.outcomes) == {"passed", "pending"}
    assert len({request.item for request in trial.provider.seen(role="agent")}) == 8
    assert trial.journalled() == [request.number for request in trial.provider.requests]
    assert fleet.live_workers() == []


@pytest.mark.slow
def test_running_a_finished_sweep_with_errors_again_points_to_retry(trial, fleet):
    staff(fleet)
    trial.provider.script = lambda r: error(400, "No.") if r.item == 1 else well_behaved(r)
    trial.start(2, judged=False)
    assert trial.finish() == {"error": 1, "passed": 1}
    code, _, stderr = fleet.cli("run", trial.spec)
    assert code == 3
    assert f"`sweepbench retry {trial.name}` takes up 1 job " in stderr
    assert "--fresh" not in stderr
