"""The agent alone, straight to the provider."""

import asyncio
import sys

from openai import AsyncOpenAI

from benchmarks.gateway import agent


def main(url, runs):
    async def play(count):
        async with AsyncOpenAI(base_url=url, api_key="unused") as client:
            for _ in range(count):
                await agent.answer(client, "agent")

    agent.print_ms_per_call(lambda count: asyncio.run(play(count)), int(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
