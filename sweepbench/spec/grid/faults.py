"""A value of the `tool_faults` axis, and which calls it hits in one run."""

import random
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from sweepbench.records.runs import FAILING_FAULTS, FaultKind
from sweepbench.spec.record import Record, Written
from sweepbench.spec.tool_names import without_server


class ToolFault(Record):
    kind: Annotated[FaultKind, Written(bare=True)]
    # The chance that a call is hit.
    rate: float = Field(default=1.0, ge=0, le=1)
    # By default all but the reply tool.
    tools: tuple[str, ...] | None = Field(default=None, min_length=1)
    # What `text` adds to the result, or what `error` and `timeout` say.
    text: str | None = None

    @property
    def fails(self) -> bool:
        return self.kind in FAILING_FAULTS

    def shown_for(self, result: str) -> str:
        """What the model is shown in place of a tool's real result."""
        match self.kind:
            case "error":
                return self.text or "Error: the service is unavailable (503)."
            case "timeout":
                return self.text or "Error: the call timed out."
            case "empty":
                return ""
            case "truncated":
                return result[: len(result) // 2]
            case "text":
                return f"{result}\n\n{self.text}"


@dataclass(frozen=True)
class FaultPlan:
    """The cell is no part of the seed, so every model and agent meets the same faults."""

    fault: ToolFault
    # From the sweep's seed, the task and the repeat.
    seed: str
    reply_tool: str | None

    def aims_at(self, tool: str) -> bool:
        names = {tool, without_server(tool)}
        return (
            bool(names & {*self.fault.tools}) if self.fault.tools else self.reply_tool not in names
        )

    def hits(self, tool: str, number: int) -> bool:
        """Whether the run's call to this tool with this number, from 1, is hit."""
        roll = random.Random(f"{self.seed}:{without_server(tool)}:{number}").random()
        return self.aims_at(tool) and roll < self.fault.rate
