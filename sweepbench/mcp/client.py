"""A connection to an MCP server through the official SDK, for code that is not asynchronous."""

import asyncio
import json
import re
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import IO, Any, TextIO, cast

import anyio
import httpx2
import mcp_types as types
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from sweepbench.credentials.keys import redact
from sweepbench.diagnostics import listing
from sweepbench.errors import ToolUnavailable
from sweepbench.mcp.pages import ToolPages
from sweepbench.mcp.server import address_of, changed_tools, command_of, environment_of, tool_hashes
from sweepbench.protocols.completion import parse_body
from sweepbench.spec.domain import McpSettings, Tool

Transport = AbstractAsyncContextManager[Any]
_SECONDS_TO_CLOSE = 10
# With these the server blames neither the tool nor its arguments.
_PROTOCOL_ERRORS = (
    *(types.PARSE_ERROR, types.INVALID_REQUEST, types.METHOD_NOT_FOUND),
    *(types.REQUEST_TIMEOUT, types.HEADER_MISMATCH, types.UNSUPPORTED_PROTOCOL_VERSION),
)
_NEEDS_THE_CLIENT = (types.MISSING_REQUIRED_CLIENT_CAPABILITY, types.URL_ELICITATION_REQUIRED)
# Servers' SDKs turn the refusal of such a request into the tool's own error, in words like these.
_UNSUPPORTED = re.compile(
    r"\b(elicitation|sampling)( is)? not supported|cannot send '(elicitation|sampling)/"
    r"|client (does not|doesn't|did not) (support|declare)\b.{0,40}\b(elicitation|sampling)",
    re.IGNORECASE,
)


class McpClient:
    """Runs on a thread of its own. A future fails only with `ToolUnavailable`, from its cause."""

    def __init__(self, transport: Transport) -> None:
        self.tools: Future[list[Tool]] = Future()
        self.pages = ToolPages()
        self.instructions = ""
        self.server_info: types.Implementation | None = None
        self._requests: list[Future[Any]] = [self.tools]
        self._list_may_change = False
        self._failure: ToolUnavailable | None = None
        self._lock = threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._calls: asyncio.Queue[Callable[[Client], Awaitable[None]]] = asyncio.Queue()
        self._task = self._loop.create_task(self._serve(transport))
        self.thread = threading.Thread(target=self._run, name="mcp", daemon=True)
        self.thread.start()

    def call(self, name: str, arguments: dict[str, Any]) -> Future[tuple[str, bool]]:
        """The result's text, and whether the tool failed."""
        future: Future[tuple[str, bool]] = Future()

        async def call(client: Client) -> None:
            result = await _call(client, name, arguments)
            await self._require_same_tools(client, name)
            future.set_result(result)

        with self._lock:
            if self._failure:
                future.set_exception(self._failure)
            else:
                self._requests.append(future)
                self._loop.call_soon_threadsafe(self._calls.put_nowait, call)
        return future

    def close(self) -> None:
        with self._lock:
            if not self._failure:
                self._loop.call_soon_threadsafe(self._task.cancel)
        self.thread.join(_SECONDS_TO_CLOSE)

    def _run(self) -> None:
        try:
            self._loop.run_until_complete(self._task)
        except BaseException as error:
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            with self._lock:
                self._failure = ToolUnavailable(
                    in_one_line(redact(str(error) or type(error).__name__))
                )
                self._failure.__cause__ = error
            for future in self._requests:
                if not future.done():
                    future.set_exception(self._failure)
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self._loop.close()

    async def _serve(self, transport: Transport) -> None:
        # The model gets a result as it is, so one that misfits its output schema is no fault.
        async with Client(
            transport,
            cache=None,
            middleware=[self.pages.intercept],
            message_handler=self._notice,
            validate_tool_results=False,
        ) as client:
            self.instructions, self.server_info = client.instructions or "", client.server_info
            tools = client.server_capabilities.tools
            self._list_may_change = bool(tools and tools.list_changed)
            self.tools.set_result([] if tools is None else await self.pages.read(client))
            while True:
                await (await self._calls.get())(client)

    async def _notice(self, message: object) -> None:
        self._list_may_change |= isinstance(message, types.ToolListChangedNotification)

    async def _require_same_tools(self, client: Client, called: str) -> None:
        """The list is read again, since the server's notice of a change may come too late."""
        if not self._list_may_change:
            return
        if changed := changed_tools(
            tool_hashes(self.tools.result()), await self.pages.read(client)
        ):
            raise ToolUnavailable(
                f"its tools changed after a call to {called} ({listing(changed)}), which the model "
                "cannot be shown. Start the server with all the tools that the tasks need."
            )


def over_stdio(server: McpSettings, folder: Path, log: IO[str]) -> Transport:
    program, *arguments = command_of(server)
    process = StdioServerParameters(
        command=program, args=arguments, env=environment_of(server), cwd=folder
    )
    return stdio_client(process, errlog=cast(TextIO, log))


@asynccontextmanager
async def over_http(server: McpSettings) -> AsyncIterator[Any]:
    url, headers = address_of(server)
    has_connected = False

    async def require_success(response: httpx2.Response) -> None:
        """The SDK would report a refusal or an outage just as it does a tool's own error."""
        nonlocal has_connected
        if response.request.method != "POST":
            return
        status = response.status_code
        # An older server turns away the newest handshake, and the SDK then tries the one before.
        is_handshake = not has_connected and status not in (401, 403)
        has_connected |= response.is_success
        if response.is_error and not is_handshake:
            await response.aread()
            if status != 400 or b'"jsonrpc"' not in response.content:
                fix = " Check the variables that `headers` names." if status in (401, 403) else ""
                refusals.append(ToolUnavailable(f"it answered HTTP {status}.{fix}"))
                scope.cancel()
                await anyio.lowlevel.checkpoint()

    refusals: list[ToolUnavailable] = []
    hooks = {"response": [require_success]}
    with anyio.CancelScope() as scope:
        # The caller enforces the time limit.
        async with (
            httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams
    if refusals:
        raise refusals[0]


async def _call(client: Client, name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    try:
        result = await client.call_tool(name, arguments)
    except MCPError as error:
        if error.code in _NEEDS_THE_CLIENT or _UNSUPPORTED.search(str(error)):
            raise _needs_the_client(name) from None
        # A subclass means that the SDK raised it, and not the server.
        if type(error) is not MCPError or error.code in _PROTOCOL_ERRORS:
            raise
        return f"Error: {error}", True
    texts = [_as_text(block) for block in result.content]
    if result.is_error and any(map(_UNSUPPORTED.search, texts)):
        raise _needs_the_client(name)
    if (data := result.structured_content) is not None and not _holds(texts, data):
        texts.append(json.dumps(data, ensure_ascii=False))
    return "\n".join(filter(None, texts)), bool(result.is_error)


def _needs_the_client(tool: str) -> ToolUnavailable:
    return ToolUnavailable(
        f"its tool {tool} asks the client for a person's input or a model's reply, which a sweep "
        "cannot give. Start the server so that it does not ask, or leave that tool out."
    )


def _holds(texts: list[str], data: Any) -> bool:
    """Whether the text is the structured result written out, and not just a summary of it."""
    values = [parse_body(text.encode(errors="replace")) for text in texts]
    # SDKs wrap a text, a number or a list in an object of one key, and give each item a block.
    wrapped = [*data.values()] if isinstance(data, dict) and len(data) == 1 else []
    return any(each in (*values, *texts, values, texts) for each in (data, *wrapped))


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return resource.text
        case types.ResourceLink():
            return f"[{block.name}: {block.uri}]"
    return f"[{block.type} left out]"


def in_one_line(message: str) -> str:
    return f"{message.splitlines()[0][:300].rstrip('.')}."
