"""The names by which agents and specs refer to a tool, and descriptions that replace its own.

A description has a key: `refund` for a tool, and `refund.parameters.amount` or `refund.amount` for
a parameter. A tool's name may hold dots, so a key is matched against tools and never split.
"""

import re
from collections.abc import Mapping
from typing import Any

# How Claude Code names the tools of an MCP server.
_OF_A_SERVER = re.compile(r"mcp__.+?__(.+)")


def without_server(name: str) -> str:
    """`refund` for `mcp__billing__refund`. Any other name stays as it is."""
    found = _OF_A_SERVER.fullmatch(name)
    return found[1] if found else name


def keys_of(function: dict[str, Any]) -> dict[str, str | None]:
    """Every key that names a part of this tool, with the parameter that it means."""
    name = function.get("name", "")
    properties = (function.get("parameters") or {}).get("properties") or {}
    parameters = [parameter for parameter, schema in properties.items() if isinstance(schema, dict)]
    keys: dict[str, str | None] = {}
    for tool in (without_server(name), name):
        keys[tool] = None
        keys |= {f"{tool}{dot}{p}": p for dot in (".parameters.", ".") for p in parameters}
    return keys


def described(definition: dict[str, Any], descriptions: Mapping[str, str]) -> dict[str, Any]:
    """A tool's definition with its new descriptions. The given one is not changed."""
    if not descriptions or "function" not in definition:
        return definition
    function = definition["function"]
    for key, parameter in keys_of(function).items():
        if key not in descriptions:
            continue
        text = {"description": descriptions[key]}
        if parameter is None:
            function = function | text
        else:
            schema = function["parameters"]
            properties = schema["properties"] | {parameter: schema["properties"][parameter] | text}
            function = function | {"parameters": schema | {"properties": properties}}
    return definition | {"function": function}
