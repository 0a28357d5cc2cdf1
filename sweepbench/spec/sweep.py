"""The settings of a sweep: its models, agents, axes and limits."""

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

from sweepbench.settings import POOL_NAME
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.grid.axes import AxisValue
from sweepbench.spec.grid.goal import Goal
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.record import Record, Written
from sweepbench.spec.scorer import ScorerSpec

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
AxisValues = Annotated[tuple[T, ...], AfterValidator(_axis)]


class SweepSpec(Record):
    """The spec's settings. Its datasets and domains, once read, are in the `Study`."""

    name: Annotated[str, Written(inferred=True)] = Field(
        description="By default the file's name. Submitting it again resumes."
    )
    models: tuple[ModelSpec, ...] = Field(description="Each is provider/model, or a mapping.")
    judge: ModelSpec | None = None
    scorers: tuple[ScorerSpec, ...] = Field(
        default=(), description="Functions and rubrics that give every task's runs scores."
    )
    user_model: ModelSpec | None = Field(
        default=None, description="Plays the user in tasks that have a simulated_user."
    )
    other_models: tuple[ModelSpec, ...] = Field(
        default=(), description="Models that your own agent calls besides the one being measured."
    )
    domain_counts: AxisValues[DomainCount] = Field(
        default=("own",), description="Domains in the prompt, the task's own included."
    )
    repeats: PositiveInt = Field(default=1, description="Runs of each task in each cell.")
    agents: tuple[AgentSpec, ...] = (AgentSpec(name="react"),)
    positions: AxisValues[Position] = Field(
        default=("first",), description="Where the task's own domains stand."
    )
    distractor_parts: AxisValues[DistractorParts] = Field(
        default=("both",), description="What each distractor adds to the prompt."
    )
    distractor_draw: Literal["shared", "per_task"] = Field(
        default="shared", description="Whether all tasks get the same distractors, or each its own."
    )
    axes: Annotated[dict[str, tuple[AxisValue, ...]], Written(form=dict[str, Any])] = Field(
        default_factory=dict,
        description="Settings, each with the values to try, such as params.NAME or tool_faults.",
    )
    seed: int = Field(
        default=0, ge=-(2**63), lt=2**63, description="Ranks the distractors and samples the tasks."
    )
    stop_below: float | None = Field(
        default=None, ge=0, le=1, description="Skip larger domain counts below this pass rate."
    )
    goal: Goal | None = Field(
        default=None, description="`best` or `{breaking_point: P}`: run only what the answer needs."
    )
    budget_usd: NonNegativeFloat | None = Field(
        default=None, description="The most that the sweep may spend."
    )
    pool: str | None = Field(
        default=None, pattern=POOL_NAME, description="The pool of a shared fleet that runs it."
    )
    max_turns: PositiveInt = Field(default=20, description="Successive model calls for one reply.")
    tool_timeout_seconds: PositiveFloat = Field(default=30.0, description="For one tool call.")
    check_timeout_seconds: PositiveFloat | None = Field(
        default=None, description="For a check, check_command or scorer; by default that of a tool."
    )
    not_secret: tuple[str, ...] = Field(
        default=(), description="Files and other places whose keys are made up, and may be stored."
    )
