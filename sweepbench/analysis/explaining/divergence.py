"""The places at which two runs of one task go different ways."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal, NamedTuple

from sweepbench.records.runs import AgentMessage, ModelStep, Step, ToolCall, UserMessage
from sweepbench.scorers.matching.matchers import arguments_match
from sweepbench.scorers.turns import TimedCall, timed_calls
from sweepbench.spec.task import ExpectedCall

DivergenceKind = Literal[
    "other_tool",
    "other_arguments",
    "extra_call",
    "missing_call",
    "accepted_arguments",
    "optional_call",
    "timing",
    "result",
    "workspace",
    "message",
    "reply",
]
# After one of these, the two runs' calls no longer correspond.
_PARTING = ("other_tool", "other_arguments", "extra_call", "missing_call")
_FIGURE = re.compile(r"\d+(?:[.,:]\d+)*")


@dataclass(frozen=True)
class Divergence:
    kind: DivergenceKind
    # What the second run does, as in "calls refund in place of look_up". It holds no argument's
    # value, so runs of different tasks that go wrong alike have the same summary.
    summary: str
    # False for what often differs between two good runs, such as the wording of a query.
    matters: bool
    # For a call: how many the two runs have in common before it.
    shared_calls: int = 0
    # The index of the differing step in each run. None if that run has no such step.
    step_a: int | None = None
    step_b: int | None = None


class _Call(NamedTuple):
    step: int
    call: ToolCall
    # How many messages the user had sent.
    message: int
    # The call before it, if the model asked for both at once.
    sent_with: str | None


def first_divergence(
    a: Sequence[Step], b: Sequence[Step], expected: Sequence[ExpectedCall] | None = None
) -> Divergence:
    """What best explains, among its calls, that run B ended otherwise than run A."""
    found = [each for each in call_divergences(a, b, expected or ()) if each.matters]
    if found:
        return found[-1] if found[-1].kind in _PARTING else found[0]
    shared = len(_calls(a))
    summary = "makes the same calls, and ends differently" if shared else "replies differently"
    return Divergence("reply", summary, False, shared)


def call_divergences(
    a: Sequence[Step], b: Sequence[Step], expected: Sequence[ExpectedCall]
) -> Iterator[Divergence]:
    """In order, up to the first call that the task does not take for the same one."""
    rest_a, rest_b, shared = _calls(a), _calls(b), 0
    lost = {i: step for i, step in enumerate(b) if isinstance(step, ToolCall) and step.is_lost}
    while rest_a or rest_b:
        x, y = (rest[0] if rest else None for rest in (rest_a, rest_b))
        is_same_tool = x and y and x.call.name == y.call.name
        if y and not is_same_tool and _is_optional(y.call, expected):
            yield Divergence(
                "optional_call", f"also calls {y.call.name}", False, shared, None, y.step
            )
            rest_b = rest_b[1:]
        elif x and not is_same_tool and _is_optional(x.call, expected):
            yield Divergence("optional_call", f"does without {x.call.name}", False, shared, x.step)
            rest_a = rest_a[1:]
        elif x and (step := _given_up(x.call, lost, rest_b)) is not None:
            summary = f"carries on after a fault in {x.call.name}"
            yield Divergence("missing_call", summary, True, shared, x.step, step)
            return
        else:
            for kind, summary, matters in _differences(rest_a, rest_b, expected):
                steps = (x.step if x else None), (y.step if y else None)
                yield Divergence(kind, summary, matters, shared, *steps)
                if kind in _PARTING:
                    return
            rest_a, rest_b, shared = rest_a[1:], rest_b[1:], shared + 1


def message_divergences(a: Sequence[Step], b: Sequence[Step]) -> Iterator[Divergence]:
    """In order. Models seldom word a message alike twice, so only other figures matter."""
    said_a, said_b = _messages(a), _messages(b)
    for x, y in zip_longest(said_a, said_b):
        if x is None or y is None:
            summary, matters = ("says more" if x is None else "ends earlier"), False
        elif said_a[x] != said_b[y]:
            matters = set(_FIGURE.findall(said_a[x])) != set(_FIGURE.findall(said_b[y]))
            verb = "gets a message from the user" if isinstance(b[y], UserMessage) else "replies"
            summary = f"{verb} {'with other figures' if matters else 'in other words'}"
        else:
            continue
        yield Divergence("message", summary, matters, step_a=x, step_b=y)


def _calls(steps: Sequence[Step]) -> list[_Call]:
    places = [i for i, s in enumerate(steps) if isinstance(s, ToolCall) and s.kind != "handoff"]
    calls: list[_Call] = []
    before: TimedCall | None = None
    for place, timed in zip(places, timed_calls(steps), strict=True):
        if timed.call.kind != "reply" and not timed.call.is_lost:
            sent_with = before.call.name if before and before.turn == timed.turn else None
            calls.append(_Call(place, timed.call, timed.message, sent_with))
            before = timed
    return calls


def _given_up(call: ToolCall, lost: dict[int, ToolCall], rest: list[_Call]) -> int | None:
    """The step at which a run tried this call, if a fault hit it and it was then never made."""
    tried = {step: each.arguments for step, each in lost.items() if each.name == call.name}
    made = [each.call.arguments for each in rest if each.call.name == call.name]
    if call.arguments in made:
        return None
    return next((step for step, args in tried.items() if args == call.arguments or not made), None)


def _messages(steps: Sequence[Step]) -> dict[int, str]:
    """What the user and the agent said to each other, by the index of the step."""
    numbered = list(enumerate(steps))
    if dialogue := {i: s.text for i, s in numbered if isinstance(s, UserMessage | AgentMessage)}:
        return dialogue
    sent = {
        i: str(sorted(s.arguments.items()))
        for i, s in numbered
        if isinstance(s, ToolCall) and s.kind == "reply"
    }
    return sent or {i: s.text for i, s in numbered[-1:] if isinstance(s, ModelStep)}


def _differences(
    rest_a: list[_Call], rest_b: list[_Call], expected: Sequence[ExpectedCall]
) -> Iterator[tuple[DivergenceKind, str, bool]]:
    """How the first of B's remaining calls differs from the first of A's."""
    names_a, names_b = ([each.call.name for each in rest] for rest in (rest_a, rest_b))
    if not rest_b:
        yield "missing_call", f"stops before calling {names_a[0]}", True
    elif not rest_a:
        yield "extra_call", f"goes on to call {names_b[0]}", True
    elif names_a[0] != names_b[0]:
        how = "before" if names_a[0] in names_b and names_b[0] in names_a else "in place of"
        yield "other_tool", f"calls {names_b[0]} {how} {names_a[0]}", True
    else:
        entries = [entry for entry in expected if entry.name == names_a[0]]
        must_wait = any(entry.prerequisites or entry.after_message for entry in entries)
        if timing := _timing(rest_a[0], rest_b[0]):
            yield "timing", f"calls {names_b[0]} {timing}", must_wait
        yield from _contents(rest_a[0].call, rest_b[0].call, entries)


def _timing(a: _Call, b: _Call) -> str | None:
    if b.message < a.message:
        return f"before the user's message {a.message}"
    if b.message > a.message:
        return f"only after the user's message {b.message}"
    if b.sent_with and not a.sent_with:
        return f"in the same turn as {b.sent_with}"
    if a.sent_with and not b.sent_with:
        return f"only after the result of {a.sent_with}"
    return None


def _contents(
    a: ToolCall, b: ToolCall, entries: list[ExpectedCall]
) -> Iterator[tuple[DivergenceKind, str, bool]]:
    names = sorted(a.arguments | b.arguments)
    if differing := [name for name in names if a.arguments.get(name) != b.arguments.get(name)]:
        values = [call.arguments.get(name, "") for call in (a, b) for name in differing]
        is_wording = all(isinstance(value, str) and "\n" not in value for value in values)
        summary = f"calls {b.name} with another {', '.join(differing)}"
        if _are_equivalent(a, b, entries):
            has_effect = a.result != b.result or bool(b.changed_state)
            yield "accepted_arguments", summary, has_effect or not is_wording
        else:
            yield "other_arguments", summary, True
    elif a.status != b.status:
        yield "result", f"calls {b.name}, and its status is {b.status}, not {a.status}", True
    elif a.result != b.result:
        yield "result", f"gets another result from {b.name}", False


def _is_optional(call: ToolCall, expected: Sequence[ExpectedCall]) -> bool:
    fits = [e for e in expected if e.name == call.name and arguments_match(e.args, call.arguments)]
    return bool(fits) and all(entry.optional for entry in fits) and not call.changed_state


def _are_equivalent(a: ToolCall, b: ToolCall, entries: list[ExpectedCall]) -> bool:
    """One shared entry is not enough: a task may forgive any look-up, and still require one."""
    fit_a, fit_b = ([arguments_match(e.args, call.arguments) for e in entries] for call in (a, b))
    return a.status == b.status and any(fit_a) and fit_a == fit_b
