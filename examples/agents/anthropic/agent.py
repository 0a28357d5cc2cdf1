"""An agent on the Anthropic SDK. It needs `pip install anthropic mcp`.

The client finds its address and key in the environment, where sweepbench has put its gateway.
"""

import asyncio
import json
import os
from pathlib import Path

from anthropic import AsyncAnthropic
from mcp import Client


async def main() -> None:
    task = json.loads(Path(os.environ["SWEEPBENCH_TASK"]).read_text())
    messages = task["messages"]
    async with AsyncAnthropic() as client, Client(os.environ["SWEEPBENCH_MCP_URL"]) as server:
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
            for tool in (await server.list_tools()).tools
        ]
        while True:
            # Whichever model this names, the model that is being measured answers.
            said = await client.messages.create(
                model="any",
                max_tokens=4096,
                system=task["system_prompt"],
                messages=messages,
                tools=tools,
            )
            calls = [block for block in said.content if block.type == "tool_use"]
            if not calls:
                print("".join(block.text for block in said.content if block.type == "text"))
                return
            messages.append({"role": "assistant", "content": said.content})
            messages.append({"role": "user", "content": [await run_tool(server, c) for c in calls]})


async def run_tool(server: Client, call) -> dict:
    result = await server.call_tool(call.name, call.input)
    return {
        "type": "tool_result",
        "tool_use_id": call.id,
        "content": "".join(part.text for part in result.content),
        "is_error": result.is_error,
    }


asyncio.run(main())
