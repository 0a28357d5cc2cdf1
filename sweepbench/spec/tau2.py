"""What a task that was imported from tau2-bench is scored by. The names are tau2's."""

from typing import Any, Literal

from pydantic import Field

from sweepbench.spec.record import Record

Tau2Side = Literal["assistant", "user"]


class Tau2Action(Record):
    """A tool call by the agent or the user."""

    name: str
    """The tool."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """Its arguments."""
    requestor: Tau2Side = "assistant"
    """Who makes the call."""
    compare_args: tuple[str, ...] | None = None
    """The arguments that must match; by default those of the call."""


class Tau2Assertion(Record):
    """A function of the end state, and what it must return."""

    env_type: Tau2Side
    """Whose tools have the function."""
    func_name: str
    """The function."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """Its arguments."""
    assert_value: bool = True
    """What it must return."""


class Tau2Criteria(Record):
    """The parts of a task's reward that count and need no judge. A run must meet them all."""

    db: tuple[Tau2Action, ...] | None = None
    """The databases must end as these calls leave them."""
    env_assertions: tuple[Tau2Assertion, ...] = ()
    """Each must hold at the end."""
    actions: tuple[Tau2Action, ...] = ()
    """Each must match a call of either side, in any order."""
    communicate_info: tuple[str, ...] = ()
    """Each must occur in something that the agent wrote."""
