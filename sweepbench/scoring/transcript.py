"""The part of a run that a task's `judge_sees` shows to the judge."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sweepbench.runs import Answer, ToolCall
from sweepbench.scoring.reply import is_sent_reply
from sweepbench.spec.task import Task

# One huge result must not push the run out of the judge's context, and so out of the pass rate.
_LONGEST_RESULT = 20_000


def visible_part(task: Task, answer: Answer) -> Answer:
    """The answer with only the steps that the judge may see. Thinking is never among them."""
    calls = [step for step in answer.steps if isinstance(step, ToolCall)]
    if task.judge_sees == "everything":
        return replace(answer, steps=tuple(call for call in calls if call.kind != "handoff"))
    if task.judge_sees == "conversation":
        return replace(answer, steps=tuple(call for call in calls if is_sent_reply(call)))
    return replace(answer, steps=())


def transcript(task: Task, answer: Answer) -> str | None:
    """One JSON object to a line, so that no text can pose as another speaker's."""
    if task.judge_sees in (None, "reply"):
        return None
    events = _events(task, visible_part(task, answer))
    return "\n".join(json.dumps(event, ensure_ascii=False) for event in events)


def _events(task: Task, answer: Answer) -> Iterator[dict[str, Any]]:
    yield {"user": task.prompt}
    calls = [step for step in answer.steps if isinstance(step, ToolCall)]
    for call in calls:
        # Postgres reorders keys, and a stored run must be judged by the same request as a new one.
        arguments = json.loads(json.dumps(call.arguments, sort_keys=True))
        if is_sent_reply(call):
            yield {"assistant": arguments}
        else:
            yield {
                "tool_call": call.name,
                "arguments": call.raw_arguments or arguments,
                "result" if call.status == "ok" else "error": _shortened(call.result),
            }
    if answer.reply and not any(map(is_sent_reply, calls)):
        yield {"assistant": answer.reply}


def _shortened(result: str) -> str:
    left_out = len(result) - _LONGEST_RESULT
    if left_out <= 0:
        return result
    half = _LONGEST_RESULT // 2
    return f"{result[:half]}\n[{left_out:,} characters are left out here]\n{result[-half:]}"
