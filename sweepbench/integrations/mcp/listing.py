"""Asks a server what it offers, through the official SDK. No tool is ever called."""

import asyncio
import logging
import tempfile
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from typing import Any, TextIO

import anyio
import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from sweepbench.errors import ToolUnavailable
from sweepbench.integrations.mcp.secrets import Secrets
from sweepbench.integrations.mcp.sources import Connection, Unavailable
from sweepbench.mcp.pages import ToolPages
from sweepbench.spec.domain import Tool

_LINES_OF_STDERR = 5


@dataclass(frozen=True)
class Listing:
    name: str
    description: str
    instructions: str
    tools: list[Tool]
    # The tools that were left out, and the warnings that the SDK logged.
    warnings: list[str]


def read_listing(connection: Connection, secrets: Secrets, timeout_seconds: float) -> Listing:
    """Neither the listing nor an `Unavailable` holds a secret."""
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr,
        _sdk_log() as records,
    ):
        lister = _Lister(connection, secrets, stderr, timeout_seconds)
        try:
            listing = asyncio.run(lister.ask())
        except Exception as error:
            stderr.seek(0)
            last_lines = secrets.redact(stderr.read()).strip().splitlines()[-_LINES_OF_STDERR:]
            said = "".join(f"\n  {line[:300]}" for line in last_lines)
            why = secrets.redact(lister.explain(error))
            raise Unavailable(why + (said and f" It wrote:{said}")) from None
    listing.warnings.extend(dict.fromkeys(secrets.redact(r.getMessage()) for r in records))
    return listing


class _Lister:
    def __init__(
        self, connection: Connection, secrets: Secrets, stderr: TextIO, timeout_seconds: float
    ) -> None:
        self._connection = connection
        self._redact = secrets.redact
        self._stderr = stderr
        self._timeout_seconds = timeout_seconds
        self._http_status = 0

    async def ask(self) -> Listing:
        with anyio.fail_after(self._timeout_seconds):
            async with AsyncExitStack() as stack:
                transport = await self._transport(stack)
                pages = ToolPages()
                client = Client(transport, cache=None, middleware=[pages.intercept])
                await stack.enter_async_context(client)
                tools = await pages.read(client) if client.server_capabilities.tools else []
                info = client.server_info
                return Listing(
                    name=self._redact(info.name if info else ""),
                    description=self._redact((info and info.description) or ""),
                    instructions=self._redact(client.instructions or ""),
                    tools=[Tool(**self._redacted(tool)) for tool in tools],
                    warnings=self._redact(pages.left_out),
                )

    def _redacted(self, tool: Tool) -> dict[str, Any]:
        return {field: self._redact(value) for field, value in tool}

    def explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ToolUnavailable):
            return str(error)
        if isinstance(error, TimeoutError | httpx2.TimeoutException):
            return (
                f"it did not answer within {self._timeout_seconds:g} seconds. "
                "Check that it is an MCP server, or raise --timeout-seconds."
            )
        if isinstance(error, OSError) and not self._connection.url:
            return f"it cannot be started: {error}. Check its command."
        if isinstance(error, httpx2.HTTPStatusError):
            self._http_status = error.response.status_code
        if self._http_status in (401, 403):
            return (
                f"it answered HTTP {self._http_status}. "
                "Give its key with --header 'Authorization: Bearer ...', or under `headers`."
            )
        if self._http_status >= 400:
            return f"it answered HTTP {self._http_status}. Check the URL, which often ends in /mcp."
        what = self._redact(str(error) or type(error).__name__).splitlines()[0][:300].rstrip(".")
        return f"{what}. Check its {'URL' if self._connection.url else 'command'}."

    async def _transport(self, stack: AsyncExitStack) -> Any:
        to = self._connection
        if not to.url:
            process = StdioServerParameters(
                command=to.command, args=to.args, env=to.environment, cwd=to.cwd
            )
            return stdio_client(process, errlog=self._stderr)
        if to.type == "sse" or (not to.type and httpx2.URL(to.url).path.endswith("/sse")):
            return sse_client(to.url, headers=to.headers, timeout=self._timeout_seconds)
        http = httpx2.AsyncClient(
            headers=to.headers,
            timeout=self._timeout_seconds,
            event_hooks={"response": [self._note_status]},
        )
        return streamable_http_client(to.url, http_client=await stack.enter_async_context(http))

    async def _note_status(self, response: httpx2.Response) -> None:
        # The SDK reports a refusal without its status.
        if response.request.method == "POST":
            self._http_status = response.status_code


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
