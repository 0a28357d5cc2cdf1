"""Which results an agent had seen when it made each of its calls."""

from collections.abc import Iterable
from dataclasses import dataclass

from sweepbench.records.runs import ModelStep, Step, ToolCall, UserMessage
from sweepbench.spec.task import Task


@dataclass(frozen=True)
class TimedCall:
    """A call and its turn. The agent had seen the results of earlier turns, and of no others."""

    call: ToolCall
    turn: int
    # How many messages the user had sent.
    message: int = 1


def timed_calls(steps: Iterable[Step]) -> list[TimedCall]:
    """Every call but the hand-offs. The calls that one model reply asked for share a turn.

    A call that no model asked for, such as the oracle's, is a turn of its own: the program that
    made it had all earlier results.
    """
    timed: list[TimedCall] = []
    turn, messages, model_has_spoken = 0, 0, False
    for step in steps:
        if isinstance(step, ModelStep) and not step.embedded:
            turn, model_has_spoken = turn + 1, True
        elif isinstance(step, UserMessage):
            messages, model_has_spoken = messages + 1, False
        elif isinstance(step, ToolCall) and step.kind != "handoff":
            turn += step.alone or not model_has_spoken
            timed.append(TimedCall(step, turn, messages or 1))
    return timed


def exchange_count(steps: Iterable[Step]) -> int:
    """How many messages of the user reached the agent."""
    return sum(isinstance(step, UserMessage) and not step.hangs_up for step in steps) or 1


def is_sent_reply(call: ToolCall) -> bool:
    return call.kind == "reply" and call.status == "ok"


def is_allowed_rejection(task: Task, call: ToolCall) -> bool:
    """Whether `allow_rejected_calls` has the call treated as if it had not been made.

    A rejected call to a tool that the task does not expect still counts as an extra call.
    """
    return (
        task.allow_rejected_calls
        and call.status in ("invalid", "failed")
        and not call.changed_state
        and any(entry.name == call.name for entry in task.expected_tool_calls or ())
    )
