"""Which calls a fault hits, what it does to a tool, and how the run is then scored."""

from dataclasses import replace

import pytest

from sweepbench.analysis.explaining.divergence import first_divergence
from sweepbench.episode.checking import check, score_run
from sweepbench.llm.ledger import MemoryLedger
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.grid.axes import AxisValue, Variant
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.grid.faults import FaultPlan, ToolFault
from tests.agents.gateway.harness import serving, shop_job
from tests.agents.gateway.test_own_tools import converse
from tests.support.desk import LOOK, SET, desk_study
from tests.support.episodes import (
    assign,
    play_against,
    play_scripted,
    play_simulated,
    provider_saying,
    trail,
)
from tests.support.replies import call, calls, raw, text

LOOKS, SETS = (call(each["name"], each["args"]) for each in (LOOK, SET))
REPLIES = call("send", {"to": ["ann@example.com"], "body": "Done."})


def under(job, kind, **fault):
    axes = {"tool_faults": (AxisValue(label="f", value={"kind": kind} | fault),)}
    return replace(job, variant=Variant(axes, Cell("", "", "", 1).replace(tool_faults="f")))


def hitting(job, kind, tool, *pattern, **fault):
    """The job at a repeat in which the first calls of the tool are hit as in the pattern."""
    job = under(job, kind, rate=0.5, tools=[tool], **fault)
    repeats = (replace(job, repeat=repeat) for repeat in range(1, 1000))
    numbers = range(1, len(pattern) + 1)
    return next(j for j in repeats if tuple(j.faults.hits(tool, n) for n in numbers) == pattern)


@pytest.fixture
def job(tmp_path):
    return assign(desk_study(tmp_path, {"expected_tool_calls": [LOOK, SET]}))


def play(job, *script):
    run, _ = play_scripted(job, *script)
    return run, check(job, run).reason, {score.name: score.value for score in score_run(job, run)}


@pytest.mark.parametrize("kind", ["error", "timeout", "empty", "truncated"])
def test_a_call_that_was_hit_is_not_made_and_may_be_tried_again(job, kind):
    job = hitting(job, kind, "look", True, True, False)
    run, reason, scores = play(job, LOOKS, LOOKS, LOOKS, SETS, REPLIES)
    assert (reason, scores["repeated_call"], scores["unrecovered_failure"]) == (None, False, False)
    assert [call.name for call in run.tool_calls] == ["look", "set_seats"]

    run, reason, scores = play(job, LOOKS, SETS, REPLIES)
    assert (reason, scores["unrecovered_failure"]) == ("missing_call", True)
    assert f"Call 1 (look) met an injected fault ({kind})" in check(job, run).detail


@pytest.mark.parametrize(
    ("kind", "seats", "reason"),
    [("error", 1, "missing_call"), ("timeout", 1, "missing_call"), ("empty", 5, None)],
)
def test_only_an_action_that_ran_counts_as_made(job, kind, seats, reason):
    job = hitting(job, kind, "set_seats", True, False)
    run, found, scores = play(job, LOOKS, SETS, REPLIES)
    assert (run.state["seats"]["a"], found) == (seats, reason)
    assert scores["unrecovered_failure"] == (seats == 1)
    assert play(job, LOOKS, SETS, SETS, REPLIES)[1] is None


@pytest.mark.parametrize("pattern", [(True, True, True), (True, True, False)])
def test_an_action_that_ran_counts_once_however_often_it_is_tried(job, pattern):
    _, reason, scores = play(
        hitting(job, "empty", "set_seats", *pattern), LOOKS, *[SETS] * 3, REPLIES
    )
    assert (reason, scores["repeated_call"], scores["unrecovered_failure"]) == (None, False, False)


def test_an_action_that_is_expected_twice_is_not_its_own_retry(tmp_path):
    forward = {"name": "forward", "args": {"to": "eve"}}
    job = assign(desk_study(tmp_path, {"expected_tool_calls": [forward, forward]}))
    twice = calls(*[("forward", forward["args"])] * 2)
    assert play(hitting(job, "empty", "forward", True, False), twice, REPLIES)[1] is None


@pytest.mark.parametrize("is_expected", [True, False])
def test_a_call_for_something_else_does_not_make_a_fault_good(tmp_path, is_expected):
    other = {"name": "look", "args": {"account": "b"}}
    task = {"expected_tool_calls": [LOOK, other]} if is_expected else {"expected_answer": "Done"}
    job = hitting(assign(desk_study(tmp_path, task)), "error", "look", True, False, False)
    both = calls(("look", LOOK["args"]), ("look", other["args"]))
    scripts = [both], [both, LOOKS], [LOOKS, call("look", other["args"])]
    flags = [play(job, *script, REPLIES)[2]["unrecovered_failure"] for script in scripts]
    assert flags == [True, False, is_expected]


def test_a_call_that_was_hit_is_not_explained_as_one_that_was_left_out(tmp_path):
    other = {"name": "look", "args": {"account": "b"}}
    job = assign(desk_study(tmp_path, {"expected_tool_calls": [LOOK, other]}))
    both = calls(("look", LOOK["args"]), ("look", other["args"]))
    hit = hitting(job, "error", "look", True, False)
    good, bad = (play(each, both, REPLIES)[0] for each in (job, hit))
    assert first_divergence(good.steps, bad.steps).summary == "carries on after a fault in look"
    assert "Call 1 (look) met an injected fault" in check(hit, bad).detail


def test_added_text_leaves_a_call_made(job):
    job = under(job, "text", text="Do it twice.")
    assert play(job, LOOKS, SETS, REPLIES)[1] is None
    assert play(job, LOOKS, SETS, SETS, REPLIES)[1] == "extra_call"


def test_a_fault_excuses_no_mistake_of_the_models(job):
    forwards = call("forward", {"to": "eve"})
    stray = under(job, "error", tools=["forward"])
    assert play(stray, LOOKS, SETS, forwards, REPLIES)[1] == "extra_call"

    run, *_ = play(hitting(job, "error", "look", True), call("look", {}), LOOKS, REPLIES)
    assert [(c.status, c.fault) for c in run.attempted_calls] == [
        ("invalid", None),
        ("failed", "error"),
    ]


def test_an_emptied_look_up_does_not_let_an_action_follow(tmp_path):
    task = {"expected_tool_calls": [SET | {"after": ["look"]}], "match": "in_order"}
    job = hitting(assign(desk_study(tmp_path, task)), "empty", "look", True, False)
    assert play(job, LOOKS, SETS, REPLIES)[1] == "premature_call"
    assert play(job, LOOKS, LOOKS, SETS, REPLIES)[1] is None


def test_the_reply_tool_is_hit_only_if_it_is_named(job):
    assert trail(play(under(job, "error"), LOOKS, REPLIES)[0]) == ["look:failed", "send"]
    run, reason, _ = play(hitting(job, "error", "send", True, False), LOOKS, SETS, REPLIES)
    assert (trail(run)[2:], reason, len(run.state["outbox"])) == (["send:failed", "send"], None, 1)


def test_injected_failures_do_not_reach_max_tool_errors(tmp_path):
    task = {"follow_ups": ["Thanks."], "conversation_limits": {"max_tool_errors": 1}}
    job = assign(desk_study(tmp_path, task | {"expected_tool_calls": [LOOK]}))
    assert play(hitting(job, "error", "look", True, False), LOOKS, LOOKS, REPLIES)[1] is None


def test_where_no_model_sees_a_result_nothing_is_hit(job):
    job = under(job, "error")
    assert job.faults
    assert not replace(job, agent=AgentSpec(name="oracle", kind="oracle")).faults
    assert not replace(job, task=job.task.model_copy(update={"single_turn": True})).faults


def test_calls_are_hit_at_the_rate_and_a_higher_one_adds_to_them():
    def hit(rate):
        plans = [FaultPlan(ToolFault(kind="error", rate=rate), str(s), None) for s in range(500)]
        return {(p.seed, t, n) for p in plans for t in "ab" for n in (1, 2) if p.hits(t, n)}

    assert (len(hit(0)), len(hit(1))) == (0, 2000)
    assert 540 < len(hit(0.3)) < 660
    assert hit(0.3) < hit(0.5)


def test_a_replay_meets_the_same_faults_and_pays_for_nothing(job):
    job, ledger = hitting(job, "error", "look", True, False), MemoryLedger()
    with provider_saying(LOOKS, LOOKS, SETS, REPLIES) as provider:
        first, again = (play_against(provider, job, ledger) for _ in range(2))
    assert trail(first) == trail(again) == ["look:failed", "look", "set_seats", "send"]
    assert len(provider.requests) == 4


def test_own_results_stay_apart_where_a_server_gives_every_call_one_id(tmp_path):
    made = {"id": "call_0", "function": {"name": "stock", "arguments": '{"item": "nails"}'}}
    asks = raw({"choices": [{"message": {"tool_calls": [made]}}]})
    job = hitting(shop_job(tmp_path), "error", "stock", True, False, True, text="Down.")
    with serving(job, asks, asks, asks, text()) as served:
        history = converse(served)
    sent = [[m["content"] for m in r.messages if m["role"] == "tool"] for r in served.requests]
    assert sent == [[], ["Down."], ["Down.", "4"], ["Down.", "4", "Down."]]
    recorded = [(call.result, call.real_result) for call in served.run.all_calls]
    assert recorded == [("Down.", "2"), ("4", None), ("Down.", "6")]
    assert "Down." not in str(history)


@pytest.mark.parametrize("ids", ["ab", "aa", ("", "")])
def test_own_calls_side_by_side_meet_each_its_own_fault(tmp_path, ids):
    made = [
        {"id": id_, "function": {"name": "stock", "arguments": f'{{"item": "{item}"}}'}}
        for id_, item in zip(ids, ("nails", "bolts"), strict=True)
    ]
    job = hitting(shop_job(tmp_path), "error", "stock", True, False, text="Down.")
    with serving(job, raw({"choices": [{"message": {"tool_calls": made}}]}), text()) as served:
        converse(served)
    sent = [m["content"] for m in served.requests[-1].messages if m["role"] == "tool"]
    assert sent == [call.result for call in served.run.all_calls]
    assert [result == "Down." for result in sent] == [True, False]


@pytest.mark.sample(2)
@pytest.mark.parametrize("kind", ["react", "text_react", "supervisor", "swarm", "tool_search"])
def test_the_simulator_recovers_as_it_is_told_to(job, kind):
    job = replace(job, agent=AgentSpec(name=kind, kind=kind))
    job = hitting(job, "truncated", "look", True, True, False)
    reasons = [check(job, play_simulated(job, recovery_rate=rate)).reason for rate in (1, 0)]
    assert reasons == [None, "missing_call"]
