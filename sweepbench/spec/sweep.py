"""The sweep spec."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)
from pydantic_core import PydanticCustomError

from sweepbench.spec.model import ModelSpec
from sweepbench.spec.record import Record

Position = Literal["first", "middle", "last"]
DistractorParts = Literal["both", "instructions", "tools"]

T = TypeVar("T")


def _domain_count(value: Any) -> Any:
    """One message for a bad count, where the union would give one for each of its members."""
    if isinstance(value, str) and value.isdecimal():
        return int(value)
    if value in ("own", "all") or (isinstance(value, int) and value >= 0):
        return value
    raise PydanticCustomError("domain_count", "a whole number from 0 up, 'own' or 'all'")


def _axis(values: tuple[T, ...]) -> tuple[T, ...]:
    if not values:
        raise PydanticCustomError("too_short", "at least one value")
    return tuple(dict.fromkeys(values))


DomainCount = Annotated[NonNegativeInt | Literal["own", "all"], BeforeValidator(_domain_count)]
Axis = Annotated[tuple[T, ...], AfterValidator(_axis)]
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
    domain_counts: Axis[DomainCount] = ("own",)
    repeats: PositiveInt = 1
    agents: tuple[AgentSpec, ...] = (AgentSpec(name="react"),)
    positions: Axis[Position] = ("first",)
    distractor_parts: Axis[DistractorParts] = ("both",)
    seed: int = 0
    stop_below: float | None = Field(default=None, ge=0, le=1)
    budget_usd: NonNegativeFloat | None = None
    max_turns: PositiveInt = 20
    tool_timeout_seconds: PositiveFloat = 30.0
