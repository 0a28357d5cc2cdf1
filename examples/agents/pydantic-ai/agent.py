"""An agent on pydantic-ai. It needs `pip install "pydantic-ai-slim[openai,mcp]"`.

Its client finds its address and key in the environment, where sweepbench has put its gateway.
"""

import json
import os
from pathlib import Path

from pydantic_ai import Agent, ModelRequest, ModelResponse, TextPart
from pydantic_ai.mcp import MCPToolset

task = json.loads(Path(os.environ["SWEEPBENCH_TASK"]).read_text())
earlier = [
    ModelRequest.user_text_prompt(message["content"])
    if message["role"] == "user"
    else ModelResponse([TextPart(message["content"])])
    for message in task["messages"][:-1]
]
# Whichever model this names, the model that is being measured answers.
agent = Agent(
    "openai:any",
    instructions=task["system_prompt"],
    toolsets=[MCPToolset(os.environ["SWEEPBENCH_MCP_URL"])],
)
print(agent.run_sync(task["prompt"], message_history=earlier).output)
