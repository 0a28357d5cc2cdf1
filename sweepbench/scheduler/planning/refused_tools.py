"""Finds the tools that a model's provider would refuse, before any job sends them."""

from collections.abc import Iterable, Iterator

from sweepbench.agents.first_request import uses_native_tools
from sweepbench.errors import Problem
from sweepbench.protocols.common.tool_schemas import refusals
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.model import ModelSpec


def schema_problems(
    where: str, model: ModelSpec, offered: Iterable[tuple[AgentSpec, DomainSet]]
) -> Iterator[Problem]:
    """Each tool that an agent would send, and that the model's provider would refuse."""
    if model.preset.schema_dialect is None:
        return
    sent = {
        (domain.name, name): tool
        for agent, domain_set in offered
        if uses_native_tools(agent)
        for name, (domain, tool) in domain_set.tools.items()
        if agent.tools is None or name in agent.tools or name == domain.reply_tool
    }
    for (domain_name, name), tool in sent.items():
        for why in refusals(model, tool.definition()["function"]):
            what = f"the tool {name} of the domain {domain_name} would fail every request to"
            yield Problem(where, f"{what} {model.name} that offers it. {why}")
