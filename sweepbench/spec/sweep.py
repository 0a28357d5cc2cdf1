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

    name: Annotated[str, Written(inferred=True)]
    """By default the file's name. Submitting it again resumes."""
    models: tuple[ModelSpec, ...]
    """Each is provider/model, or a mapping."""
    judge: ModelSpec | None = None
    scorers: tuple[ScorerSpec, ...] = ()
    """Functions and rubrics that give every task's runs scores."""
    user_model: ModelSpec | None = None
    """Plays the user in tasks that have a simulated_user."""
    other_models: tuple[ModelSpec, ...] = ()
    """Models that your own agent calls besides the one being measured."""
    domain_counts: AxisValues[DomainCount] = ("own",)
    """Domains in the prompt, the task's own included."""
    repeats: PositiveInt = 1
    """Runs of each task in each cell."""
    agents: tuple[AgentSpec, ...] = (AgentSpec(name="react"),)
    positions: AxisValues[Position] = ("first",)
    """Where the task's own domains stand."""
    distractor_parts: AxisValues[DistractorParts] = ("both",)
    """What each distractor adds to the prompt."""
    distractor_draw: Literal["shared", "per_task"] = "shared"
    """Whether all tasks get the same distractors, or each its own."""
    axes: Annotated[dict[str, tuple[AxisValue, ...]], Written(form=dict[str, Any])] = Field(
        default_factory=dict
    )
    """Settings, each with the values to try, such as params.NAME or tool_faults."""
    seed: int = Field(default=0, ge=-(2**63), lt=2**63)
    """Ranks the distractors and samples the tasks."""
    stop_below: float | None = Field(default=None, ge=0, le=1)
    """Skip larger domain counts below this pass rate."""
    goal: Goal | None = None
    """`best` or `{breaking_point: P}`: run only what the answer needs."""
    budget_usd: NonNegativeFloat | None = None
    """The most that the sweep may spend."""
    pool: str | None = Field(default=None, pattern=POOL_NAME)
    """The pool of a shared fleet that runs it."""
    max_turns: PositiveInt = 20
    """Successive model calls for one reply."""
    tool_timeout_seconds: PositiveFloat = 30.0
    """For one tool call."""
    check_timeout_seconds: PositiveFloat | None = None
    """For a check, check_command or scorer; by default that of a tool."""
    not_secret: tuple[str, ...] = ()
    """Files and other places whose keys are made up, and may be stored."""
