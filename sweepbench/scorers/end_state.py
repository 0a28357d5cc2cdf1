"""Scores the state that a run leaves: against `expected_state`, or the reference solution's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sweepbench.records.runs import Run, Score
from sweepbench.scorers.matching.matchers import path_to, shown, state_mismatch
from sweepbench.scorers.turns import is_sent_reply
from sweepbench.spec.domain import by_domain
from sweepbench.spec.task import Task

States = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class ReferenceStates:
    """What the reference solution leaves, by domain. The two differ by what the reply adds."""

    before_reply: States
    after_reply: States


def expected_state(task: Task, run: Run) -> Iterator[Score]:
    if task.expected_state is None:
        return
    # With no domain at all, every expected key is missing.
    states = run.states or {"": {}}
    failures = (
        f"In the end state{domain and f' of {domain}'}, {difference}."
        for domain, expected in by_domain(task.expected_state, states).items()
        if (difference := state_mismatch(expected, states[domain]))
    )
    yield Score.of_check("expected_state", "state", next(failures, None))


def exact_state(reference: Callable[[], ReferenceStates], task: Task, run: Run) -> Iterator[Score]:
    if not task.exact_state:
        return
    states, replies = reference(), sum(map(is_sent_reply, run.all_calls))
    failures = (
        f"In the end state of {domain}, {difference}."
        for domain, wanted in states.before_reply.items()
        for difference in _differences(
            wanted, states.after_reply[domain], run.states.get(domain, {}), "", replies
        )
    )
    yield Score.of_check("exact_state", "state", next(failures, None))


def _differences(wanted: Any, replied: Any, actual: Any, path: str, replies: int) -> Iterator[str]:
    """Where `actual` departs from `wanted` by more than its replies explain.

    `replied` is `wanted` after one reply. Each reply may add as many items as that one did, with
    any content, so another tool's entry in the same outbox or log is still found.
    """
    leaves = "but the reference solution leaves"
    if all(isinstance(value, list | tuple) for value in (wanted, replied, actual)):
        if len(replied) != len(wanted) and replied[: len(wanted)] != wanted:
            # The reply rearranges this list, so its items cannot be told from the reply's.
            return
        wanted, replied, actual = (dict(enumerate(items)) for items in (wanted, replied, actual))
    if all(isinstance(value, dict) for value in (wanted, replied, actual)):
        for key in filter(replied.__contains__, wanted):
            inner = path_to(path, key)
            if key in actual:
                yield from _differences(wanted[key], replied[key], actual[key], inner, replies)
            else:
                yield f"{inner} is missing, {leaves} {shown(wanted[key])}"
        added = [key for key in actual if key not in wanted]
        if len(added) > len(replied.keys() - wanted.keys()) * replies:
            # A key that the reply also adds is the least likely to be the fault.
            key = min(added, key=lambda key: isinstance(key, str) and key in replied)
            yield f"{path_to(path, key)} is {shown(actual[key])}, {leaves} nothing there"
    elif _same(wanted, replied) and not _same(wanted, actual):
        yield f"{path} is {shown(actual)}, {leaves} {shown(wanted)}"


def _same(first: Any, second: Any) -> bool:
    return isinstance(first, bool) == isinstance(second, bool) and bool(first == second)
