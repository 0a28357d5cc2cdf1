"""What the members of a supervisor's team or a swarm are told: a front desk, and one per domain."""

import re
from functools import lru_cache
from textwrap import shorten
from typing import Any

from sweepbench.episode.prefix import PromptPrefix, build_prefix
from sweepbench.protocols.request import ToolSet
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Domain, Tool
from sweepbench.spec.domain_set import DomainSet

# A supervisor's hand-off has this one argument. A swarm's has none: its members share a history.
INSTRUCTIONS = "instructions"

_ROLE = "Your role"
_SUPERVISOR = (
    "You lead a team of specialists, who have rules and tools that you lack. Pass each part of "
    "the request to the specialist it concerns, with their transfer tool. They see the request "
    "and your instructions, and report back to you. Then give the reply yourself."
)
_SPECIALIST = (
    "You are your team's specialist for {name}. Do the part of the request that your supervisor "
    "gives you. Then report in plain text what you found and did, and what the reply must say."
)
_LEAVE_THE_REPLY = " Only your supervisor has {tool}, and will use it after your report."
_FRONT_DESK = (
    "You are the front desk of a team of specialists, who have rules and tools that you lack. "
    "Hand the request over to the specialist it concerns, with their transfer tool."
)
_PEER = (
    "You are your team's specialist for {name}, and the request is now with you. Do your part. "
    "If some of it concerns another specialist, then hand over with their transfer tool. "
    "Whoever does the last part gives the reply."
)
_LONGEST_TOOL_NAME = 64
_LONGEST_SUMMARY = 300


class Team:
    def __init__(self, domain_set: DomainSet, agent: AgentSpec) -> None:
        self._domain_set, self._agent = domain_set, agent
        self._is_supervised = agent.kind == "supervisor"
        self._members: dict[str, PromptPrefix] = {}
        # By the name of the tool that hands over to them, in the order of the domain set.
        self.domains: dict[str, Domain] = {}
        for domain in domain_set.domains:
            self.domains[self._free_name(domain)] = domain
        self.front = build_prefix(domain_set, agent, ())
        if self.domains:
            role = _SUPERVISOR if self._is_supervised else _FRONT_DESK
            self.front = self._with_transfers(self.front.with_section(_ROLE, role))

    def member(self, transfer: str) -> PromptPrefix:
        if transfer not in self._members:
            self._members[transfer] = self._build_prefix(self.domains[transfer])
        return self._members[transfer]

    def _build_prefix(self, domain: Domain) -> PromptPrefix:
        prefix = build_prefix(self._domain_set, self._agent, [domain])
        if not self._is_supervised:
            role = _PEER.format(name=domain.name)
            return self._with_transfers(prefix.with_section(_ROLE, role), but=domain)
        kept_back = [helper.reply_tool for helper in self._domain_set.helpers if helper.reply_tool]
        role = _SPECIALIST.format(name=domain.name)
        role += "".join(_LEAVE_THE_REPLY.format(tool=tool) for tool in kept_back)
        tools = (t for t in prefix.tools.definitions if t["function"]["name"] not in kept_back)
        return PromptPrefix(prefix.system_prompt, ToolSet(tools)).with_section(_ROLE, role)

    def _with_transfers(self, prefix: PromptPrefix, but: Domain | None = None) -> PromptPrefix:
        transfers = [
            Tool(name=name, description=_summary(domain), parameters=self._schema()).definition()
            for name, domain in self.domains.items()
            if domain is not but
        ]
        return PromptPrefix(prefix.system_prompt, ToolSet(prefix.tools.definitions + transfers))

    def _schema(self) -> dict[str, Any]:
        if not self._is_supervised:
            return {"type": "object", "properties": {}}
        what = {"type": "string", "description": "What the specialist is to do."}
        return {"type": "object", "properties": {INSTRUCTIONS: what}, "required": [INSTRUCTIONS]}

    def _free_name(self, domain: Domain) -> str:
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", f"transfer_to_{domain.name}")
        name, number = stem[:_LONGEST_TOOL_NAME], 1
        while name in self.domains or name in self._domain_set.tools:
            number += 1
            name = f"{stem[: _LONGEST_TOOL_NAME - 1 - len(str(number))]}_{number}"
        return name


@lru_cache(maxsize=128)
def team_of(domain_set: DomainSet, agent: AgentSpec) -> Team:
    return Team(domain_set, agent)


def _summary(domain: Domain) -> str:
    """All that the rest of the team knows of a domain."""
    tools = ", ".join(tool.name for tool in domain.tools)
    makeshift = f"{tools and f'Has the tools {tools}.'} {domain.instructions}"
    return domain.description.strip() or shorten(makeshift, _LONGEST_SUMMARY) or domain.name
