"""A provider that takes ten seconds a call and next to no CPU. It plays the shop's one task.

It prints its port, and then the time at which each request arrived.
"""

import asyncio
import json
import re
import time
from contextlib import suppress

from tests.support.shop import ORDER, STOCK

SECONDS_PER_CALL = 10
CRITERION = "confirms"


def call_to(name, arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"id": f"call_{name}", "type": "function", "function": function}]}


AGENT_TURNS = [
    *(call_to(call["name"], call["args"]) for call in (STOCK, ORDER)),
    {"content": "Five nails are on their way."},
]
VERDICT = {"content": json.dumps({CRITERION: {"reason": "It says so.", "passed": True}})}


def reply_to(body):
    is_judge = b'"model":"judge"' in body
    said = VERDICT if is_judge else AGENT_TURNS[body.count(b'"role":"tool"')]
    finish_reason = "tool_calls" if "tool_calls" in said else "stop"
    content = json.dumps(
        {
            "model": "slow",
            "choices": [{"message": {"role": "assistant"} | said, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": len(body) // 4, "completion_tokens": 20},
        }
    )
    head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(content)}"
    return f"{head}\r\n\r\n{content}".encode()


async def answer(reader, writer):
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
            print(time.time(), flush=True)
            reply = reply_to(body)
            await asyncio.sleep(SECONDS_PER_CALL)
            writer.write(reply)
    writer.close()


async def serve():
    server = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve())
