"""Recognises our tools among those that an agent offers its model, by their descriptions."""

from collections.abc import Container, Sequence
from dataclasses import replace

from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.request import ToolSet
from sweepbench.spec.tool_names import without_server


def bare_name(name: str, known: Container[str]) -> str:
    """`refund` for `mcp__billing__refund`, if only the first is a known name."""
    bare = without_server(name)
    return bare if bare in known and name not in known else name


def is_ours(name: str, offered: ToolSet, ours: ToolSet) -> bool:
    """An agent may add to a description, as it does when it wraps a tool."""
    return _descriptions(ours).get(name, "") in _descriptions(offered).get(name, "")


def without_prefixes(
    offered: ToolSet, calls: Sequence[RequestedCall], ours: ToolSet
) -> tuple[ToolSet, tuple[RequestedCall, ...]]:
    """The tools and calls under our names. Many MCP clients put the server's name before them."""
    our_descriptions, renamed = _descriptions(ours), {}
    for name, description in _descriptions(offered).items():
        if name in ours.names:
            continue
        endings = (name[place + 1 :] for place, mark in enumerate(name) if mark in "_-.")
        for ending in endings:
            if ending not in offered.names and our_descriptions.get(ending) == description:
                renamed[name] = ending
                break
    # Claude Code shortens a long description, and runs a tool that it has only listed by name.
    unmatched = ours.names - offered.names - {*renamed.values()}
    names = (*offered.names, *(call.name for call in calls))
    renamed |= {name: bare for name in names if (bare := bare_name(name, unmatched)) != name}
    if not renamed:
        return offered, tuple(calls)
    tools = ToolSet(f | {"name": renamed.get(f["name"], f["name"])} for f in offered.functions)
    return tools, tuple(replace(call, name=renamed.get(call.name, call.name)) for call in calls)


def _descriptions(tools: ToolSet) -> dict[str, str]:
    return tools.encoded_by(_by_name)


def _by_name(tools: ToolSet) -> dict[str, str]:
    return {f.get("name", ""): str(f.get("description") or "").strip() for f in tools.functions}
