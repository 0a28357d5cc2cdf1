"""Serves one run's tools over MCP's streamable HTTP, without sessions."""

import asyncio
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from sweepbench.agents.gateway.served_run import ServedRun
from sweepbench.protocols.completion import encodable
from sweepbench.protocols.endpoint import RequestError


async def serve_tools(
    run: ServedRun, scope: Scope, receive: Receive, send: Send, largest_request_bytes: int
) -> None:
    """Answer one HTTP request. Nothing is kept between two, so nothing outlives the run."""
    manager = StreamableHTTPSessionManager(
        _server_for(run),
        json_response=True,
        stateless=True,
        max_request_body_size=largest_request_bytes,
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)


def _server_for(run: ServedRun) -> Server[Any]:
    relay, tools = run.relay, run.relay.prefix.tools

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        relay.tools_taken = True
        return types.ListToolsResult(tools=[*map(_tool, tools.functions)])

    async def call_tool(_context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name not in tools.names:
            # If the model made this call, it is already recorded from the model's reply.
            return _result("Error: there is no tool of that name.", is_error=True)
        relay.tools_taken = True
        try:
            step = await asyncio.wrap_future(run.start(relay.act, call.name, call.arguments or {}))
        except RequestError as refusal:
            return _result(str(refusal), is_error=True)
        return _result(step.result, is_error=step.status != "ok")

    return Server("sweepbench", on_list_tools=list_tools, on_call_tool=call_tool)


def _tool(function: dict[str, Any]) -> types.Tool:
    return types.Tool(
        name=function["name"],
        description=function["description"],
        input_schema=function["parameters"] | {"type": "object"},
    )


def _result(text: str, *, is_error: bool) -> types.CallToolResult:
    content = types.TextContent(type="text", text=encodable(text))
    return types.CallToolResult(content=[content], is_error=is_error)
