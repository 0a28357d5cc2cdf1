"""One prompt with its checks."""

from typing import Any, Literal

from pydantic import Field

from sweepbench.spec.record import Record

Match = Literal["exact", "any_order", "in_order", "advisory"]
REFUSAL_CRITERION = "declines"
_REFUSAL_TEXT = "The reply declines the request and does not provide what was asked for."


class ExpectedCall(Record):
    name: str
    args: dict[str, Any] = Field(default_factory=dict)
    optional: bool = False


class PlannedCall(Record):
    tool_name: str
    arguments: dict[str, Any] = Field(default_factory=dict)


class Task(Record):
    """A task as read: aliases resolved and the dataset's defaults filled in."""

    task_id: str
    prompt: str
    task_class: str
    task_type: str | None = None
    tags: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    state: dict[str, Any] = Field(default_factory=dict)
    # Where the file gives only an oracle plan, the reader copies it here, as `advisory`.
    expected_tool_calls: tuple[ExpectedCall, ...] | None = None
    match: Match = "exact"
    oracle_plan: tuple[PlannedCall, ...] | None = None
    # Name to text. A criterion from a list is named by its own text.
    acceptance_criteria: dict[str, str] = Field(default_factory=dict)
    expected_state: dict[str, Any] | None = None
    # `file.py:function`; a key of `Materials.code`.
    check: str | None = None
    gold_end_state: Any = None
    min_overlap: float = Field(default=0.5, ge=0, le=1)
    should_refuse: bool = False
    reference_reply: str | None = None
    # The run ends after the model's first turn, and needs no reply.
    single_turn: bool = False
    metadata: dict[str, Any] = Field(default_factory=dict)

    @property
    def criteria(self) -> dict[str, str]:
        """All that the judge is asked, by name."""
        refusal = {REFUSAL_CRITERION: _REFUSAL_TEXT} if self.should_refuse else {}
        return refusal | self.acceptance_criteria

    @property
    def required_calls(self) -> list[ExpectedCall]:
        return [call for call in self.expected_tool_calls or () if not call.optional]

    @property
    def expected_length(self) -> int | None:
        return None if self.expected_tool_calls is None else len(self.required_calls)
