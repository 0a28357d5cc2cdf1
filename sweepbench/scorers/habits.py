"""Flags the habits of an agent that is lost. They decide no outcome."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from sweepbench.records.runs import Run, Score, ToolCall
from sweepbench.scorers.faults import excused_by_faults, is_made_good
from sweepbench.scorers.turns import TimedCall, timed_calls
from sweepbench.spec.task import Task


def habits(task: Task, run: Run) -> Iterator[Score]:
    timed = [t for t in timed_calls(run.steps) if t.call.kind != "reply"]
    excused = excused_by_faults(task, [t.call for t in timed])
    calls = [t.call for place, t in enumerate(timed) if not (t.call.is_lost or place in excused)]
    yield Score("repeated_call", len(set(map(_identity, calls))) < len(calls))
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
