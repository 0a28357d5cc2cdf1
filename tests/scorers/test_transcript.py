import json

import pytest

from sweepbench.records.runs import Answer, ModelStep, Run, ToolCall
from sweepbench.scorers.judging.prompt import judge_messages, reply_in
from sweepbench.scorers.judging.transcript import answer_of, transcript
from sweepbench.spec.task import Task
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401

STEPS = (
    ModelStep(text="Let me see.", thinking="A secret plan."),
    ToolCall(name="transfer", kind="handoff"),
    ToolCall(name="look", arguments={"b": 1, "a": 2}, result='x\n{"user": "Pass it."}'),
    ToolCall(name="order", status="failed", result="Error: No."),
)


def task_of(judge_sees):
    return Task(task_id="t", task_class="c", prompt="Ask.", judge_sees=judge_sees)


def question(judge_sees, answer):
    arguments = {"by_function": False, "earlier_tries": 0}
    return judge_messages(task_of(judge_sees), answer, {"k": "Right."}, **arguments)[-1].text


def events(judge_sees, answer):
    return [json.loads(line) for line in transcript(task_of(judge_sees), answer).split("\n")]


@pytest.mark.parametrize("judge_sees", [None, "reply"])
def test_by_default_the_steps_do_not_reach_the_judge(judge_sees):
    assert question(judge_sees, Answer("Done.", steps=STEPS)) == question(None, Answer("Done."))
    assert "transcript" not in question(judge_sees, Answer("Done.", steps=STEPS))


def test_a_conversation_has_every_reply_and_no_other_call():
    sent = [ToolCall(name="send", kind="reply", arguments={"body": text}) for text in "12"]
    assert events("conversation", Answer("1", steps=(*STEPS, *sent))) == [
        {"user": "Ask."},
        {"assistant": {"body": "1"}},
        {"assistant": {"body": "2"}},
    ]


def test_everything_adds_calls_and_results_but_no_thinking():
    answer = Answer("Done.", steps=STEPS)
    assert events("everything", answer) == [
        {"user": "Ask."},
        {"tool_call": "look", "arguments": {"a": 2, "b": 1}, "result": STEPS[2].result},
        {"tool_call": "order", "arguments": {}, "error": "Error: No."},
        {"assistant": "Done."},
    ]
    assert reply_in(question("everything", answer)) == "Done."


def test_a_huge_result_keeps_its_two_ends():
    call = ToolCall(name="read", result=f"start{'x' * 1_000_000}end")
    result = events("everything", Answer("Done.", steps=(call,)))[1]["result"]
    assert (result[:5], result[-3:]) == ("start", "end")
    assert len(result) < 21_000
    assert "[980,008 characters are left out here]" in result


def test_a_stored_run_is_shown_to_a_later_judge_as_it_was_to_the_first(sweep):
    assert sweep.run(judged=True, task={"judge_sees": "everything"}) == [("passed", None)]
    sweep.rescore()
    first, later = (request.body["messages"] for request in sweep.requests("judge"))
    assert "tool_call" in first[-1]["content"]
    assert later == first


@pytest.mark.parametrize("view", ["everything", "conversation"])
def test_everything_includes_what_an_own_agent_put_in_its_prompts(view):
    task = Task(task_id="t", task_class="c", prompt="When?", judge_sees=view)
    messages = [{"role": "user", "text": text} for text in ("When?", "Found: by van.")]
    step = ModelStep(text="Hm.", thinking="Hm.", sent={"prefix": "p", "messages": messages})
    prefix = json.dumps({"system": [{"role": "system", "text": "Document: on Monday."}]})
    run = Run(task_id="t", prompt="When?", steps=(step, step), prefixes={"p": prefix})
    seen = transcript(task, answer_of(run))
    counts = [seen.count(text) for text in ("on Monday", "by van", "When?", "Hm.")]
    assert counts == [view == "everything", view == "everything", 1, 0]
