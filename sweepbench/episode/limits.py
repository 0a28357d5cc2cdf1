"""Counts a run against the spec's `max_turns` and its task's `conversation_limits`."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sweepbench.protocols.request import Request
from sweepbench.records.runs import Ending, Step, ToolCall, UserCall
from sweepbench.spec.task import ConversationLimits

# However calls overlap, this many use up a turn, so that a runaway agent is still stopped.
_MOST_CALLS_A_TURN = 50


class TurnCounter:
    """Numbers the model calls towards one reply. Calls that are made side by side share a turn."""

    def __init__(self) -> None:
        self._calls = self._in_flight = self._latest_begun = self._latest_ended = 0
        self._lock = threading.Lock()

    @contextmanager
    def counting(self, request: Request) -> Iterator[int]:
        """Yields the turn of a call, which lasts as long as the block."""
        # A pool of threads that summarises documents starts each call as another one ends.
        is_side_call = not request.tools and all(m.role != "assistant" for m in request.messages)
        with self._lock:
            joins = is_side_call and self._in_flight
            turn = self._latest_begun if joins else self._latest_ended + 1
            turn = max(turn, self._calls // _MOST_CALLS_A_TURN + 1)
            self._latest_begun = max(self._latest_begun, turn)
            self._calls += 1
            self._in_flight += 1
        try:
            yield turn
        finally:
            with self._lock:
                self._latest_ended = max(self._latest_ended, turn)
                self._in_flight -= 1


class LimitCounter:
    """A step is a message of either side, or the results of one message's calls."""

    def __init__(self, limits: ConversationLimits | None) -> None:
        self._limits = limits or ConversationLimits()
        self._steps = 0

    @property
    def bounds_steps(self) -> bool:
        return self._limits.max_steps is not None

    def count_steps(self, count: int) -> None:
        self._steps += count

    def reached(self, steps: Sequence[Step]) -> Ending | None:
        if most := self._limits.max_tool_errors:
            calls = (
                step
                for step in steps
                if isinstance(step, UserCall)
                or (isinstance(step, ToolCall) and not step.failed_by_fault)
            )
            if sum(call.status != "ok" for call in calls) >= most:
                return "tool_errors"
        if (most := self._limits.max_steps) and self._steps >= most:
            return "step_limit"
        return None
