"""A solution with one thing wrong: the simulator's mistakes, and what the audit expects to fail."""

import re
from collections.abc import Iterator
from typing import Any

from sweepbench.scorers.matching.bipartite import pair_up
from sweepbench.scorers.matching.matchers import arguments_match
from sweepbench.spec.task import ExpectedCall, PlannedCall, Task

Calls = tuple[PlannedCall, ...]

_UNRELATED = "zqx"


def with_a_call_dropped(calls: Calls) -> Iterator[tuple[int, Calls]]:
    for place in range(len(calls)):
        yield place, (*calls[:place], *calls[place + 1 :])


def with_an_argument_changed(task: Task, calls: Calls) -> Iterator[tuple[int, str, Calls]]:
    """One variant for each checked argument of each required call, with its place and name.

    The new value is the nearest one that the expected call rejects. If it rejects none, the
    variant is still given, and passes.
    """
    for place, entry in required_places(task, calls).items():
        call = calls[place]
        for name in entry.args.get("$fields", entry.args):
            if name not in call.arguments:
                continue
            tried = [call.arguments | {name: other} for other in other_values(call.arguments[name])]
            wrong = next((a for a in tried if not arguments_match(entry.args, a)), tried[-1])
            changed = call.model_copy(update={"arguments": wrong})
            yield place, name, (*calls[:place], changed, *calls[place + 1 :])


def required_places(task: Task, calls: Calls) -> dict[int, ExpectedCall]:
    """The required call that each of these calls stands for, by its place."""
    entries = task.required_calls
    options = [
        [
            place
            for place, call in enumerate(calls)
            if call.tool_name == entry.name and arguments_match(entry.args, call.arguments)
        ]
        for entry in entries
    ]
    return {place: entries[entry] for entry, place in pair_up(options).items()}


def other_values(value: Any) -> list[Any]:
    """Different values of the same type, from a near miss to something unrelated."""
    match value:
        case bool():
            return [not value]
        case int() | float():
            return [value + 1, value * 10 + 1009]
        case str():
            slip = re.sub(r"\d", lambda digit: str((int(digit[0]) + 1) % 10), value, count=1)
            return [text for text in (slip, value[:-1], "", _UNRELATED) if text != value]
        case [*rest, last]:
            return [*([*rest, other] for other in other_values(last)), rest, []]
        case []:
            return [[_UNRELATED]]
        case dict() if value:
            changed = (value | {k: new} for k, old in value.items() for new in other_values(old))
            return [*changed, {}]
        case dict():
            return [{_UNRELATED: _UNRELATED}]
    return [_UNRELATED]
