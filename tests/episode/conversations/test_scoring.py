"""The checks, the judge, the audit and the loader, over several replies."""

import json
from dataclasses import replace

import pytest

from sweepbench.audit.study import audit
from sweepbench.errors import InputError
from sweepbench.records.runs import AgentMessage, Answer, UserMessage
from sweepbench.scorers.judging.transcript import transcript
from sweepbench.spec.task import Task
from tests.support.conversations import (
    ASKED,
    CHECKS,
    CONFIRMED,
    DONE,
    FIXED,
    LOOKS,
    QUESTION,
    SETS,
    SIMULATED,
    WELL_DONE,
    job_of,
    play,
    send,
)
from tests.support.desk import LOOK, SET, desk_study
from tests.support.replies import call, calls, text

LOOKED, ASKS, DOES, TELLS = WELL_DONE
IN_TEXT = {"domains": [], "prompt": "Capital?", "follow_ups": ["Thanks."]}


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("script", "reason", "words"),
    [
        (WELL_DONE, None, None),
        ([ASKS, LOOKED, DOES, TELLS], None, None),
        ([LOOKED, DOES, ASKS, TELLS], "premature_call", "before the user's message 2"),
        ([LOOKED, calls(send(QUESTION), SETS), TELLS], "premature_call", "message 2"),
        ([ASKS, calls(LOOKS, SETS), TELLS], "premature_call", "same turn as look"),
        ([LOOKED, call(*send("?", "eve@example.com")), DOES, TELLS], "wrong_reply", "message 1"),
        ([LOOKED, ASKS, DOES, call(*send("!", "eve@example.com"))], "wrong_reply", "message 2"),
        ([LOOKED, calls(send("?"), send("?")), DOES, TELLS], "wrong_reply", "A second reply"),
        ([calls(send("?"), LOOKS), DOES, TELLS], "wrong_reply", "must come last"),
        ([LOOKED, ASKS, DOES, text("Not sent.")], "no_reply", "without a reply"),
        ([LOOKED, ASKS, TELLS], "missing_call", "set_seats"),
    ],
)
def test_each_exchange_is_checked(tmp_path, script, reason, words):
    _, checks, *_ = play(job_of(tmp_path, FIXED | {"exact_state": True}), script)
    assert checks.reason == reason
    assert words is None or words in checks.detail


@pytest.mark.parametrize(
    ("needed", "reason"), [("look", None), ({"name": "look", "reply": 1}, "premature_call")]
)
def test_reply_after_is_for_the_last_reply_unless_it_names_another(tmp_path, needed, reason):
    job = job_of(tmp_path, FIXED | {"reply_after": [needed]})
    assert play(job, [ASKS, LOOKED, DOES, TELLS])[1].reason == reason
    assert play(job, WELL_DONE)[1].reason is None


def test_the_gold_answer_may_be_in_any_reply(tmp_path):
    job = job_of(tmp_path, IN_TEXT | {"gold_end_state": "Canberra"})
    assert play(job, [text("Canberra."), text("Welcome.")])[1].reason is None
    assert play(job, [text("Sydney."), text("Welcome.")])[1].reason == "overlap"


def test_the_judge_sees_every_message_and_the_calls_only_if_asked(tmp_path):
    job = job_of(tmp_path, FIXED)
    run, *_ = play(job, WELL_DONE)

    def events(view):
        task = job.task.model_copy(update={"judge_sees": view})
        lines = transcript(task, replace(run.answer, steps=run.steps))
        return lines and [json.loads(line) for line in lines.splitlines()]

    to = {"to": ["ann@example.com"]}
    assert events(None) == [
        *[{"user": ASKED}, {"assistant": to | {"text": QUESTION}}],
        *[{"user": CONFIRMED}, {"assistant": to | {"text": DONE}}],
    ]
    assert [next(iter(e)) for e in events("everything")] == ["user", "tool_call", "assistant"] * 2
    assert events("reply") is None


def test_the_judge_sees_earlier_messages_and_knows_what_the_agent_never_received():
    earlier = [
        {"role": "user", "text": "I am Ann."},
        {"role": "assistant", "calls": [{"name": "look", "result": "4 seats"}]},
    ]
    task = Task(
        task_id="t",
        task_class="c",
        simulated_user={"instructions": "Ask."},
        earlier_messages=earlier,
        agent_greeting="Hello, Ann.",
    )
    steps = (AgentMessage(text="Hello, Ann."), UserMessage(text="And a refund.", hangs_up=True))

    lines = transcript(task, Answer(steps=steps)).splitlines()

    assert [json.loads(line) for line in lines] == [
        {"user": "I am Ann.", "note": "said before the run, and not to be graded"},
        {"assistant": "Hello, Ann."},
        {"user": "And a refund.", "note": "the user hung up, so the assistant never saw this"},
    ]


@pytest.mark.parametrize("task", [FIXED, SIMULATED])
def test_a_sound_conversation_passes_its_audit(tmp_path, task):
    result = audit(desk_study(tmp_path, task | {"exact_state": True}, user_model="sim/user"))
    assert (list(result.findings), list(result.warnings)) == ([], [])


def test_the_audit_finds_a_confirmation_that_nothing_enforces(tmp_path):
    plan = [
        {"tool_name": "look", "arguments": LOOK["args"]},
        {"tool_name": "set_seats", "arguments": SET["args"], "after_message": 2},
    ]
    task = FIXED | {"oracle_plan": plan, "expected_tool_calls": [LOOK, SET | {"after": "look"}]}
    result = audit(desk_study(tmp_path, task))
    assert [warning.kind for warning in result.warnings] == ["unconfirmed_call_passes"]


@pytest.mark.parametrize(
    ("task", "words"),
    [
        (SIMULATED, "--user-model"),
        (FIXED | {"prompt": None}, "have no prompt"),
        (FIXED | {"follow_ups": [" "]}, "it is empty"),
        (FIXED | {"follow_ups": {"mine": 1}}, "found a mapping, but it must be text"),
        (FIXED | {"single_turn": True}, "a conversation has several turns"),
        (FIXED | {"reference_replies": ["One."]}, "Give one for each"),
        (CHECKS | {"reference_replies": None}, "the user sends only 1"),
        (SIMULATED | {"simulated_user": {"max_turns": 3}}, "instructions"),
        (SIMULATED | {"simulated_user": {"instructions": "x", "tools": ["t"]}}, "no user tool"),
        ({"expected_tool_calls": [], "agent_greeting": "Hi"}, "it is for a conversation"),
    ],
)
def test_a_mistake_is_named(tmp_path, task, words):
    with pytest.raises(InputError, match=words):
        desk_study(tmp_path, task)


def test_a_task_with_one_message_is_stored_as_in_release_1():
    calls = [{"name": "look", "args": {"a": 1}}]
    fields = {"task_id": "t", "prompt": "Hi.", "task_class": "c", "expected_tool_calls": calls}
    assert Task(**fields).stored() == json.dumps(fields)
