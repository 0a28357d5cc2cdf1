"""Every kind of agent holds a conversation, with a reply tool and in plain text."""

import json

import pytest

from sweepbench.episode.checking import check
from tests.agents.test_url import service
from tests.support.commands import command_agent
from tests.support.conversations import (
    ASKED,
    CONFIRMED,
    DONE,
    FIXED,
    QUESTION,
    SIMULATED,
    WELL_DONE,
    job_of,
    play,
    said,
)
from tests.support.episodes import play_simulated, trail
from tests.support.replies import call, slow, text

GRAPHS = """\
import asyncio
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver


def forgetful(model, tools, system_prompt):
    return create_agent(model, tools, system_prompt=system_prompt)


def remembering(model, tools, system_prompt):
    return create_agent(model, tools, system_prompt=system_prompt, checkpointer=InMemorySaver())


async def on_one_loop(model, tools, system_prompt):
    loop = asyncio.get_running_loop()

    async def answer(messages):
        return f"{len(messages)} {asyncio.get_running_loop() is loop}"

    return answer
"""
MCP_AGENT = """
    task = json.load(open(os.environ["SWEEPBENCH_TASK"]))
    print(json.dumps([os.environ["OPENAI_API_KEY"][-6:], task["messages"]]), file=sys.stderr)
    if len(task["messages"]) == 1:
        tool("look", account="a")
    else:
        tool("set_seats", account="a", seats=5)
    tool("send", to=["ann@example.com"], body=ask(sys.stdin.read())["content"])
    ask("This comes after the reply, so it is turned away.")
"""
PLAIN = {
    "domains": [],
    "prompt": "One.",
    "follow_ups": ["Two.", "Three."],
    "expected_tool_calls": [],
}
KINDS = ["react", "text_react", "tool_search", "supervisor", "swarm", "oracle"]


def graph(folder, name):
    (folder / "graphs.py").write_text(GRAPHS)
    return {"name": name, "factory": f"graphs.py:{name}"}


@pytest.mark.sample(2)
@pytest.mark.parametrize("task", [FIXED, SIMULATED], ids=["fixed", "simulated"])
@pytest.mark.parametrize("kind", [*KINDS, "forgetful", "remembering"])
def test_the_simulator_plays_both_sides_with_each_kind(tmp_path, kind, task):
    job = job_of(tmp_path, task, agents=[kind if kind in KINDS else graph(tmp_path, kind)])
    run = play_simulated(job, pass_rate=1, decay=0, latency_ms=0)
    assert check(job, run).reason is None
    assert run.replies == [QUESTION, DONE]
    hangs_up = task is SIMULATED and kind != "oracle"
    assert run.user_messages == [ASKED, CONFIRMED, *["###STOP###"] * hangs_up]
    assert run.ended_by == ("user" if hangs_up else "script")


@pytest.mark.sample(1)
@pytest.mark.parametrize("kind", KINDS[:-1])
def test_a_simulated_mistake_always_fails(tmp_path, kind):
    job = job_of(tmp_path, SIMULATED, agents=[kind])
    for seed in range(6):
        assert check(job, play_simulated(job, seed, pass_rate=0, latency_ms=0)).reason


@pytest.mark.parametrize("kind", ["react", "remembering"])
def test_the_history_keeps_earlier_calls_and_holds_each_message_once(tmp_path, kind):
    agent = kind if kind in KINDS else graph(tmp_path, kind)
    _, checks, requests, _ = play(job_of(tmp_path, FIXED, agents=[agent]), WELL_DONE)
    assert checks.reason is None
    assert said(requests[2]) == [
        *[("user", ASKED), ("assistant", ""), ("tool", "1")],
        *[("assistant", ""), ("tool", "Sent."), ("user", CONFIRMED)],
    ]


def test_a_graph_without_a_checkpointer_is_given_the_dialogue(tmp_path):
    job = job_of(tmp_path, FIXED, agents=[graph(tmp_path, "forgetful")])
    _, checks, requests, _ = play(job, WELL_DONE)
    assert checks.reason is None
    assert said(requests[2]) == [("user", ASKED), ("assistant", QUESTION), ("user", CONFIRMED)]


def test_an_async_agent_stays_in_the_loop_that_built_it(tmp_path):
    run, *_ = play(job_of(tmp_path, PLAIN, agents=[graph(tmp_path, "on_one_loop")]), [text()])
    assert run.replies == ["1 True", "3 True", "5 True"]


def test_text_react_never_sends_two_user_messages_in_a_row(tmp_path):
    sends = text('Action: send\nAction Input: {"to": ["ann@example.com"], "body": "Sure?"}')
    _, _, requests, _ = play(job_of(tmp_path, FIXED, agents=["text_react"]), [sends])
    assert [role for role, _ in said(requests[1])] == ["user", "assistant", "user"]
    assert said(requests[1])[-1][1] == f"Observation: Sent.\n\n{CONFIRMED}"


def test_a_specialist_is_told_the_conversation_so_far(tmp_path):
    hands_over = call("transfer_to_desk", {"instructions": "Do it."})
    script = [hands_over, WELL_DONE[1], hands_over, WELL_DONE[3]]
    _, _, requests, _ = play(job_of(tmp_path, FIXED, agents=["supervisor"]), script)
    [(_, commission)] = said(requests[3])
    assert all(words in commission for words in (ASKED, QUESTION, CONFIRMED, "Do it."))


def test_a_command_runs_for_each_message_with_one_token(tmp_path):
    job = job_of(tmp_path, FIXED, agents=[command_agent(tmp_path, MCP_AGENT)])
    run, checks, requests, _ = play(job, [text(QUESTION), text(DONE)])
    assert (checks.reason, trail(run)) == (None, ["look", "send", "set_seats", "send"])
    assert [said(request) for request in requests] == [[("user", ASKED)], [("user", CONFIRMED)]]
    logged = [json.loads(line) for line in run.log.splitlines() if line.startswith("[")]
    (first_token, _), (second_token, messages) = logged
    assert first_token == second_token
    assert [message["content"] for message in messages] == [ASKED, QUESTION, CONFIRMED]
    assert sum(reply.latency_ms for reply in run.sent_replies) <= run.latency_ms + 1e-6


def test_a_service_is_posted_each_message(tmp_path):
    posted = []
    with service(lambda task: posted.append(task) or {"reply": task["prompt"].upper()}) as url:
        run, *_ = play(job_of(tmp_path, PLAIN, agents=[{"name": "s", "url": url}]), [text()])
    assert run.replies == ["ONE.", "TWO.", "THREE."]
    assert [len(task["messages"]) for task in posted] == [1, 3, 5]
    assert len({task["api_key"] for task in posted}) == 1


def test_max_turns_counts_afresh_for_each_reply(tmp_path):
    assert play(job_of(tmp_path, FIXED, max_turns=2), WELL_DONE)[1].reason is None
    run, checks, *_ = play(job_of(tmp_path, FIXED, max_turns=1), WELL_DONE)
    assert (checks.reason, run.ended_by, run.user_messages) == ("turn_limit", "agent", [ASKED])


def test_each_reply_has_its_own_latency_and_the_users_time_is_in_none(tmp_path):
    agent = [*WELL_DONE[:3], slow(WELL_DONE[3], 0.1)]
    run, *_ = play(job_of(tmp_path, SIMULATED), agent, [text(CONFIRMED), text("###STOP###")])
    own = [step.latency_ms for step in run.steps if step.type in ("model", "tool")]
    assert [reply.latency_ms for reply in run.sent_replies] == [sum(own[:4]), sum(own[4:])]
    assert run.sent_replies[1].latency_ms >= 100
