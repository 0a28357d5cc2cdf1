"""The sweep spec."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from sweepbench.spec.model import ModelSpec
from sweepbench.spec.record import Record

Position = Literal["first", "middle", "last"]
DistractorParts = Literal["both", "instructions", "tools"]
DomainCount = NonNegativeInt | Literal["own", "all"]
AgentKind = Literal[
    "react", "text_react", "supervisor", "swarm", "tool_search", "oracle", "do_nothing", "custom"
]


class AgentSpec(Record):
    name: str
    kind: AgentKind = "react"
    # Only these tools (and the reply tool) are offered; None offers all.
    tools: tuple[str, ...] | None = None
    # Stands in for the opening of the system prompt; the domains' instructions follow it.
    system_prompt: str | None = None
    retrieve_context: bool = False
    # How many documents or domains are retrieved.
    top_k: PositiveInt = 3
    # `file.py:function` or `package.module:function`, for the kind `custom`.
    factory: str | None = None

    @property
    def calls_model(self) -> bool:
        return self.kind not in ("oracle", "do_nothing")


class SweepSpec(Record):
    """The spec's settings. Its datasets and domains, once read, are in the `Study`."""

    name: str
    models: tuple[ModelSpec, ...]
    judge: ModelSpec | None = None
    domain_counts: tuple[DomainCount, ...] = ("own",)
    repeats: PositiveInt = 1
    agents: tuple[AgentSpec, ...] = (AgentSpec(name="react"),)
    positions: tuple[Position, ...] = ("first",)
    distractor_parts: tuple[DistractorParts, ...] = ("both",)
    seed: int = 0
    stop_below: float | None = Field(default=None, ge=0, le=1)
    budget_usd: NonNegativeFloat | None = None
    max_turns: PositiveInt = 20
    tool_timeout_seconds: PositiveFloat = 30.0
