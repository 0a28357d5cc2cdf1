"""The domains that are in the prompt though the task does not need them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

from sweepbench.episode.assignment import Assignment
from sweepbench.episode.prefix import PromptPrefix, build_prefix, listed_tools, split_system
from sweepbench.episode.treatments.treatment import Treatment
from sweepbench.protocols.messages import Message, TextPart
from sweepbench.protocols.request import Request, ToolSet
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Domain
from sweepbench.spec.domain_set import DomainSet

_NOTHING = PromptPrefix("", ToolSet())


@dataclass
class Distractors(Treatment):
    name = "distractors"
    agent: AgentSpec
    # Those that go before the agent's own prompt and tools, and those that go after.
    before: PromptPrefix = _NOTHING
    after: PromptPrefix = _NOTHING
    # Once a request has had a place for them, the others are side calls, such as for a summary.
    _have_a_place: bool = False
    _has_passed_instructions: bool = False

    @classmethod
    def of(cls, assignment: Assignment) -> Self | None:
        agent, domain_set = assignment.agent, assignment.domain_set
        if not domain_set.distractors:
            return None
        return cls(agent, *sides_of(domain_set)) if agent.is_own or agent.own_tools else cls(agent)

    def apply(self, request: Request, *, is_swept: bool) -> Request | None:
        if not (self.agent.is_own or self.agent.own_tools):
            # How a built-in agent passes them on is its design, and so is what is being measured.
            return request
        if request.tools and self.agent.own_tools:
            self._have_a_place |= is_swept
            return replace(self._instructed(request), tools=self._around(request.tools))
        if not is_swept:
            return None
        if not self.agent.own_tools and self._has_instructions(request):
            self._have_a_place = self._has_passed_instructions = True
            return request
        if self._has_tools(request) or (
            request.tools and not (self.before.tools or self.after.tools)
        ):
            self._have_a_place = True
            return request if self._has_passed_instructions else self._instructed(request)
        if request.tools or self._have_a_place:
            return None
        # Function tools would change how such an agent's model acts, so they are listed in text.
        return _between(_as_text(self.before), request, _as_text(self.after))

    def why_undelivered(self, *, was_carried: bool) -> str | None:
        if was_carried:
            return None
        return (
            "No request to the swept model held the distractors. If the agent's tools are its own, "
            "give it `own_tools: true`. If not, have it offer all the tools that it is given."
        )

    def _has_instructions(self, request: Request) -> bool:
        sides = filter(None, (self.before.system_prompt, self.after.system_prompt))
        return any(side in text for side in sides for text in request.texts)

    def _has_tools(self, request: Request) -> bool:
        # Many MCP clients put the server's name before a tool's.
        names = (*self.before.tools.names, *self.after.tools.names)
        return any(offered.endswith(names) for offered in request.tools.names)

    def _instructed(self, request: Request) -> Request:
        return _between(self.before.system_prompt, request, self.after.system_prompt)

    def _around(self, own: ToolSet) -> ToolSet:
        # Providers refuse two tools of one name, so the agent's own is the one that stays.
        before, after = (
            [tool for tool in side.tools.definitions if tool["function"]["name"] not in own.names]
            for side in (self.before, self.after)
        )
        return ToolSet([*before, *own.definitions, *after]) if before or after else own


def _between(before: str, request: Request, after: str) -> Request:
    """The request with these texts around its system prompt."""
    if not (before or after):
        return request
    system, rest = split_system(request.messages)
    first, *others = system or [Message("system", "")]
    if isinstance(first.content, str):
        first = replace(first, content="\n\n".join(filter(None, (before, first.content, after))))
    else:
        opening, closing = ([TextPart(text)] if text else [] for text in (before, after))
        first = replace(first, content=(*opening, *first.content, *closing))
    return replace(request, messages=[first, *others, *rest])


def _as_text(side: PromptPrefix) -> str:
    listed = side.with_section("Tools", listed_tools(side.tools)) if side.tools else side
    return listed.system_prompt


@lru_cache(maxsize=128)
def sides_of(domain_set: DomainSet) -> tuple[PromptPrefix, PromptPrefix]:
    others = list(domain_set.distractors.values())
    place = domain_set.own_place
    return _prefix_of(others[:place]), _prefix_of(others[place:])


def _prefix_of(domains: Sequence[Domain]) -> PromptPrefix:
    alone = DomainSet(helpers=(), domains=tuple(domains), own=())
    return build_prefix(alone, AgentSpec(name="distractors", system_prompt=""), domains)
