"""One prompt with its checks."""

from typing import Any, Literal

from pydantic import Field

from sweepbench.spec.record import Record

Match = Literal["exact", "any_order", "in_order", "advisory"]
REFUSAL_CRITERION = "declines"
_REFUSAL_TEXT = "The reply declines the request and does not provide what was asked for."


class ExpectedCall(Record):
    name: str = Field(description="The tool.")
    args: dict[str, Any] = Field(
        default_factory=dict, description="Values or matchers; others are ignored."
    )
    optional: bool = Field(default=False, description="May be made once, or not at all.")


class PlannedCall(Record):
    tool_name: str
    arguments: dict[str, Any] = Field(default_factory=dict)


class Task(Record):
    """A task as read: aliases resolved and the dataset's defaults filled in."""

    task_id: str = Field(description="Unique in its dataset.")
    prompt: str = Field(description="What the agent is asked.")
    task_class: str = Field(description="A group in results; by default the dataset's name.")
    task_type: str | None = Field(default=None, description="A second group in results.")
    tags: tuple[str, ...] = Field(default=(), description="Further groups in results.")
    domains: tuple[str, ...] = Field(
        default=(), description="The domains that it needs, without helpers."
    )
    state: dict[str, Any] = Field(
        default_factory=dict, description="Changes to their starting state."
    )
    # Where the file gives only an oracle plan, the reader copies it here, as `advisory`.
    expected_tool_calls: tuple[ExpectedCall, ...] | None = Field(
        default=None, description="The calls to make; [] means none."
    )
    match: Match = Field(
        default="exact", description="How calls are compared with the expected ones."
    )
    oracle_plan: tuple[PlannedCall, ...] | None = Field(
        default=None, description="The literal calls that the oracle makes."
    )
    # Name to text. A criterion from a list is named by its own text.
    acceptance_criteria: dict[str, str] = Field(
        default_factory=dict, description="The judge must pass each."
    )
    expected_state: dict[str, Any] | None = Field(
        default=None, description="What the end state must hold."
    )
    # Once loaded, its path starts from the spec's folder, and it is a key of `Materials.code`.
    check: str | None = Field(
        default=None, description="A Python check of the run: file.py:function."
    )
    gold_end_state: Any = Field(
        default=None, description="An answer whose keywords the reply must share."
    )
    min_overlap: float = Field(default=0.5, ge=0, le=1, description="The share needed.")
    should_refuse: bool = Field(default=False, description="The agent must decline.")
    reference_reply: str | None = Field(default=None, description="What the oracle answers.")
    single_turn: bool = Field(
        default=False, description="End after the model's first turn; no reply is needed."
    )
    metadata: dict[str, Any] = Field(
        default_factory=dict, description="Kept, and given to the Python check."
    )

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
