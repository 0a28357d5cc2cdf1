"""What the members of a supervisor's team or a swarm are told: a front desk, and one per domain."""

import re
from functools import lru_cache
from textwrap import shorten
from typing import Any

from sweepbench.agents.prompt import Briefing, brief
from sweepbench.llm.request import ToolSet
from sweepbench.spec.domain import Domain, Tool
from sweepbench.spec.scene import Scene
from sweepbench.spec.sweep import AgentSpec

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
    def __init__(self, scene: Scene, agent: AgentSpec) -> None:
        self._scene, self._agent = scene, agent
        self._is_supervised = agent.kind == "supervisor"
        self._members: dict[str, Briefing] = {}
        # By the name of the tool that hands over to them, in the scene's order.
        self.domains: dict[str, Domain] = {}
        for domain in scene.domains:
            self.domains[self._free_name(domain)] = domain
        self.front = brief(scene, agent, ())
        if self.domains:
            role = _SUPERVISOR if self._is_supervised else _FRONT_DESK
            self.front = self._with_transfers(self.front.with_section(_ROLE, role))

    def member(self, transfer: str) -> Briefing:
        if transfer not in self._members:
            self._members[transfer] = self._brief(self.domains[transfer])
        return self._members[transfer]

    def _brief(self, domain: Domain) -> Briefing:
        briefing = brief(self._scene, self._agent, [domain])
        if not self._is_supervised:
            role = _PEER.format(name=domain.name)
            return self._with_transfers(briefing.with_section(_ROLE, role), but=domain)
        kept_back = [helper.reply_tool for helper in self._scene.helpers if helper.reply_tool]
        role = _SPECIALIST.format(name=domain.name)
        role += "".join(_LEAVE_THE_REPLY.format(tool=tool) for tool in kept_back)
        tools = (t for t in briefing.tools.definitions if t["function"]["name"] not in kept_back)
        return Briefing(briefing.system_prompt, ToolSet(tools)).with_section(_ROLE, role)

    def _with_transfers(self, briefing: Briefing, but: Domain | None = None) -> Briefing:
        transfers = [
            Tool(name=name, description=_summary(domain), parameters=self._schema()).definition()
            for name, domain in self.domains.items()
            if domain is not but
        ]
        return Briefing(briefing.system_prompt, ToolSet(briefing.tools.definitions + transfers))

    def _schema(self) -> dict[str, Any]:
        if not self._is_supervised:
            return {"type": "object", "properties": {}}
        what = {"type": "string", "description": "What the specialist is to do."}
        return {"type": "object", "properties": {INSTRUCTIONS: what}, "required": [INSTRUCTIONS]}

    def _free_name(self, domain: Domain) -> str:
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", f"transfer_to_{domain.name}")
        name, number = stem[:_LONGEST_TOOL_NAME], 1
        while name in self.domains or name in self._scene.tools:
            number += 1
            name = f"{stem[: _LONGEST_TOOL_NAME - 1 - len(str(number))]}_{number}"
        return name


@lru_cache(maxsize=128)
def team_of(scene: Scene, agent: AgentSpec) -> Team:
    return Team(scene, agent)


def _summary(domain: Domain) -> str:
    """All that the rest of the team knows of a domain."""
    tools = ", ".join(tool.name for tool in domain.tools)
    makeshift = f"{tools and f'Has the tools {tools}.'} {domain.instructions}"
    return domain.description.strip() or shorten(makeshift, _LONGEST_SUMMARY) or domain.name
