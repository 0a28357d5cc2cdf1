"""An agent on the OpenAI Agents SDK. It needs `pip install openai-agents`.

The SDK finds its address and key in the environment, where sweepbench has put its gateway.
"""

import asyncio
import json
import os
from pathlib import Path

from agents import Agent, Runner
from agents.mcp import MCPServerStreamableHttp


async def main() -> None:
    task = json.loads(Path(os.environ["SWEEPBENCH_TASK"]).read_text())
    address = {"url": os.environ["SWEEPBENCH_MCP_URL"]}
    # By default the SDK gives up on a tool after five seconds.
    async with MCPServerStreamableHttp(address, client_session_timeout_seconds=600) as server:
        agent = Agent(name="assistant", instructions=task["system_prompt"], mcp_servers=[server])
        # The spec's max_turns is the limit that counts.
        result = await Runner.run(agent, task["messages"], max_turns=1000)
    print(result.final_output)


asyncio.run(main())
