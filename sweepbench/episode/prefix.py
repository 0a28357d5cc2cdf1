"""What an agent opens with: its system prompt, its tools and the task's earlier messages.

Equal inputs give equal bytes.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile

from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import NO_TOOLS, ToolSet
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Domain
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.task import Task
from sweepbench.spec.tool_names import described

DEFAULT_OPENING = "You are an assistant. Follow the instructions that apply to the request."


@dataclass(frozen=True)
class PromptPrefix:
    system_prompt: str
    tools: ToolSet

    @property
    def characters(self) -> int:
        return len(self.system_prompt) + len(self.tools.as_json)

    def with_section(self, title: str, text: str) -> "PromptPrefix":
        return replace(self, system_prompt=f"{self.system_prompt}\n\n# {title}\n\n{text}".lstrip())


@lru_cache(maxsize=128)
def full_prefix(domain_set: DomainSet, agent: AgentSpec) -> PromptPrefix:
    return build_prefix(domain_set, agent, domain_set.domains)


@lru_cache(maxsize=128)
def prefix_without_tools(domain_set: DomainSet, agent: AgentSpec) -> PromptPrefix:
    """For an agent with `own_tools`: the instructions of the task's domains, to use or ignore."""
    own = [domain for domain in domain_set.domains if domain.name in domain_set.own]
    return replace(build_prefix(domain_set, agent, own), tools=NO_TOOLS)


def build_prefix(
    domain_set: DomainSet, agent: AgentSpec, domains: Iterable[Domain]
) -> PromptPrefix:
    """The prefix for the set's helper domains and the given ones."""
    included = (*domain_set.helpers, *domains)
    is_bare = any(domain.bare_instructions for domain in domain_set.needed.values())
    default_opening = "" if is_bare else DEFAULT_OPENING
    opening = default_opening if agent.system_prompt is None else agent.system_prompt
    sections = [opening.strip(), *map(_section, included)]
    reply_tool = domain_set.replier and domain_set.replier.reply_tool
    tools = (
        described(tool.definition(), agent.tool_descriptions)
        for domain in included
        for tool in domain.tools
        if agent.tools is None or tool.name in agent.tools or tool.name == reply_tool
    )
    return PromptPrefix("\n\n".join(filter(None, sections)), ToolSet(tools))


@lru_cache(maxsize=128)
def listed_tools(tools: ToolSet) -> str:
    return "\n\n".join(
        f"{function['name']}: {function['description']}\nSchema of its arguments: "
        + json.dumps(function["parameters"], ensure_ascii=False, separators=(",", ":"))
        for function in tools.functions
    )


def split_system(messages: Sequence[Message]) -> tuple[list[Message], list[Message]]:
    """The system messages that open a request, and the rest."""
    system = list(takewhile(lambda message: message.role in ("system", "developer"), messages))
    return system, list(messages[len(system) :])


def _section(domain: Domain) -> str:
    instructions = domain.instructions.strip()
    heading = "" if domain.bare_instructions else f"# {domain.name}\n\n"
    return instructions and heading + instructions


def history_of(task: Task, role: str) -> list[Message]:
    """Each side is the assistant in its own history, and sees none of the other's calls."""
    history = []
    for number, message in enumerate(task.earlier_messages):
        if message.role == role:
            calls = {f"call_{number}_{place}": call for place, call in enumerate(message.calls)}
            requested = tuple(
                RequestedCall(id_, call.name, json.dumps(call.arguments), call.arguments)
                for id_, call in calls.items()
            )
            history.append(Message("assistant", message.text, calls=requested))
            history += [Message("tool", call.result, call_id=id_) for id_, call in calls.items()]
        elif not message.calls:
            history.append(Message("user", message.text))
    return history
