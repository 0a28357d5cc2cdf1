"""Asks a server what it offers, through the official SDK. No tool is ever called."""

import logging
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from typing import Any, TextIO

import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from sweepbench.errors import ToolUnavailable
from sweepbench.integrations.mcp.secrets import Secrets
from sweepbench.integrations.mcp.sources import Connection, Unavailable
from sweepbench.mcp.client import McpClient, Transport, in_one_line
from sweepbench.mcp.server import stderr_excerpt
from sweepbench.spec.domain import Tool


@dataclass(frozen=True)
class Listing:
    name: str
    description: str
    instructions: str
    tools: list[Tool]
    # The tools that were left out, and the warnings that the SDK logged.
    warnings: list[str]


def read_listing(to: Connection, secrets: Secrets, seconds: float) -> Listing:
    """Neither the listing nor an `Unavailable` holds a secret."""
    redact, statuses = secrets.redact, [0]
    with tempfile.TemporaryFile("w+") as stderr, _sdk_log() as records:
        try:
            with closing(McpClient(_transport(to, stderr, seconds, statuses))) as client:
                tools = client.tools.result(seconds)
        except (ToolUnavailable, TimeoutError) as error:
            why = _explain(error.__cause__ or error, to, secrets, seconds, statuses[-1])
            raise Unavailable(redact(why) + stderr_excerpt(stderr, redact)) from None
    info, logged = client.server_info, dict.fromkeys(record.getMessage() for record in records)
    return Listing(
        name=redact(info.name if info else ""),
        description=redact((info and info.description) or ""),
        instructions=redact(client.instructions),
        tools=[Tool(**{field: redact(value) for field, value in tool}) for tool in tools],
        warnings=redact([*client.pages.left_out, *logged]),
    )


@asynccontextmanager
async def _transport(
    to: Connection, stderr: TextIO, seconds: float, statuses: list[int]
) -> AsyncIterator[Any]:
    async def note_status(response: httpx2.Response) -> None:
        # The SDK reports a refusal without its status.
        if response.request.method == "POST":
            statuses.append(response.status_code)

    transport: Transport
    async with AsyncExitStack() as stack:
        if not to.url:
            process = StdioServerParameters(
                command=to.command, args=to.args, env=to.environment, cwd=to.cwd
            )
            transport = stdio_client(process, errlog=stderr)
        elif to.is_sse:
            transport = sse_client(to.url, headers=to.headers, timeout=seconds)
        else:
            hooks = {"response": [note_status]}
            http = httpx2.AsyncClient(headers=to.headers, timeout=seconds, event_hooks=hooks)
            await stack.enter_async_context(http)
            transport = streamable_http_client(to.url, http_client=http)
        yield await stack.enter_async_context(transport)


def _explain(
    error: BaseException, to: Connection, secrets: Secrets, seconds: float, status: int
) -> str:
    if isinstance(error, ToolUnavailable):
        return str(error)
    if isinstance(error, TimeoutError | httpx2.TimeoutException):
        fix = "Check that it is an MCP server, or raise --timeout-seconds."
        return f"it did not answer within {seconds:g} seconds. {fix}"
    if isinstance(error, OSError) and not to.url:
        return f"it cannot be started: {error}. Check its command."
    if isinstance(error, httpx2.HTTPStatusError):
        status = error.response.status_code
    if status in (401, 403):
        fix = "Give its key with --header 'Authorization: Bearer ...', or under `headers`."
        return f"it answered HTTP {status}. {fix}"
    if status >= 400:
        return f"it answered HTTP {status}. Check the URL, which often ends in /mcp."
    what = in_one_line(secrets.redact(str(error) or type(error).__name__))
    return f"{what} Check its {'URL' if to.url else 'command'}."


@contextmanager
def _sdk_log() -> Iterator[list[logging.LogRecord]]:
    """Capture the SDK's log, whose tracebacks could show a secret that the server sent."""
    handler = BufferingHandler(capacity=10_000)
    handler.setLevel(logging.WARNING)
    # The SDK's session logs under this name, outside the package's.
    propagated = {one: one.propagate for one in map(logging.getLogger, ("mcp", "client"))}
    for logger in propagated:
        logger.addHandler(handler)
        logger.propagate = False
    try:
        yield handler.buffer
    finally:
        for logger, propagate in propagated.items():
            logger.removeHandler(handler)
            logger.propagate = propagate
