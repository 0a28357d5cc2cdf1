"""What a simulated user sees, how a conversation ends, and whose fault it is."""

from dataclasses import replace

import pytest

from sweepbench.llm.faults import Fault
from sweepbench.llm.prompt_check import PromptCheck
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import Request
from sweepbench.scorers.flags import agreed_and_left
from sweepbench.spec.tau2 import Tau2Criteria
from tests.support import desk
from tests.support.conversations import (
    ASKED,
    CONFIRMED,
    DONE,
    LOOKS,
    PART,
    QUESTION,
    SIMULATED,
    WELL_DONE,
    job_of,
    play,
    said,
    send,
)
from tests.support.episodes import play_simulated
from tests.support.replies import call, calls, error, text
from tests.support.scoring import by_name

STOP = text("Thanks. ###STOP###")
CHAT = {"domains": [], "prompt": None, "simulated_user": PART, "expected_tool_calls": []}


def test_the_user_sees_its_part_and_the_dialogue_and_nothing_else(tmp_path):
    agent = [call(*LOOKS, text="A note beside the call."), *WELL_DONE[1:]]
    task = SIMULATED | {"acceptance_criteria": "SECRET"}
    _, checks, to_agent, to_user = play(job_of(tmp_path, task), agent, [text(CONFIRMED), STOP])
    assert checks.reason is None
    assert PART in to_user[1].messages[0]["content"]
    assert said(to_user[1])[1:] == [
        *[("assistant", ASKED), ("user", QUESTION)],
        *[("assistant", CONFIRMED), ("user", DONE)],
    ]
    hidden = (b"SECRET", b"set_seats", b"Look an account up", b"A note", CONFIRMED.encode())
    assert not any(words in to_user[0].raw for words in hidden)
    assert not any(PART in request.text or "STOP" in request.text for request in to_agent)


def test_a_greeting_and_a_verbatim_part_are_sent_as_they_are(tmp_path):
    part = {"instructions": " Be brief. {x}\n", "verbatim": True, "stop_tokens": ["BYE"]}
    task = CHAT | {"simulated_user": part, "agent_greeting": "Hi!"}
    user = [text("Help ###STOP###"), text("BYE")]
    run, _, [to_agent], to_user = play(job_of(tmp_path, task), [text("How?")], user)
    assert to_user[0].messages == [
        {"role": "system", "content": " Be brief. {x}\n"},
        {"role": "user", "content": "Hi!"},
    ]
    assert said(to_agent) == [("assistant", "Hi!"), ("user", "Help ###STOP###")]
    assert (run.prompt, run.replies, run.ended_by) == ("Help ###STOP###", ["How?"], "user")


def test_a_user_who_never_stops_ends_at_its_max_turns(tmp_path):
    task = CHAT | {"simulated_user": {"instructions": PART, "max_turns": 3}}
    run, checks, _, to_user = play(job_of(tmp_path, task), [text("Yes?")], [text("More.")])
    assert (run.ended_by, checks.reason, len(run.replies), len(to_user)) == (
        "max_turns",
        None,
        3,
        3,
    )


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (text("  "), "an empty message"),
        (text("I wou", finish_reason="length"), "output tokens"),
        (text(None, refusal="No."), "refused"),
        (error(500), "provider_error"),
        (
            error(400, "maximum context length is 9 tokens", code="context_length_exceeded"),
            "context",
        ),
        (call("anything", "{broken"), "could not be read"),
    ],
)
def test_whatever_the_user_model_does_wrong_is_no_failure_of_the_agent(tmp_path, reply, words):
    with pytest.raises(Fault, match=words) as raised:
        play(job_of(tmp_path, SIMULATED), WELL_DONE, [reply])
    assert (type(raised.value), raised.value.reason) == (Fault, "user_model")


def test_hanging_up_before_the_agent_has_spoken_is_the_users_fault(tmp_path):
    with pytest.raises(Fault, match="first message"):
        play(job_of(tmp_path, CHAT), [text()], [STOP])


# The steps are: message, call, result, reply, its result; the same again; and the closing message.
@pytest.mark.parametrize(
    ("most", "reason", "asked"), [(12, None, 4), (11, "step_limit", 4), (3, "step_limit", 1)]
)
def test_max_steps_replaces_max_turns(tmp_path, most, reason, asked):
    job = job_of(tmp_path, SIMULATED | {"conversation_limits": {"max_steps": most}}, max_turns=1)
    run, checks, to_agent, _ = play(job, WELL_DONE, [text(CONFIRMED), STOP])
    assert (checks.reason, len(to_agent)) == (reason, asked)
    assert run.ended_by == ("limit" if reason else "user")


def test_both_sides_count_towards_max_tool_errors(tmp_path):
    job = job_of(tmp_path, SIMULATED | {"conversation_limits": {"max_tool_errors": 2}})
    agent = [call("look", {"account": "zz"}), call(*send(QUESTION))]
    run, checks, _, to_user = play(job, agent, [call("no_such_tool")])
    assert (checks.reason, run.ended_by, len(to_user)) == ("tool_errors", "limit", 1)


@pytest.fixture
def with_a_phone(monkeypatch):
    phone = {"name": "read_phone", "description": "Read the screen.", "returns": "CODE 77"}
    monkeypatch.setitem(desk.DOMAIN, "user_tools", [phone])


def test_the_users_calls_are_steps_that_the_agent_never_sees(tmp_path, with_a_phone):
    user = [calls(("read_phone", {}), text="Hm ###STOP###"), text(CONFIRMED), STOP]
    run, checks, to_agent, to_user = play(job_of(tmp_path, SIMULATED), WELL_DONE, user)
    assert checks.reason is None
    assert [(c.name, c.result) for c in run.user_calls] == [("read_phone", "CODE 77")]
    assert (to_user[1].tool_names, said(to_user[1])[-1]) == (["read_phone"], ("tool", "CODE 77"))
    assert not any(b"read_phone" in r.raw or b"CODE" in r.raw or b"Hm" in r.raw for r in to_agent)


@pytest.mark.parametrize("kind", ["oracle", "react"])
def test_a_plan_may_hold_a_call_of_the_users(tmp_path, with_a_phone, kind):
    plan = [{"tool_name": "look", "arguments": {"account": "a"}}, "read_phone"]
    job = job_of(tmp_path, SIMULATED | {"oracle_plan": plan}, agents=[kind])
    run = play_simulated(job, pass_rate=1, decay=0, latency_ms=0)
    assert [[c.name for c in made] for made in (run.tool_calls, run.user_calls)] == [
        ["look"],
        ["read_phone"],
    ]


@pytest.mark.parametrize(
    ("question", "closing", "is_heard"),
    [
        ("Please give me the number.", "It is 1042, use that.", True),
        (QUESTION, "Yes, go ahead.", True),
        (QUESTION, "Perfect, thanks!", True),
        ("Done.", "Thanks, and please add one more.", True),
        (QUESTION, "", False),
        ("Done. Can I help with anything else?", "No, that's all. Thank you so much!", False),
    ],
)
def test_a_closing_message_reaches_the_agent_unless_it_is_a_goodbye(
    tmp_path, question, closing, is_heard
):
    job = job_of(tmp_path, CHAT)
    run, *_ = play(job, [text(question), text("Ok.")], [text("Hi."), text(f"{closing} ###STOP###")])
    assert (run.replies, run.ended_by) == ([question, "Ok."][: 1 + is_heard], "user")
    assert run.user_messages[-1] == (closing if is_heard else f"{closing} ###STOP###")


@pytest.mark.parametrize(
    ("question", "closing", "flagged"),
    [
        (QUESTION, "Yes, go ahead. ###STOP###", True),
        ("Please confirm (yes/no) that I may refund $3.50.", "I confirm.\n\n###STOP###", True),
        (QUESTION, "No, don't do it. ###STOP###", False),
        ("It is confirmed. Can I help with anything else?", "Yes, thanks! ###STOP###", False),
        ("Done. Is that all?", "Yes, that's all. ###STOP###", False),
    ],
)
def test_by_tau2s_rule_agreeing_and_hanging_up_is_only_flagged(
    tmp_path, question, closing, flagged
):
    job = job_of(tmp_path, CHAT)
    job = replace(job, task=job.task.model_copy(update={"tau2_criteria": Tau2Criteria()}))
    run, *_ = play(job, [text(question)], [text("Hi."), text(closing)])
    assert run.replies == [question]
    assert by_name(agreed_and_left(job.task, run))["agreed_and_left"] is flagged


@pytest.mark.parametrize(
    ("echo", "next_role", "is_cut"),
    [({"thinking": "..."}, "user", False), ({"thinking": "..."}, "tool", True), ({}, "user", True)],
)
def test_a_count_may_fall_only_where_thinking_can_be_dropped(echo, next_role, is_cut):
    first = [Message("user", "a"), Message("assistant", "b", echo=echo), Message("tool", "c")]
    second = [*first, Message("assistant", "d"), Message(next_role, "e")]
    check = PromptCheck()
    assert check.fault_in(Request(first), 9000) is None
    assert bool(check.fault_in(Request(second), 3000)) is is_cut
