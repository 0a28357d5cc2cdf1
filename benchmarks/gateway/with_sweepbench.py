"""The agent through the gateway and the meter, with its own tools read and a journal in memory."""

import asyncio
import sys
import tempfile
from pathlib import Path

from openai import AsyncOpenAI

from benchmarks.gateway import agent
from sweepbench.agents.gateway.access import open_gateway
from sweepbench.episode.episode import open_episode
from sweepbench.llm.transport import Route
from sweepbench.loading.load import load_study
from sweepbench.spec.model import ModelSpec
from tests.support.episodes import assign, meter_for
from tests.support.shop import STOCK, write_shop


def main(url, runs):
    mine = {"name": "mine", "command": [sys.executable], "own_tools": True}
    with tempfile.TemporaryDirectory() as folder:
        spec = write_shop(Path(folder), {"t": {"expected_tool_calls": [STOCK]}}, agents=[mine])
        assignment = assign(load_study(spec))
    model = ModelSpec(name="agent", model="agent", base_url=url)

    async def play(count):
        async with AsyncOpenAI(api_key="unused") as client:
            for _ in range(count):
                meter = meter_for(model, Route(url, {}, direct=True))
                with open_episode(assignment, meter) as episode:
                    with open_gateway(episode) as access:
                        client.base_url = access.openai_url
                        await agent.answer(client, "agent")
                    assert len(episode.run().model_steps) == agent.CALLS_PER_RUN

    agent.print_ms_per_call(lambda count: asyncio.run(play(count)), int(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
