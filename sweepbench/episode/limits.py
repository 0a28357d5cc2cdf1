"""Counts a conversation against its task's `conversation_limits`."""

from collections.abc import Sequence

from sweepbench.records.runs import Ending, Step, ToolCall, UserCall
from sweepbench.spec.task import ConversationLimits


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
            calls = (step for step in steps if isinstance(step, ToolCall | UserCall))
            if sum(call.status != "ok" for call in calls) >= most:
                return "tool_errors"
        if (most := self._limits.max_steps) and self._steps >= most:
            return "step_limit"
        return None
