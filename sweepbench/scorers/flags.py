"""Flags that decide no outcome: the habits of a lost agent, and a user who hangs up too soon."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from sweepbench.records.runs import Run, Score, ToolCall, UserMessage
from sweepbench.scorers.faults import excused_by_faults, is_made_good
from sweepbench.scorers.turns import TimedCall, timed_calls
from sweepbench.spec.task import Task

_ASKS_PERMISSION = re.compile(
    r"\b(?:(?:please|kindly|you) confirm|confirm (?:if|whether)"
    r"|(?:reply|say|type)\W+(?:with\W+)?yes|yes ?(?:/|or) ?no)\b"
    r"|\b(?:(?:shall|should|may|can) I(?! help| assist)|(?:like|want) me to(?! help| assist)"
    r"|proceed|go ahead|confirm|is (?:that|this) (?:ok|okay|right|correct))\b[^.!?]{0,300}\?",
    re.IGNORECASE,
)
_AGREES = re.compile(
    r"^\W*(?:yes|yeah|yep|sure|confirm(?:ed)?)\b(?!\W+that(?:\Ws| is| will be) (?:all|everything))"
    r"|(?<!not )(?<!n't )(?<!n\u2019t )"
    r"\b(?:go ahead|yes,? please|please (?:proceed|do(?! not))|I (?:confirm|agree)|do it)\b",
    re.IGNORECASE,
)


def habits(task: Task, run: Run) -> Iterator[Score]:
    timed = [t for t in timed_calls(run.steps) if t.call.kind != "reply"]
    excused = excused_by_faults(task, [t.call for t in timed])
    calls = [t.call for place, t in enumerate(timed) if not (t.call.is_lost or place in excused)]
    may_repeat = len({call.name for call in calls}) < len(calls)
    yield Score("repeated_call", may_repeat and len(set(map(_identity, calls))) < len(calls))
    yield Score("unrecovered_failure", run.has_reply and _has_unrecovered_failure(task, timed))


def _identity(call: ToolCall) -> tuple[str, str | None, str]:
    return call.name, call.raw_arguments, json.dumps(_whole(call.arguments), sort_keys=True)


def _whole(value: Any) -> Any:
    """The value with 4.0 written as 4, at every depth."""
    if isinstance(value, dict):
        return {key: _whole(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _has_unrecovered_failure(task: Task, calls: Sequence[TimedCall]) -> bool:
    """Whether a call went wrong and no later call to that tool went right."""
    later_successes: set[str] = set()
    for place in reversed(range(len(calls))):
        call = calls[place].call
        if call.is_lost:
            if not is_made_good(task, calls, place):
                return True
        elif call.status == "ok":
            later_successes.add(call.name)
        elif call.status == "unknown" or not call.name:
            # An unknown tool cannot be called again, so any later success counts as recovery.
            if not later_successes:
                return True
        elif call.name not in later_successes:
            return True
    return False


def agreed_and_left(task: Task, run: Run) -> Iterator[Score]:
    """Whether a simulated user agreed and hung up in one message, so that the agent could not act.

    It goes by English wording alone.
    """
    if run.ended_by is None:
        return
    match run.steps, run.replies:
        case [*_, UserMessage(hangs_up=True, text=said)], [*_, asked]:
            has_agreed = bool(_ASKS_PERMISSION.search(asked) and _AGREES.search(said))
        case _:
            has_agreed = False
    yield Score("agreed_and_left", has_agreed)
