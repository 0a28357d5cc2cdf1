"""What an agent did in one job, and what the checks and the judge made of it."""

from collections import ChainMap
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

# How a run was cut short by the model's own doing.
Ending = Literal[
    "context_overflow",
    "truncation",
    "refusal",
    "turn_limit",
    "malformed_call",
    "time_limit",
    "agent_exited",
    "step_limit",
    "tool_errors",
]
# Why a conversation went no further.
EndedBy = Literal[
    "user",  # The simulated user wrote a stop token.
    "script",  # The fixed messages ran out.
    "max_turns",  # The simulated user had sent as many messages as it may.
    "limit",  # One of the task's `conversation_limits` was reached.
    "agent",  # The agent gave no reply, or its run was cut short.
    "error",  # A fault that is not the agent's.
]
CallStatus = Literal[
    "ok",
    "failed",  # The tool raised or ran out of time.
    "invalid",  # The arguments broke the tool's schema.
    "malformed",  # The call could not be read.
    "unknown",  # The agent was offered no such tool.
]
CallKind = Literal["task", "distractor", "reply", "handoff"]
FaultKind = Literal["error", "timeout", "empty", "truncated", "text"]
# These make a call fail, and keep a domain's tool from running. The others only change its result.
FAILING_FAULTS = ("error", "timeout")


@dataclass(frozen=True, kw_only=True)
class ModelStep:
    type: Literal["model"] = "model"
    text: str
    finish_reason: str | None = None
    tool_count: int = 0
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    latency_ms: float = 0.0
    wait_ms: float = 0.0
    served_model: str | None = None
    cache_write_tokens: int | None = None
    first_token_ms: float | None = None
    thinking: str = ""
    # The name of one of the spec's `other_models`. None is the model being measured.
    model: str | None = None
    # What a user's own agent sent, as episode/sent.py shortens it.
    sent: dict[str, Any] | None = None
    # The names of the treatments that the request carried.
    treatments: list[str] = field(default_factory=list)
    # What a user's own agent asked for, and this model could not be given.
    left_out: list[str] = field(default_factory=list)
    # For a call that asked for embeddings, and so is no turn: how many it got.
    embedded: int = 0


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    """One call that the agent made."""

    type: Literal["tool"] = "tool"
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    # What the model wrote, kept only when it could not be read as arguments.
    raw_arguments: str | None = None
    result: str = ""
    status: CallStatus = "ok"
    kind: CallKind = "task"
    latency_ms: float = 0.0
    # Whether the call changed its domain's state. None if that was not watched, or there is none.
    changed_state: bool | None = None
    # Sent by itself, once every earlier result was back, as when an agent's own code calls tools.
    alone: bool = False
    # The agent ran the tool itself, so its latency is not known.
    own: bool = False
    # Nothing told us whether that tool failed. Checks take the call as `ok`, and rates as unknown.
    status_unknown: bool = False
    # The fault that was injected. `result` is then what the model saw, in place of `real_result`,
    # which is None if the tool did not run.
    fault: FaultKind | None = None
    real_result: str | None = None

    @property
    def failed_by_fault(self) -> bool:
        return self.fault in FAILING_FAULTS

    @property
    def is_lost(self) -> bool:
        """A fault took its result, and it is not known to have acted, so it counts as not made."""
        return self.fault not in (None, "text") and not self.changed_state


@dataclass(frozen=True, kw_only=True)
class UserMessage:
    """What the user said in a conversation. A task with one message has no such step."""

    type: Literal["user"] = "user"
    text: str
    # Written by `user_model`, and not by the task's author.
    simulated: bool = False
    # It holds a stop token, so the agent never saw it.
    hangs_up: bool = False


@dataclass(frozen=True, kw_only=True)
class UserCall:
    """A call that a simulated user made to a tool of its own. The agent never sees it."""

    type: Literal["user_tool"] = "user_tool"
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    result: str = ""
    status: CallStatus = "ok"


@dataclass(frozen=True, kw_only=True)
class AgentMessage:
    """What the user received in a conversation: a reply, or the task's `agent_greeting`."""

    type: Literal["reply"] = "reply"
    text: str
    # The reply tool's other arguments.
    fields: dict[str, Any] = field(default_factory=dict)
    # How long the user waited for it. None for the greeting, which answers nothing.
    latency_ms: float | None = None


Step = ModelStep | ToolCall | UserMessage | UserCall | AgentMessage
_STEP_TYPES: dict[str, type[Step]] = {
    "model": ModelStep,
    "tool": ToolCall,
    "user": UserMessage,
    "user_tool": UserCall,
    "reply": AgentMessage,
}


def agent_steps(steps: Iterable[Step]) -> list[ModelStep | ToolCall]:
    return [step for step in steps if isinstance(step, ModelStep | ToolCall)]


def steps_of(trajectory: list[dict[str, Any]]) -> tuple[Step, ...]:
    """The steps of a stored trajectory."""
    return tuple(_STEP_TYPES[step["type"]](**step) for step in trajectory)


@dataclass(frozen=True)
class Answer:
    """All that the judge may see of a run."""

    reply: str | None = None
    # The reply tool's other arguments, such as an email's recipient and subject.
    fields: dict[str, Any] = field(default_factory=dict)
    diff: str | None = None
    refused_by_provider: bool = False
    # The steps that the task's `judge_sees` shows. The judge fills them in.
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Run:
    """A finished run, as a task's Python check receives it."""

    task_id: str
    prompt: str
    metadata: dict[str, Any] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    answer: Answer = Answer()
    ending: Ending | None = None
    # The end state of the task's own domains and their helpers, by domain name.
    states: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The working folder of each domain's MCP command. It is removed after the checks.
    folders: dict[str, Path] = field(default_factory=dict)
    # For hidden tests: what each domain's programs left besides the text that its state holds.
    workspaces: dict[str, Any] = field(default_factory=dict, repr=False)
    # Each domain's workspace as the agent found it, which is after `setup`.
    start_workspaces: dict[str, dict[str, Any]] = field(default_factory=dict)
    trace_id: str | None = None
    # None for a task with one message.
    ended_by: EndedBy | None = None
    # Equal for two runs whose models were asked the same. None in a sweep where none can be.
    requests_hash: str | None = None
    # The rest is for a user's own agent. Its time outside model and tool calls:
    agent_ms: float | None = None
    # By the clock, without our waits. None means the sum of the steps.
    latency_ms: float | None = None
    # It finished without calling the model being measured.
    model_unused: bool = False
    log: str = ""
    # The system prompts and tools that its steps' `sent` refer to, as JSON by hash.
    prefixes: dict[str, str] = field(default_factory=dict)

    @property
    def reply(self) -> str | None:
        return self.answer.reply

    @property
    def has_reply(self) -> bool:
        return bool(self.reply and self.reply.strip())

    @property
    def replies(self) -> list[str]:
        """The agent's reply to each of the user's messages."""
        if self.ended_by is None:
            return [self.reply] if self.reply else []
        return [message.text for message in self.sent_replies]

    @property
    def sent_replies(self) -> list[AgentMessage]:
        """Empty unless the run is a conversation."""
        sent = (step for step in self.steps if isinstance(step, AgentMessage))
        return [message for message in sent if message.latency_ms is not None]

    @property
    def user_messages(self) -> list[str]:
        if self.ended_by is None:
            return [self.prompt]
        return [step.text for step in self.steps if isinstance(step, UserMessage)]

    @property
    def user_calls(self) -> list[UserCall]:
        return [step for step in self.steps if isinstance(step, UserCall)]

    @property
    def state(self) -> dict[str, Any]:
        """The end state by top-level key. Where domains share a key, the first one wins."""
        return dict(ChainMap(*self.states.values()))

    @property
    def tool_calls(self) -> list[ToolCall]:
        """The calls that are scored: all but the reply, hand-offs and those lost to a fault."""
        return [call for call in self.attempted_calls if not call.is_lost]

    @property
    def attempted_calls(self) -> list[ToolCall]:
        return [call for call in self.all_calls if call.kind in ("task", "distractor")]

    @property
    def all_calls(self) -> list[ToolCall]:
        return [step for step in self.steps if isinstance(step, ToolCall)]

    @property
    def treatments(self) -> set[str]:
        """Those that reached a model."""
        return {name for step in self.model_steps for name in step.treatments}

    @property
    def model_steps(self) -> list[ModelStep]:
        return [step for step in self.steps if isinstance(step, ModelStep)]


@dataclass(frozen=True)
class Score:
    """One named value that a scorer gave a run."""

    name: str
    # True counts as 1. None means that the scorer could not tell.
    value: float | None
    # Why, in words.
    reason: str | None = None
    # The outcome's `reason`, if this score keeps the run from passing.
    fails_as: str | None = None
    # It fails no run, but is given as the cause if a later check does.
    advisory: bool = False
    # For the outcome's `detail`, even if the run passes.
    notice: str | None = None
    # The name of the user's scorer that gave it. Only such scores are stored one by one.
    scorer: str | None = None

    @classmethod
    def none_from(cls, scorer: str, why: str | None) -> "Score":
        """All of the scorer's scores are unknown. Without a reason, it has none for this run."""
        return cls("", None, why, scorer=scorer)

    @classmethod
    def of_check(cls, name: str, fails_as: str, failure: str | None) -> "Score":
        """A pass, unless `failure` says what is wrong."""
        return cls(name, True) if failure is None else cls(name, False, failure, fails_as)

    @classmethod
    def no_verdict(cls, why: str) -> "Score":
        """All that a judge gives when it cannot give a verdict on every criterion."""
        return cls("judge", None, why, "judge_error")


@dataclass(frozen=True)
class Verdict:
    criterion: str
    passed: bool
    reason: str

    @property
    def score(self) -> Score:
        return Score(self.criterion, self.passed, self.reason, None if self.passed else "rubric")


def judge_error(scores: Iterable[Score]) -> str | None:
    """Why a judge gave no verdicts, if it gave none."""
    return next((score.reason for score in scores if score.fails_as == "judge_error"), None)


@dataclass(frozen=True)
class Outcome:
    name: Literal["passed", "failed", "unsupported", "error", "unjudged"]
    reason: str | None = None
    detail: str | None = None
