"""MCP's stdio transport over the pipes of a supervised process.

The SDK's own transport starts the process itself, which would then outlive a killed worker.
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import IO, Any

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from sweepbench.errors import ToolUnavailable

_LONGEST_MESSAGE_BYTES = 128 * 2**20


@asynccontextmanager
async def over_pipes(stdin: IO[bytes], stdout: IO[bytes]) -> AsyncIterator[Any]:
    received, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
    with received, incoming, outgoing, to_send:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_read, stdout.fileno(), received)
            tasks.start_soon(_write, stdin.fileno(), to_send)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()


async def _read(pipe: int, received: ObjectSendStream[SessionMessage]) -> None:
    line = bytearray()
    while True:
        await anyio.wait_readable(pipe)
        if not (chunk := os.read(pipe, 2**16)):
            raise ToolUnavailable("it has exited.")
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            # Many servers print a banner, which is no message.
            with suppress(ValueError):
                text = (line + end).decode(errors="replace")
                message = jsonrpc_message_adapter.validate_json(text, by_name=False)
                await received.send(SessionMessage(message))
            line.clear()
        line += rest
        if len(line) > _LONGEST_MESSAGE_BYTES:
            raise ToolUnavailable(f"it sent a message of over {_LONGEST_MESSAGE_BYTES >> 20} MB.")


async def _write(pipe: int, to_send: ObjectReceiveStream[SessionMessage]) -> None:
    os.set_blocking(pipe, False)
    async for each in to_send:
        text = each.message.model_dump_json(by_alias=True, exclude_unset=True)
        unsent = memoryview(f"{text}\n".encode())
        while unsent:
            await anyio.wait_writable(pipe)
            with suppress(BlockingIOError):
                unsent = unsent[os.write(pipe, unsent) :]
