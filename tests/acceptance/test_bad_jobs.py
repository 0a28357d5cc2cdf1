"""Jobs that hang, raise, swell, hold what Postgres cannot, or kill their worker."""

import json
import signal

import pytest

from sweepbench.cli.controlling import cancel
from tests.support.fleet import wait_until
from tests.support.local import wait_for_text
from tests.support.provider import well_behaved
from tests.support.replies import call, error, hang, text, trickle
from tests.support.trial import Hold, bare_fleet, living, new_trial, staff  # noqa: F401

# A stuck process is ended by CPU time, which passes slowly on a busy machine.
CPU_PATIENCE_SECONDS = 600
ODD = "a\x00b\ud800c"
CLEANED = "a\ufffdb\ufffdc"


def tool_steps(run):
    return [step for step in run.trajectory if step["type"] == "tool"]


@pytest.mark.slow
def test_a_model_that_hangs_or_trickles_is_given_up_on(trial, fleet):
    staff(fleet)
    stalls = {1: hang(), 2: trickle(seconds_per_byte=0.2)}
    trial.provider.script = lambda request: stalls.get(request.item) or well_behaved(request)
    model = trial.provider.model(timeout_seconds=1, max_retries=1)
    trial.start(2, models=[model], judged=False)

    assert trial.finish() == {"error": 2}
    assert {run.reason for run in trial.runs().values()} == {"timeout"}
    assert [len(trial.provider.seen(item=item)) for item in stalls] == [2, 2]


def test_a_tool_that_raises_or_exits_is_a_failed_call(trial, fleet):
    staff(fleet)
    tool = """
        if item == 1: raise RuntimeError("out of order")
        if item == 2: sys.exit(1)
    """
    trial.start(3, tool=tool)
    assert set(trial.finish()) <= {"passed", "failed"}
    calls = {item: tool_steps(run)[0] for item, run in trial.runs("trajectory").items()}
    assert [calls[item]["status"] for item in (1, 2, 3)] == ["failed", "failed", "ok"]
    assert "out of order" in trial.provider.seen(item=1, turn=1)[0].text


@pytest.mark.slow
def test_replies_and_tool_results_of_many_megabytes_are_stored_whole(trial, fleet):
    staff(fleet)
    long = "x" * 8_000_000
    trial.provider.script = lambda r: text(long) if r.turn else well_behaved(r)
    trial.start(1, tool="return 'y' * 8_000_000", judged=False)

    assert trial.finish() == {"passed": 1}
    [run] = trial.runs("reply, trajectory").values()
    assert (run.reply == long, len(tool_steps(run)[0]["result"])) == (True, 8_000_000)


def test_nul_surrogates_and_nan_anywhere_leave_a_run_that_can_be_queried(trial, fleet):
    staff(fleet)
    verdict = json.dumps({"count": {"reason": ODD, "passed": True}})
    odd_replies = {
        (1, "agent", 1): text(ODD),
        (1, "judge", 0): text(verdict),
        (2, "agent", 0): call("look_up", {"item": 2, ODD: [ODD]}),
        (3, "agent", 0): call(ODD, '{"item": NaN}'),
        (4, "agent", 0): call("look_up", '{"item": 1e999}'),
        (5, "agent", 1): error(500, ODD),
        (6, "judge", 0): error(500, ODD),
    }
    trial.provider.script = lambda r: odd_replies.get((r.item, r.role, r.turn)) or well_behaved(r)
    tool = f"""
        if item == 7: return {{{ODD!a}: float("nan")}}
        if item == 8: raise ValueError({ODD!a})
    """
    trial.start(8, tool=tool)
    trial.finish()

    runs = trial.runs("outcome, reason, detail, reply, sanitized, trajectory")
    assert (runs[1].outcome, runs[1].reply, runs[1].sanitized) == ("passed", CLEANED, True)
    assert tool_steps(runs[2])[0]["arguments"][CLEANED] == [CLEANED]
    assert tool_steps(runs[3])[0]["name"] == CLEANED
    assert (runs[3].outcome, runs[4].outcome) == ("failed", "failed")
    assert (runs[5].outcome, runs[5].reason) == ("error", "provider_error")
    assert runs[6].outcome == "unjudged"
    assert "NaN" in tool_steps(runs[7])[0]["result"]
    assert CLEANED in tool_steps(runs[8])[0]["result"]
    assert (CLEANED,) in trial.rows("reason", "verdicts")
    for view in ("tool_calls", "model_calls", "tool_failures", "failure_reasons", "pass_rates"):
        assert trial.rows(f"to_jsonb({view})", view)


@pytest.mark.slow
def test_tools_that_never_return_are_abandoned_and_their_worker_restarts(trial, fleet):
    [worker] = staff(fleet)
    trial.start(8, tool="threading.Event().wait()", tool_timeout_seconds=0.2)
    assert set(trial.finish()) <= {"passed", "failed"}
    for run in trial.runs("trajectory").values():
        assert "timed out" in tool_steps(run)[0]["result"]

    wait_until(lambda: worker.log.count("is ready") == 2, what="the worker to restart")
    assert "8 tool calls that never returned" in worker.log
    assert trial.journalled() == [request.number for request in trial.provider.requests]


@pytest.mark.parametrize(
    "deed",
    [
        pytest.param("os.kill(os.getpid(), signal.SIGKILL)", id="kill"),
        pytest.param("re.match('(a+)+b', 'a' * 99)", id="hold the GIL", marks=pytest.mark.slow),
    ],
)
def test_a_job_that_kills_its_worker_ends_in_error_and_its_neighbours_finish(trial, fleet, deed):
    [worker] = staff(fleet)
    neighbours = Hold(trial.provider, lambda request: request.turn == 1)
    # The culprit strikes only when its neighbours are at work beside it.
    go = trial.folder / "go"
    wait = f"while not os.path.exists({str(go)!r}): threading.Event().wait(0.02)"
    trial.start(3, tool=f"if item == 1:\n    {wait}\n    {deed}", tool_timeout_seconds=600)
    for deaths in (1, 2):
        neighbours.wait_for(2 * deaths)
        go.touch()
        assert worker.wait(CPU_PATIENCE_SECONDS) < 0
        go.unlink()
        [worker] = staff(fleet)
    go.touch()
    neighbours.release()

    assert trial.finish(CPU_PATIENCE_SECONDS) == {"error": 1, "passed": 2}
    runs = trial.runs()
    assert (runs[1].reason, runs[1].attempts) == ("killed_worker", 4)
    assert (runs[2].attempts, runs[3].attempts) == (3, 3)
    assert len(trial.provider.seen(item=1)) == 1
    assert living(fleet.workers) == [worker]
    assert f"sweep={trial.name} job=" in worker.log.partition("killed its process")[0][-200:]


BLOCKS_FOR_EVER = """
import pathlib, threading

def build(model, tools, system_prompt):
    def answer(messages):
        # Python waits for such a thread before it exits.
        threading.Thread(target=threading.Event().wait, daemon=False).start()
        pathlib.Path({mark!r}).touch()
        threading.Event().wait()

    return answer
"""


@pytest.mark.slow
@pytest.mark.parametrize("cancelled", [True, False])
def test_an_agent_that_blocks_for_ever_does_not_block_a_drain(trial, fleet, tmp_path, cancelled):
    [worker] = staff(fleet)
    (tmp_path / "agent.py").write_text(BLOCKS_FOR_EVER.format(mark=str(mark := tmp_path / "began")))
    trial.start(1, judged=False, agents=[{"name": "stuck", "factory": "agent.py:build"}])
    wait_until(mark.exists, what="the agent to begin")
    if cancelled:
        trial.command(cancel)
    worker.signal(signal.SIGTERM)
    assert worker.wait() == 0
    assert trial.outcomes == {"cancelled" if cancelled else "pending": 1}


@pytest.mark.slow
def test_a_drain_puts_no_time_out_on_the_sockets_of_a_tool(trial, fleet):
    [worker] = staff(fleet)
    tool = "import socket\nreturn f'time-out: {socket.getdefaulttimeout()}'"
    hold = trial.start_and_hold(1, 1, lambda r: r.role == "agent", judged=False, tool=tool)
    worker.signal(signal.SIGTERM)
    wait_for_text(worker, "is draining")
    trial.wait_for_heartbeat()
    hold.release()
    assert worker.wait() == 0
    staff(fleet)
    assert trial.finish() == {"passed": 1}
    assert "time-out: None" in trial.provider.seen(role="agent", turn=1)[0].text
