"""The descriptions that the spec gives tools and their parameters, on the agent or as an axis."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

from sweepbench.diagnostics import listing
from sweepbench.episode.assignment import Assignment
from sweepbench.protocols.request import Request, ToolSet
from sweepbench.spec.domain import Domain
from sweepbench.spec.tool_descriptions import described, keys_of


@dataclass
class ToolDescriptions:
    """A domain's tools are handed to an agent with them. Its own get them on their way."""

    name: ClassVar[str] = "tool_descriptions"
    texts: dict[str, str]
    # The keys of the tools that the agent is handed, and those that its requests should hold.
    handed: set[str]
    required: set[str]
    _held: set[str] = field(default_factory=set)
    _offered: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, assignment: Assignment) -> Self | None:
        agent, domain_set = assignment.agent, assignment.domain_set
        if not (agent.tool_descriptions and agent.calls_model):
            return None
        keys = set(agent.tool_descriptions)
        here = keys & _keys_in((*domain_set.helpers, *domain_set.domains))
        of_other_tasks = _keys_in(assignment.resources.domains.values()) - here
        # Which tools a built-in agent shows its model is its design, and is what is measured.
        required = keys - of_other_tasks if agent.is_own else set()
        return cls(agent.tool_descriptions, set() if agent.own_tools else here, required)

    def apply(self, request: Request, *, is_swept: bool) -> Request | None:
        tools = request.tools
        held = {
            key for function in tools.functions for key in self.texts.keys() & keys_of(function)
        }
        # An agent may rename a tool that it is handed, or describe it in its prompt.
        held |= {key for key in self.handed - held if _is_in(request, self.texts[key])}
        self._held |= held
        self._offered |= tools.names
        definitions = [described(definition, self.texts) for definition in tools.definitions]
        if definitions != tools.definitions:
            return replace(request, tools=ToolSet(definitions))
        return request if held else None

    def why_undelivered(self, *, was_carried: bool) -> None:
        """Only the trial can tell a wrong name from a tool that this run did not reach."""

    def named_tools(self) -> dict[str, str | None]:
        offered = listing(sorted(self._offered)) or "there were none"
        return {
            key: None
            if key in self._held
            else f"No request held {key}, so its description could not be replaced. Name one of "
            f"the tools that were offered: {offered}."
            for key in sorted(self.required)
        }


def _keys_in(domains: Iterable[Domain]) -> set[str]:
    functions = (tool.definition()["function"] for domain in domains for tool in domain.tools)
    return {key for function in functions for key in keys_of(function)}


def _is_in(request: Request, description: str) -> bool:
    escaped = json.dumps(description, ensure_ascii=False)[1:-1]
    texts = (request.tools.as_json.decode(), *request.texts)
    return any(description in text or escaped in text for text in texts)
