"""Checks the tools that descriptions and faults name. Only a trial can show an agent's own."""

from collections.abc import Collection, Mapping, Sequence

from sweepbench.diagnostics import Place, listing, shown
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Domain, Tool
from sweepbench.spec.grid.axes import TOOL_DESCRIPTIONS, TOOL_FAULTS, AxisValue, descriptions_in
from sweepbench.spec.tool_names import keys_of


def check_named_tools(
    axes: Mapping[str, Sequence[AxisValue]],
    agents: Sequence[tuple[AgentSpec, Place]],
    domains: Collection[Domain],
    place: Place,
) -> None:
    """`place` is that of the axes."""

    def require(names: Collection[str], tools: list[Tool], known: list[str], at: Place) -> None:
        fix = f"The tools are {listing(tool.name for tool in tools)}." if tools else "Remove it."
        for name in names:
            if name not in known:
                what = f"no request would hold {shown(name)}, since no agent is given it."
                at.report_unknown(what, name, known, fix)

    def require_described(keys: Collection[str], users: list[AgentSpec], at: Place) -> None:
        # Even without `own_tools`, a user's agent may offer its model tools of its own.
        if keys and not any(agent.is_own for agent in users):
            tools = _given_to(users, domains)
            known = [key for tool in tools for key in keys_of(tool.definition()["function"])]
            require(keys, tools, known, at)

    everyone = [agent for agent, _ in agents]
    for agent, at in agents:
        require_described(agent.tool_descriptions, [agent], at / TOOL_DESCRIPTIONS)
    axis_of: dict[str, str] = {}
    for name, values in axes.items():
        keys = {key: None for each in values for key in descriptions_in(name, each.value)}
        require_described(keys, everyone, place / name)
        for key in keys:
            if (other := axis_of.setdefault(key, name)) != name:
                what = f"the axis `{other}` describes {shown(key)} too. Keep one of the two."
                (place / name).report(what)
    if TOOL_FAULTS in axes and not any(agent.own_tools for agent in everyone):
        tools = _given_to(everyone, domains)
        for each in axes[TOOL_FAULTS]:
            at = place / TOOL_FAULTS / str(each.label) / "tools"
            require((each.value or {}).get("tools", ()), tools, [t.name for t in tools], at)
        if not tools:
            what = "no agent is given a tool, so no call could be hit."
            (place / TOOL_FAULTS).report(f"{what} Your own needs `own_tools: true`.")


def _given_to(agents: Sequence[AgentSpec], domains: Collection[Domain]) -> list[Tool]:
    return [
        tool
        for domain in domains
        for tool in domain.tools
        if any(a.tools is None or tool.name in (*a.tools, domain.reply_tool) for a in agents)
    ]
