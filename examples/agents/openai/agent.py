"""An agent on the OpenAI SDK. It needs `pip install openai mcp`.

The client finds its address and key in the environment, where sweepbench has put its gateway.
"""

import asyncio
import json
import os
from pathlib import Path

from mcp import Client
from openai import AsyncOpenAI


async def main() -> None:
    task = json.loads(Path(os.environ["SWEEPBENCH_TASK"]).read_text())
    messages = [{"role": "system", "content": task["system_prompt"]}, *task["messages"]]
    async with AsyncOpenAI() as client, Client(os.environ["SWEEPBENCH_MCP_URL"]) as server:
        tools = [
            {
                "type": "function",
                "function": {
                    "name": t.name,
                    "description": t.description,
                    "parameters": t.input_schema,
                },
            }
            for t in (await server.list_tools()).tools
        ]
        while True:
            # Whichever model this names, the model that is being measured answers.
            response = await client.chat.completions.create(
                model="any", messages=messages, tools=tools
            )
            said = response.choices[0].message
            if not said.tool_calls:
                print(said.content or "")
                return
            messages.append(said)
            for call in said.tool_calls:
                result = await run_tool(server, call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


async def run_tool(server: Client, name: str, written: str) -> str:
    try:
        arguments = json.loads(written or "{}")
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        return "Error: the arguments must be one JSON object."
    result = await server.call_tool(name, arguments)
    return "".join(part.text for part in result.content)


asyncio.run(main())
