"""Splits a domain set for an agent with its own tools: what it is given, and what is slipped in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from sweepbench.agents.prompt import PromptPrefix, build_prefix
from sweepbench.llm.messages import Message, TextPart
from sweepbench.llm.request import NO_TOOLS, Request, ToolSet
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Domain
from sweepbench.spec.domain_set import DomainSet


@lru_cache(maxsize=128)
def prefix_without_tools(domain_set: DomainSet, agent: AgentSpec) -> PromptPrefix:
    """The instructions of the task's own domains, which the agent may use or ignore."""
    own = [domain for domain in domain_set.domains if domain.name in domain_set.own]
    return replace(build_prefix(domain_set, agent, own), tools=NO_TOOLS)


@dataclass(frozen=True)
class Distractors:
    """Those that go before the agent's own prompt and tools, and those that go after."""

    before: PromptPrefix
    after: PromptPrefix

    def added_to(self, request: Request) -> Request:
        if not request.tools:
            return request
        return replace(
            request, messages=self._instructed(request.messages), tools=self._around(request.tools)
        )

    def _around(self, own: ToolSet) -> ToolSet:
        # Providers refuse two tools of one name, so the agent's own is the one that stays.
        before, after = (
            [tool for tool in side.tools.definitions if tool["function"]["name"] not in own.names]
            for side in (self.before, self.after)
        )
        return ToolSet([*before, *own.definitions, *after]) if before or after else own

    def _instructed(self, messages: Sequence[Message]) -> Sequence[Message]:
        before, after = self.before.system_prompt, self.after.system_prompt
        if not (before or after):
            return messages
        if not messages or messages[0].role not in ("system", "developer"):
            messages = [Message("system", ""), *messages]
        system, *rest = messages
        if isinstance(system.content, str):
            text = "\n\n".join(filter(None, (before, system.content, after)))
            return [replace(system, content=text), *rest]
        opening, closing = ([TextPart(text)] if text else [] for text in (before, after))
        return [replace(system, content=(*opening, *system.content, *closing)), *rest]


@lru_cache(maxsize=128)
def distractors_of(domain_set: DomainSet) -> Distractors:
    others = [domain for domain in domain_set.domains if domain.name not in domain_set.own]
    place = domain_set.own_place
    return Distractors(_prefix_of(others[:place]), _prefix_of(others[place:]))


def _prefix_of(domains: Sequence[Domain]) -> PromptPrefix:
    alone = DomainSet(helpers=(), domains=tuple(domains), own=())
    return build_prefix(alone, AgentSpec(name="distractors", system_prompt=""), domains)
