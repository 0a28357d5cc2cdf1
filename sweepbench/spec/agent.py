"""An agent as a spec describes it: a built-in design with its options, or the user's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt

from sweepbench.spec.domain import Domain, by_domain
from sweepbench.spec.record import Record, Written
from sweepbench.spec.task import Task

AgentKind = Literal[
    "react",
    "text_react",
    "supervisor",
    "swarm",
    "tool_search",
    "oracle",
    "do_nothing",
    "custom",
    "command",
    "url",
]
# The kinds that run the user's own agent, each with the field that says where it is.
OWN_KINDS: dict[AgentKind, str] = {"custom": "factory", "command": "command", "url": "url"}
_OWN = tuple(OWN_KINDS)
# The kinds in which one model calls all the tools itself.
SINGLE_LOOP: tuple[AgentKind, ...] = ("react", "text_react")
_PROMPTED: tuple[AgentKind, ...] = (*SINGLE_LOOP, "supervisor", "swarm", "tool_search", *_OWN)


@dataclass(frozen=True)
class OnlyFor:
    """Marks an option that only these kinds of agent take. The reader refuses it on others."""

    kinds: tuple[AgentKind, ...]


class FixedAnswer(Record):
    answer: JsonValue
    """The value that each `interrupt` returns."""


class AgentSpec(Record):
    name: Annotated[str, Written(inferred=True)]
    """Its label in results."""
    kind: Annotated[AgentKind, Written(bare=True)] = "react"
    """Its design."""
    tools: Annotated[tuple[str, ...] | None, OnlyFor(SINGLE_LOOP)] = None
    """Offer only these tools and the reply tool."""
    system_prompt: Annotated[
        str | None, OnlyFor(_PROMPTED), Written(form=str | dict[Literal["file"], str])
    ] = None
    """Text, or {file: path}. It opens the prompt, before the domains' instructions."""
    tool_descriptions: Annotated[
        dict[str, str],
        OnlyFor(_PROMPTED),
        Written(form=dict[str, str | dict[Literal["file"], str]]),
    ] = Field(default={})
    """Other descriptions, by TOOL or by TOOL.parameters.PARAMETER."""
    retrieve_context: Annotated[bool, OnlyFor(SINGLE_LOOP)] = False
    """Put the best-matching documents into the prompt."""
    top_k: Annotated[PositiveInt, OnlyFor((*SINGLE_LOOP, "tool_search"))] = 3
    """How many documents or domains are retrieved."""
    factory: Annotated[str | None, OnlyFor(("custom",))] = None
    """Your own agent: file.py:function or package.module:function."""
    command: Annotated[tuple[str, ...], OnlyFor(("command",))] = ()
    """Your own agent: a program and its arguments."""
    url: Annotated[str | None, OnlyFor(("url",))] = None
    """Your own agent: a running service that is posted each task."""
    files: Annotated[tuple[str, ...], OnlyFor(("command",))] = ()
    """Files and folders that are copied to the command's working folder."""
    env: Annotated[tuple[str, ...], OnlyFor(("command",))] = ()
    """The worker's environment variables that the command may see."""
    own_tools: Annotated[bool, OnlyFor(_OWN)] = False
    """Score the agent's own tools, read from its model calls."""
    sandbox: Annotated[bool, OnlyFor(("command",))] = True
    """With own_tools, work on a task's workspace in the sandbox."""
    handoffs: Annotated[tuple[str, ...], OnlyFor(_OWN), Written(names=True)] = ()
    """Its tools that only pass work to a sub-agent, and are not scored."""
    reads_attachments: Annotated[bool, OnlyFor(_OWN)] = False
    """It reads a task's attachments itself, and need not send them."""
    reply_from: Annotated[Literal["stdout", "model"] | None, OnlyFor(_OWN)] = None
    """Its reply is its own output, or the model's last text."""
    own_model: Annotated[bool, OnlyFor(_OWN)] = False
    """It calls a model of its own, and runs once, as the model `own`."""
    unchecked: Annotated[
        tuple[Literal["prompt", "history", "inputs", "tools", "models"], ...], OnlyFor(_OWN)
    ] = ()
    """What its trial need not see."""
    models: Annotated[dict[str, str], OnlyFor(_OWN)] = Field(default={})
    """Model names that the agent asks for, each with one of other_models."""
    timeout_seconds: Annotated[PositiveFloat, OnlyFor(_OWN)] = 600.0
    """For one run, not counting waits for rate limits and retries."""
    on_interrupt: Annotated[
        Literal["approve", "reject"] | FixedAnswer | None, OnlyFor(("custom",))
    ] = None
    """What a graph is told when it stops to ask a person."""

    def __hash__(self) -> int:
        # Prompts are cached by agent, and pydantic cannot hash a field that is a mapping.
        return hash((self.name, self.kind))

    @property
    def is_own(self) -> bool:
        return self.kind in OWN_KINDS

    @property
    def works_in_workspace(self) -> bool:
        """Whether it is started in the workspace of a task that has one."""
        return self.kind == "command" and self.own_tools

    @property
    def files_key(self) -> str:
        """The key of a command's files in `Resources.code`."""
        return f"agent {self.name}"

    def declaring(self, other: "AgentSpec") -> "AgentSpec":
        """With the lines that a trial may ask for, which change no run that had its evidence."""
        lines = {"unchecked": other.unchecked, "reads_attachments": other.reads_attachments}
        return self.model_copy(update=lines | {"reply_from": self.reply_from or other.reply_from})

    @property
    def calls_model(self) -> bool:
        return self.kind not in ("oracle", "do_nothing")


def checks_of_state(task: Task) -> list[str]:
    """The task's checks that only an agent which uses our tools can pass."""
    return [key for key in ("expected_state", "exact_state", "check_command") if getattr(task, key)]


def checks_out_of_reach(agent: AgentSpec, task: Task, domains: Mapping[str, Domain]) -> list[str]:
    """Those of them that this agent with `own_tools` cannot pass, given the task's domains."""
    checks = checks_of_state(task)
    home = next((domain for domain in domains.values() if domain.workspace), None)
    if not (home and agent.works_in_workspace):
        return checks
    states = {name: domain.state for name, domain in domains.items()}
    looked_at = {
        "expected_state": by_domain(task.expected_state or {}, states),
        "exact_state": states,
    }
    return [
        check
        for check in checks
        for name, state in looked_at.get(check, {}).items()
        if any((name, key) != (home.name, home.workspace) for key in state)
    ]
