"""What a task that was imported from tau2-bench is scored by. The names are tau2's."""

from typing import Any, Literal

from pydantic import Field

from sweepbench.spec.record import Record

Tau2Side = Literal["assistant", "user"]


class Tau2Action(Record):
    """A tool call by the agent or the user."""

    name: str = Field(description="The tool.")
    arguments: dict[str, Any] = Field(default_factory=dict, description="Its arguments.")
    requestor: Tau2Side = Field(default="assistant", description="Who makes the call.")
    compare_args: tuple[str, ...] | None = Field(
        default=None, description="The arguments that must match; by default those of the call."
    )


class Tau2Assertion(Record):
    """A function of the end state, and what it must return."""

    env_type: Tau2Side = Field(description="Whose tools have the function.")
    func_name: str = Field(description="The function.")
    arguments: dict[str, Any] = Field(default_factory=dict, description="Its arguments.")
    assert_value: bool = Field(default=True, description="What it must return.")


class Tau2Criteria(Record):
    """The parts of a task's reward that count and need no judge. A run must meet them all."""

    db: tuple[Tau2Action, ...] | None = Field(
        default=None, description="The databases must end as these calls leave them."
    )
    env_assertions: tuple[Tau2Assertion, ...] = Field(
        default=(), description="Each must hold at the end."
    )
    actions: tuple[Tau2Action, ...] = Field(
        default=(), description="Each must match a call of either side, in any order."
    )
    communicate_info: tuple[str, ...] = Field(
        default=(), description="Each must occur in something that the agent wrote."
    )
