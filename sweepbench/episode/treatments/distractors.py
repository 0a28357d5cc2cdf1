"""The domains that are in the prompt though the task does not need them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar, Self

from sweepbench.episode.assignment import Assignment
from sweepbench.episode.prefix import PromptPrefix, build_prefix
from sweepbench.protocols.messages import Message, TextPart
from sweepbench.protocols.request import Request, ToolSet
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Domain
from sweepbench.spec.domain_set import DomainSet


@dataclass(frozen=True)
class Distractors:
    """Those that go before the agent's own prompt and tools, and those that go after."""

    name: ClassVar[str] = "distractors"
    agent: AgentSpec
    before: PromptPrefix
    after: PromptPrefix

    @classmethod
    def of(cls, assignment: Assignment) -> Self | None:
        domain_set = assignment.domain_set
        return cls(assignment.agent, *sides_of(domain_set)) if domain_set.distractors else None

    def apply(self, request: Request, *, is_swept: bool) -> Request | None:
        if not self.agent.own_tools:
            # The agent was given them with the task's own domains. How a built-in agent passes
            # them on is its design, and so is what is being measured.
            return request if not self.agent.is_own or self._are_in(request) else None
        if not request.tools:
            return None
        return replace(
            request, messages=self._instructed(request.messages), tools=self._around(request.tools)
        )

    def _are_in(self, request: Request) -> bool:
        return any(
            side.tools.names & request.tools.names
            or (side.system_prompt and any(side.system_prompt in text for text in request.texts))
            for side in (self.before, self.after)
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
def sides_of(domain_set: DomainSet) -> tuple[PromptPrefix, PromptPrefix]:
    others = list(domain_set.distractors.values())
    place = domain_set.own_place
    return _prefix_of(others[:place]), _prefix_of(others[place:])


def _prefix_of(domains: Sequence[Domain]) -> PromptPrefix:
    alone = DomainSet(helpers=(), domains=tuple(domains), own=())
    return build_prefix(alone, AgentSpec(name="distractors", system_prompt=""), domains)
