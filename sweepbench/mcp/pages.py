"""Reads every page of a server's tool list, so that one odd tool costs only itself."""

import json
from typing import Any

from mcp import Client, MCPError
from mcp.client import MCPMessage, SendNext

from sweepbench.errors import ToolUnavailable
from sweepbench.protocols.common.lenient import as_object
from sweepbench.spec.domain import Tool

_MOST_PAGES = 10_000
_HEADER_MARK = '"x-mcp-header"'


class ToolPages:
    """Give `intercept` to the client as middleware, and then call `read`."""

    def __init__(self) -> None:
        # Why each entry that is no tool at all was left out.
        self.left_out: list[str] = []
        # The tools that the server marks as read-only or idempotent.
        self.repeatable: set[str] = set()
        self._page: list[Any] = []

    async def intercept(self, message: MCPMessage[Any], call_next: SendNext) -> dict[str, Any]:
        """Take the tools out before the SDK sees them: it refuses a whole page for one of them.

        It gets back those with arguments that it must copy into headers.
        """
        result = await call_next(message)
        if message.method == "tools/list" and isinstance(result.get("tools"), list):
            self._page = result["tools"]
            marked = (_tool(entry) for entry in self._page if _HEADER_MARK in json.dumps(entry))
            tools = [tool for tool in marked if isinstance(tool, Tool)]
            return result | {
                "tools": [{"name": t.name, "inputSchema": t.parameters} for t in tools]
            }
        return result

    async def read(self, client: Client) -> list[Tool]:
        entries: list[Any] = []
        cursors: set[str] = set()
        cursor = None
        while True:
            # The protocol allows an empty cursor, but some servers send one to mean "no more".
            # Asked for that page, those refuse, or send nothing new.
            try:
                page = await client.list_tools(cursor=cursor)
            except MCPError as error:
                if cursor == "" and _is_refusal(error):
                    break
                raise
            if cursor == "" and all(entry in entries for entry in self._page):
                if page.next_cursor in cursors:
                    break
            else:
                entries += self._page
            if (cursor := page.next_cursor) is None:
                break
            if (cursor and cursor in cursors) or len(cursors) == _MOST_PAGES:
                raise ToolUnavailable(
                    "the pages of its tool list never end. Report that to its makers."
                )
            cursors.add(cursor)
        read = [_tool(entry) for entry in entries]
        self.left_out = [why for why in read if isinstance(why, str)]
        self.repeatable = {str(entry.get("name")) for entry in entries if _is_repeatable(entry)}
        return [tool for tool in read if isinstance(tool, Tool)]


def _is_repeatable(entry: Any) -> bool:
    hints = as_object(as_object(entry).get("annotations"))
    return True in (hints.get("readOnlyHint"), hints.get("idempotentHint"))


def _tool(entry: Any) -> Tool | str:
    """The tool, or why the entry is left out."""
    if not isinstance(entry, dict) or not isinstance(name := entry.get("name"), str):
        return "left out a tool that has no name."
    if not isinstance(schema := entry.get("inputSchema") or {}, dict):
        return f"left out {name!r}. Its inputSchema is not a JSON object."
    texts = (entry.get("description"), entry.get("title"))
    return Tool(
        name=name,
        description=next((text for text in texts if text and isinstance(text, str)), ""),
        parameters=schema if "type" in schema else {"type": "object"} | schema,
    )


def _is_refusal(error: MCPError) -> bool:
    """The server answered with an error; the connection did not fail."""
    return type(error) is MCPError
