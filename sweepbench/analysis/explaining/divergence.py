"""The first place at which two runs of one task go different ways."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from sweepbench.records.runs import Step, ToolCall
from sweepbench.scorers.matching.matchers import arguments_match
from sweepbench.spec.task import ExpectedCall

DivergenceKind = Literal["other_tool", "other_arguments", "extra_call", "missing_call", "reply"]


@dataclass(frozen=True)
class Divergence:
    kind: DivergenceKind
    # What the second run does, as in "calls refund in place of look_up". It holds no argument's
    # value, so runs of different tasks that go wrong alike have the same summary.
    summary: str
    # How many calls the two runs have in common before it.
    shared_calls: int
    # The index of the differing call in each run's steps. None if that run made no further call.
    step_a: int | None = None
    step_b: int | None = None


def first_divergence(
    a: Sequence[Step], b: Sequence[Step], expected: Sequence[ExpectedCall] | None = None
) -> Divergence:
    """Where run B first leaves run A. If all their calls agree, only the replies can differ.

    Two calls that fit the same ones of the task's `expected` calls agree, however they are worded.
    """
    calls_a, calls_b = _scored_calls(a), _scored_calls(b)
    for shared, (step_a, step_b) in enumerate(zip_longest(calls_a, calls_b)):
        if found := _difference(calls_a.get(step_a), calls_b.get(step_b), expected or ()):
            return Divergence(*found, shared, step_a, step_b)
    summary = "makes the same calls, and ends differently" if calls_a else "replies differently"
    return Divergence("reply", summary, len(calls_a))


def _scored_calls(steps: Sequence[Step]) -> dict[int, ToolCall]:
    return {
        index: step
        for index, step in enumerate(steps)
        if isinstance(step, ToolCall) and step.kind in ("task", "distractor")
    }


def _difference(
    a: ToolCall | None, b: ToolCall | None, expected: Sequence[ExpectedCall]
) -> tuple[DivergenceKind, str] | None:
    if b is None:
        return ("missing_call", f"stops before calling {a.name}") if a else None
    if a is None:
        return "extra_call", f"goes on to call {b.name}"
    if a.name != b.name:
        return "other_tool", f"calls {b.name} in place of {a.name}"
    if _are_equivalent(a, b, expected):
        return None
    names = sorted(a.arguments | b.arguments)
    if differing := [name for name in names if a.arguments.get(name) != b.arguments.get(name)]:
        return "other_arguments", f"calls {b.name} with another {', '.join(differing)}"
    return None


def _are_equivalent(a: ToolCall, b: ToolCall, expected: Sequence[ExpectedCall]) -> bool:
    """One shared entry is not enough: a task may forgive any look-up, and still require one."""
    entries = [entry for entry in expected if entry.name == a.name]
    fit_a, fit_b = ([arguments_match(e.args, call.arguments) for e in entries] for call in (a, b))
    return a.status == b.status and any(fit_a) and fit_a == fit_b
