"""The names under which an agent may offer its model a tool of an MCP server."""

import re

# How Claude Code names the tools of an MCP server.
_OF_A_SERVER = re.compile(r"mcp__.+?__(.+)")


def without_server(name: str) -> str:
    """`refund` for `mcp__billing__refund`. Any other name stays as it is."""
    found = _OF_A_SERVER.fullmatch(name)
    return found[1] if found else name
