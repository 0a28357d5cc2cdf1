"""MCP servers for tests to start.

python mcp_servers.py stdio | http    The SDK's server. `http` prints its port.
python mcp_servers.py modern stdio | http
python mcp_servers.py plain JSON      The older handshake without the SDK, answering as told.
                                      Any tool evaluates its argument `python`.
"""

import json
import os
import sys

INSTRUCTIONS = "Search before you write.\n\nNever delete a note."
TOOLS = [f"note_{number}" for number in range(7)]
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
TOKEN = "open-sesame-1234"
_PAGE = 3


def sdk_server():
    import mcp_types as types
    from mcp.server import Server

    hints = {"note_4": types.ToolAnnotations(idempotent_hint=True)}

    async def list_tools(context, params):
        start = int(params.cursor) if params and params.cursor else 0
        names, end = TOOLS[start : start + _PAGE], start + _PAGE
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=n, description=f"Does {n}.", input_schema=SCHEMA, annotations=hints.get(n)
                )
                for n in names
            ],
            next_cursor=str(end) if end < len(TOOLS) else None,
        )

    notes = []

    async def call_tool(context, params):
        notes.append(params.arguments["text"])
        said = f"{params.arguments['text']} is note {notes.count(notes[-1])}. Token: {TOKEN}"
        return types.CallToolResult(content=[types.TextContent(type="text", text=said)])

    return Server(
        "notes", instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve_modern(transport):
    """Tools that use what the newest protocol has. `http` prints its port."""
    import socket
    from typing import Annotated

    import uvicorn
    from mcp.server.mcpserver import Context, MCPServer
    from pydantic import BaseModel, Field

    server = MCPServer("modern", log_level="CRITICAL")

    class Consent(BaseModel):
        agreed: bool

    @server.tool()
    def issues(owner: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Owner"})]) -> str:
        return f"{owner} has no issues."

    @server.tool()
    def names() -> list[str]:
        return ["Ada", "Grace"]

    @server.tool()
    async def delete(context: Context) -> str:
        return (await context.elicit("Delete it?", Consent)).action

    if transport == "stdio":
        return server.run()
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    config = uvicorn.Config(server.streamable_http_app(), log_level="critical")
    return uvicorn.Server(config).run([listener])


def serve_stdio():
    import anyio
    from mcp.server.stdio import stdio_server

    async def serve():
        server = sdk_server()
        async with stdio_server() as streams:
            await server.run(*streams, server.create_initialization_options())

    anyio.run(serve)


def serve_http():
    import socket

    import uvicorn
    from mcp.server.sse import SseServerTransport
    from starlette.responses import Response

    server, sse = sdk_server(), SseServerTransport("/messages")
    streamable = server.streamable_http_app()

    async def app(scope, receive, send):
        if scope["type"] == "lifespan":
            await streamable(scope, receive, send)
        elif (b"authorization", f"Bearer {TOKEN}".encode()) not in scope["headers"]:
            await Response(status_code=401)(scope, receive, send)
        elif b"note_6" in dict(scope["headers"]).values():
            await Response(status_code=503)(scope, receive, send)
        elif scope["path"] == "/sse":
            async with sse.connect_sse(scope, receive, send) as streams:
                await server.run(*streams, server.create_initialization_options())
        elif scope["path"] == "/messages":
            await sse.handle_post_message(scope, receive, send)
        else:
            await streamable(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


def serve_plain(script):
    """`<NAME>` in the script stands for that environment variable."""
    for name, value in os.environ.items():
        script = script.replace(f"<{name}>", json.dumps(value)[1:-1])
    told = json.loads(script)
    if "crash" in told:
        sys.exit(told["crash"])
    if "banner" in told:
        print(told["banner"], flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        if "log" in told:
            with open(told["log"], "a") as log:  # noqa: PTH123
                print(request["method"], file=log)
        if "id" not in request or told.get("silent"):
            continue
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": told.get("capability", {})} if "tools" in told else {},
                "serverInfo": {"name": told.get("name", "plain"), "version": "1"},
                "instructions": told.get("instructions", ""),
            },
            "tools/list": {"tools": told.get("tools"), "nextCursor": told.get("cursor")},
        }
        if request["method"] == "tools/call":
            value = eval(request["params"]["arguments"]["python"])
            is_whole = isinstance(value, dict) and "content" in value
            said = {"content": [{"type": "text", "text": str(value)}]}
            results["tools/call"] = value if is_whole else said
        if "pages" in told:
            cursor = (request.get("params") or {}).get("cursor")
            results["tools/list"] = told["pages"].get("first" if cursor is None else cursor)
        answer = {"error": {"code": -32601, "message": "Method not found"}}
        if results.get(request["method"]):
            answer = {"result": results[request["method"]]}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)


if __name__ == "__main__":
    globals()[f"serve_{sys.argv[1]}"](*sys.argv[2:])
