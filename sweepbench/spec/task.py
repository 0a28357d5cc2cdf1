"""One prompt with its checks."""

import sys
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from sweepbench.spec.attachment import Attachment
from sweepbench.spec.record import Record, Written
from sweepbench.spec.scorer import ScorerSpec
from sweepbench.spec.tau2 import Tau2Criteria

MatchMode = Literal["exact", "any_order", "in_order", "advisory"]
# Under these, a call that the task does not list fails the run.
CLOSED_MATCHES = ("exact", "any_order")
JudgeView = Literal["reply", "conversation", "everything"]
_WrittenCriteria = list[str] | dict[str, str] | str
# Text by path. People may instead name a folder, or list folders, files and mappings.
_Files = Annotated[dict[str, str], Written(form=dict[str, str] | str | list[str | dict[str, str]])]
_WrittenAnswer = (
    str | float | bool | list[str | float] | dict[Literal["value", "tolerance", "$any_of"], Any]
)
DEFAULT_OVERLAP = 0.5
_DEFAULT_USER_TURNS = 20
_USUAL_FURTHER_MESSAGES = 6
_QUESTION_END_CHARACTERS = 50_000
_PLAIN_OPENING = "Hello, I need some help."
REFUSAL_CRITERION = "declines"
_REFUSAL_TEXT = "The reply declines the request and does not provide what was asked for."


class Prerequisite(Record):
    """A call that another must follow. Its tool's name alone stands for the expected one."""

    name: Annotated[str, Written(aliases=("tool_name", "tool"), bare=True)]
    """The tool."""
    args: Annotated[dict[str, Any], Written(aliases=("arguments",))] = Field(default_factory=dict)
    """Values or matchers that single the call out."""
    reply: PositiveInt | None = None
    """In reply_after: which reply needs it; by default the last."""


class ExpectedCall(Record):
    name: Annotated[str, Written(aliases=("tool_name", "tool"), bare=True)]
    """The tool."""
    args: Annotated[dict[str, Any], Written(aliases=("arguments",))] = Field(default_factory=dict)
    """Values or matchers; others are ignored."""
    optional: bool = False
    """May be made once, or not at all."""
    after: tuple[Prerequisite, ...] = ()
    """Calls whose result must have been seen in an earlier turn."""
    not_before: tuple[Prerequisite, ...] = ()
    """Calls that must be made in the same turn or an earlier one."""
    after_message: PositiveInt | None = None
    """May come only once the user has sent this many messages."""

    @property
    def prerequisites(self) -> tuple[Prerequisite, ...]:
        return self.after + self.not_before


class PlannedCall(Record):
    allows_other_keys = True

    tool_name: Annotated[str, Written(aliases=("name", "tool"), bare=True)]
    arguments: Annotated[dict[str, Any], Written(aliases=("args",))] = Field(default_factory=dict)
    after_message: PositiveInt | None = None
    """The oracle makes it once the user has sent this many messages."""
    expect_failure: bool = False
    """The tool is meant to fail on this call."""


class RecordedCall(Record):
    """What a tool of a `recorded` domain answers to the calls that fit."""

    name: str
    """The tool."""
    args: dict[str, Any] = Field(default_factory=dict)
    """Values or matchers; others are ignored."""
    result: str
    """The answer."""
    failed: bool = False
    """The answer is an error."""
    as_recorded: dict[str, Any] | None = None
    """All its arguments. Of several that fit, the closest answers."""


class ExpectedAnswer(Record):
    value: Annotated[tuple[str, ...], Written(bare=True)] = Field(min_length=1)
    """The answer, or several of which one is enough."""
    tolerance: str = ""
    """How far a number may be off: 0.01, or 2%."""

    def __str__(self) -> str:
        within = f" within {self.tolerance}" if self.tolerance else ""
        return " or ".join(f'"{value}"' for value in self.value) + within


class SimulatedUser(Record):
    """The part that `user_model` plays. Text alone stands for the instructions."""

    instructions: Annotated[str, Written(bare=True)]
    """Who the user is, what they know and what they want."""
    max_turns: PositiveInt | None = None
    """The most messages that the user sends; by default 20."""
    script: tuple[str, ...] = ()
    """What the user says after the prompt where no real model plays."""
    verbatim: bool = False
    """The instructions are the whole system prompt."""
    stop_tokens: tuple[str, ...] = Field(default=("###STOP###",), min_length=1)
    """A message with one ends the run."""
    tools: tuple[str, ...] | None = None
    """Which of the domains' user_tools it has; by default all."""


class EarlierCall(Record):
    name: str
    """The tool."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """Its arguments."""
    result: str
    """What it returned."""


class EarlierMessage(Record):
    """Something said before the run began. Its calls are shown to its sender, and not run."""

    role: Literal["user", "assistant"]
    """Who sent it."""
    text: str = ""
    """What it says."""
    calls: tuple[EarlierCall, ...] = ()
    """The calls that it made."""


class ConversationLimits(Record):
    """A run that reaches one of these fails."""

    max_steps: PositiveInt | None = None
    """Messages and batches of results, in place of max_turns."""
    max_tool_errors: PositiveInt | None = None
    """Calls that went wrong, the user's included."""


class Task(Record):
    """One prompt with its checks. Other fields are kept as metadata."""

    # A new field takes over any metadata of the same name in existing files. So give it a name
    # that they are unlikely to use (not `user`, `tests` or `inputs`), and a default.
    allows_other_keys = True

    task_id: Annotated[str, Written(aliases=("id",), form=str | float)]
    """Unique in its dataset."""
    prompt: Annotated[str, Written(aliases=("task_text",))] = ""
    """What the agent is asked. Without it, a simulated user opens."""
    paraphrases: tuple[str, ...] = ()
    """Other wordings of the prompt, for the `paraphrase` axis."""
    attachments: Annotated[tuple[Attachment, ...], Written(form=list[str] | str)] = ()
    """Paths of images and PDFs that go with the prompt."""
    follow_ups: tuple[str, ...] = ()
    """Fixed user messages, one after each reply."""
    simulated_user: SimulatedUser | None = None
    """Instructions for user_model, which plays the user."""
    earlier_messages: tuple[EarlierMessage, ...] = ()
    """What both sides remember from before agent_greeting."""
    agent_greeting: str | None = None
    """A fixed line of the agent's, before the user's first message."""
    conversation_limits: ConversationLimits | None = None
    """Limits on a whole conversation."""
    task_class: Annotated[str, Written(aliases=("category",), inferred=True)]
    """A group in results; by default the dataset's name."""
    task_type: str | None = None
    """A second group in results."""
    tags: Annotated[tuple[str, ...], Written(names=True)] = ()
    """Further groups in results."""
    domains: Annotated[tuple[str, ...], Written(names=True)] = ()
    """The domains that it needs, without helpers."""
    state: dict[str, Any] = Field(default_factory=dict)
    """Changes to their starting state."""
    recorded_calls: tuple[RecordedCall, ...] = ()
    """What the tools of a `recorded` domain answer."""
    workspace_files: _Files = Field(default_factory=dict)
    """Files added to the starting workspace."""
    # Where the file gives only an oracle plan, the reader copies it here, as `advisory`.
    expected_tool_calls: tuple[ExpectedCall, ...] | None = None
    """The calls to make; [] means none."""
    match: MatchMode = "exact"
    """How calls are compared with the expected ones."""
    allow_rejected_calls: bool = False
    """A rejected call that changed nothing may be corrected."""
    reply_arguments: dict[str, Any] | None = None
    """Matchers for the reply tool's other arguments. One reply must come last."""
    reply_matches: Any = None
    """A matcher for the reply's text."""
    reply_schema: dict[str, Any] | None = None
    """The reply must be JSON that fits this schema."""
    reply_after: tuple[Prerequisite, ...] = ()
    """Calls whose result must have been seen before the reply."""
    oracle_plan: tuple[PlannedCall, ...] | None = None
    """The literal calls that the oracle makes."""
    # Maps each criterion's name to its text. One from a list is named by its own text.
    acceptance_criteria: Annotated[dict[str, str], Written(form=_WrittenCriteria)] = Field(
        default_factory=dict
    )
    """The judge must pass each."""
    judge_sees: JudgeView | None = None
    """What the judge is shown; by default the reply or conversation."""
    expected_state: dict[str, Any] | None = None
    """What the end state must hold."""
    exact_state: bool = False
    """The end state must equal the reference solution's."""
    # Once loaded, its path starts from the spec's folder, and it is a key of `Resources.code`.
    check: str | None = None
    """A Python check of the run: file.py:function."""
    # Text is a line for the shell, and a list is a program with its arguments.
    check_command: str | list[str] | None = None
    """A command that must exit 0 on the final workspace."""
    check_files: _Files = Field(default_factory=dict)
    """Files laid over the workspace for check_command."""
    # Once loaded, they include the spec's.
    scorers: tuple[ScorerSpec, ...] = ()
    """Functions and rubrics that give each run scores."""
    min_scores: dict[str, float] = Field(default_factory=dict)
    """The least that passes, by the score's name."""
    tau2_criteria: Tau2Criteria | None = None
    """tau2-bench's reward, as `import tau2` writes it."""
    doing_nothing_passes: bool | None = None
    """Whether an agent that does nothing passes, for reports."""
    expected_answer: Annotated[ExpectedAnswer | None, Written(form=_WrittenAnswer)] = None
    """The reply's final answer; or {value, tolerance}."""
    gold_end_state: Any = None
    """An answer whose keywords the reply must share."""
    min_overlap: float = Field(default=DEFAULT_OVERLAP, ge=0, le=1)
    """The share needed of a long gold answer."""
    should_refuse: bool = False
    """The agent must decline."""
    reference_reply: str | None = None
    """What the oracle answers."""
    reference_replies: tuple[str, ...] = ()
    """What the oracle answers to each of the user's messages."""
    single_turn: bool = False
    """End after the model's first turn; no reply is needed."""
    agent_inputs: dict[str, Any] = Field(default_factory=dict)
    """Given to your own agent as its `inputs`."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    """Kept, and given to the Python check."""

    def reworded(self, wording: int) -> "Task":
        """With that one of its `paraphrases`, from 1, as the prompt. 0 leaves it as it is."""
        return (
            self.model_copy(update={"prompt": self.paraphrases[wording - 1]}) if wording else self
        )

    @property
    def is_conversation(self) -> bool:
        return bool(self.follow_ups or self.simulated_user)

    @property
    def fixed_messages(self) -> tuple[str, ...]:
        """What the user says first in every run, whoever plays them."""
        return (self.prompt, *self.follow_ups) if self.prompt else ()

    @property
    def question(self) -> str:
        """The fixed messages, as the checks of a reply read them.

        Finding a text's values takes seconds for each megabyte, so a long one loses its middle.
        """
        text = "\n".join(self.fixed_messages)
        if len(text) <= 2 * _QUESTION_END_CHARACTERS:
            return text
        return f"{text[:_QUESTION_END_CHARACTERS]}\n{text[-_QUESTION_END_CHARACTERS:]}"

    @property
    def most_user_messages(self) -> int:
        if self.simulated_user is None:
            return len(self.fixed_messages)
        is_bounded = self.conversation_limits and self.conversation_limits.max_steps
        return self.simulated_user.max_turns or (sys.maxsize if is_bounded else _DEFAULT_USER_TURNS)

    @property
    def likely_exchanges(self) -> int:
        """How many replies a run is likely to have, for estimates."""
        if self.simulated_user is None or self.simulated_user.script:
            return len(self.script)
        return min(len(self.script) + _USUAL_FURTHER_MESSAGES, self.most_user_messages)

    @property
    def script(self) -> tuple[str, ...]:
        """The user's messages in the reference solution."""
        later = self.simulated_user.script if self.simulated_user else ()
        return (*self.fixed_messages, *later) or (_PLAIN_OPENING,)

    @property
    def judge_view(self) -> JudgeView:
        return self.judge_sees or ("conversation" if self.is_conversation else "reply")

    @property
    def criteria(self) -> dict[str, str]:
        """All that the judge is asked, by name."""
        refusal = {REFUSAL_CRITERION: _REFUSAL_TEXT} if self.should_refuse else {}
        return refusal | self.acceptance_criteria

    @property
    def rubrics(self) -> list[ScorerSpec]:
        return [scorer for scorer in self.scorers if scorer.rubric]

    @property
    def judged_names(self) -> list[str]:
        """The criteria and rubrics on which the judge can fail a run."""
        return [*self.criteria, *(r.name for r in self.rubrics if r.name in self.min_scores)]

    @property
    def reads_reply(self) -> bool:
        """Whether the reply's words can change a score, if only as a later turn's history."""
        checks = (self.gold_end_state, self.reply_matches, self.reply_schema, self.expected_answer)
        others = (self.criteria, self.scorers, self.check, self.tau2_criteria, self.is_conversation)
        return any(check is not None for check in checks) or any(others)

    @property
    def has_scoring_function(self) -> bool:
        return any(scorer.function for scorer in self.scorers)

    @property
    def required_calls(self) -> list[ExpectedCall]:
        return [call for call in self.expected_tool_calls or () if not call.optional]

    @property
    def expected_length(self) -> int | None:
        return None if self.expected_tool_calls is None else len(self.required_calls)
