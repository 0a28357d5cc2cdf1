"""The part of a run that a task's `judge_sees` shows to the judge."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sweepbench.records.runs import (
    AgentMessage,
    Answer,
    ModelStep,
    Run,
    Step,
    ToolCall,
    UserCall,
    UserMessage,
)
from sweepbench.scorers.turns import is_sent_reply
from sweepbench.spec.task import Task

# One huge result must not push the run out of the judge's context, and so out of the pass rate.
_LONGEST_RESULT = 20_000
_LONGEST_PROMPT = 100_000
_PROMPTING = ("system", "developer", "user")
_PROMPT = "written by the assistant's program, and not seen by the user"
_EARLIER = "said before the run, and not to be graded"
_UNDELIVERED = "the user hung up, so the assistant never saw this"


def visible_part(task: Task, answer: Answer) -> Answer:
    """The answer with only the steps that the judge may see. Thinking is never among them."""
    return replace(answer, steps=tuple(step for step in answer.steps if _is_seen(task, step)))


def answer_of(run: Run) -> Answer:
    """The run's answer with its steps. Of the model's steps, only an own agent's prompts stay."""
    given = {run.prompt, *(step.text for step in run.steps if isinstance(step, UserMessage))}
    steps: list[Step] = []
    for step in run.steps:
        if not isinstance(step, ModelStep):
            steps.append(step)
        elif step.sent:
            system = json.loads(run.prefixes.get(step.sent["prefix"], "{}")).get("system", [])
            sent = (m["text"] for m in system + step.sent["messages"] if m["role"] in _PROMPTING)
            new = [text for text in dict.fromkeys(sent) if text not in given]
            given.update(new)
            steps += [ModelStep(text="", sent={"prompts": new})] if new else []
    return replace(run.answer, steps=tuple(steps))


def first_message(task: Task, answer: Answer) -> str:
    said = (step.text for step in answer.steps if isinstance(step, UserMessage))
    return task.prompt or next(said, "")


def _is_seen(task: Task, step: Step) -> bool:
    view = task.judge_view
    if isinstance(step, UserMessage):
        # Where the model opens, its words are the request, which every view shows.
        return view != "reply" or not task.prompt
    if isinstance(step, AgentMessage):
        return view != "reply"
    if isinstance(step, ModelStep):
        return view == "everything" and "prompts" in (step.sent or {})
    if isinstance(step, ToolCall) and step.kind == "handoff":
        return False
    if isinstance(step, ToolCall) and is_sent_reply(step):
        # A conversation records each reply as a message too.
        return view == "everything" or (view == "conversation" and not task.is_conversation)
    return view == "everything"


def transcript(task: Task, answer: Answer) -> str | None:
    """One JSON object to a line, so that no text can pose as another speaker's."""
    if task.judge_view == "reply":
        return None
    events = _events(task, visible_part(task, answer))
    return "\n".join(json.dumps(event, ensure_ascii=False) for event in events)


def _events(task: Task, answer: Answer) -> Iterator[dict[str, Any]]:
    if not task.is_conversation:
        yield {"user": task.prompt}
    for message in task.earlier_messages:
        if not message.calls:
            yield {message.role: message.text, "note": _EARLIER}
    has_replied = False
    for step in answer.steps:
        if isinstance(step, UserMessage):
            has_replied = False
            yield {"user": step.text} | ({"note": _UNDELIVERED} if step.hangs_up else {})
        elif isinstance(step, AgentMessage):
            if not has_replied:
                has_replied = True
                said = _sorted(step.fields) | {"text": step.text} if step.fields else step.text
                yield {"assistant": said}
        elif isinstance(step, ToolCall) and is_sent_reply(step):
            has_replied = True
            yield {"assistant": _sorted(step.arguments)}
        elif isinstance(step, ToolCall):
            yield {"tool_call": step.name} | _call(step, step.raw_arguments)
        elif isinstance(step, ModelStep) and step.sent:
            for text in step.sent["prompts"]:
                yield {"given_to_assistant": _shortened(text, _LONGEST_PROMPT), "note": _PROMPT}
        elif isinstance(step, UserCall):
            yield {"user_tool_call": step.name} | _call(step)
    if answer.reply and not (has_replied or task.is_conversation):
        yield {"assistant": answer.reply}


def _call(call: ToolCall | UserCall, unreadable: str | None = None) -> dict[str, Any]:
    return {
        "arguments": unreadable or _sorted(call.arguments),
        "result" if call.status == "ok" else "error": _shortened(call.result),
    }


def _sorted(arguments: dict[str, Any]) -> dict[str, Any]:
    """Postgres reorders keys, and a stored run must be judged by the same request as a new one."""
    return dict(json.loads(json.dumps(arguments, sort_keys=True)))


def _shortened(result: str, longest: int = _LONGEST_RESULT) -> str:
    left_out = len(result) - longest
    if left_out <= 0:
        return result
    half = longest // 2
    return f"{result[:half]}\n[{left_out:,} characters are left out here]\n{result[-half:]}"
