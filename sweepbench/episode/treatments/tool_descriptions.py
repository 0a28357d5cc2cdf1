"""The descriptions that the spec gives tools and their parameters, on the agent or as an axis."""

import json
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

from sweepbench.diagnostics import listing
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.treatments.treatment import Treatment
from sweepbench.protocols.request import Request, ToolSet
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.study import Resources
from sweepbench.spec.tool_names import described, keys_of


@dataclass
class ToolDescriptions(Treatment):
    """A domain's tools are handed to an agent with them. Its own get them on their way."""

    name = "tool_descriptions"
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
        here = keys & _keys_in(domain_set)
        # Which tools a built-in agent shows its model is its design, and is what is measured.
        required = here | (keys - _keys_in(assignment.resources)) if agent.is_own else set()
        return cls(agent.tool_descriptions, set() if agent.own_tools else here, required)

    def apply(self, request: Request, *, is_swept: bool) -> Request | None:
        held, tools = _described(request.tools, tuple(self.texts.items()))
        # An agent may rename a tool that it is handed, or describe it in its prompt.
        held |= {key for key in self.handed - held if _is_in(request, self.texts[key])}
        self._held |= held
        self._offered |= tools.names
        if tools is not request.tools:
            return replace(request, tools=tools)
        return request if held else None

    def named_tools(self) -> dict[str, str | None]:
        offered = listing(sorted(self._offered)) or "there were none"
        return {
            key: None
            if key in self._held
            else f"No request held {key}, so its description could not be replaced. Name one of "
            f"the tools that were offered: {offered}."
            for key in sorted(self.required)
        }


@lru_cache(maxsize=128)
def _keys_in(holder: DomainSet | Resources) -> frozenset[str]:
    domains = (
        holder.domains.values()
        if isinstance(holder, Resources)
        else (*holder.helpers, *holder.domains)
    )
    functions = (tool.definition()["function"] for domain in domains for tool in domain.tools)
    return frozenset(key for function in functions for key in keys_of(function))


@lru_cache(maxsize=128)
def _described(
    tools: ToolSet, texts: tuple[tuple[str, str], ...]
) -> tuple[frozenset[str], ToolSet]:
    """The keys that these tools have, and the tools with their new descriptions."""
    by_key = dict(texts)
    held = frozenset(key for f in tools.functions for key in by_key.keys() & keys_of(f))
    definitions = [described(definition, by_key) for definition in tools.definitions]
    return held, tools if definitions == tools.definitions else ToolSet(definitions)


def _is_in(request: Request, description: str) -> bool:
    escaped = json.dumps(description, ensure_ascii=False)[1:-1]
    texts = (request.tools.as_json.decode(), *request.texts)
    return any(description in text or escaped in text for text in texts)
