"""The agent through Inspect's agent_bridge, with its default log and no scorer."""

import sys

from inspect_ai import Task, eval
from inspect_ai.agent import agent as inspect_agent
from inspect_ai.agent import agent_bridge
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from openai import AsyncOpenAI

from benchmarks.gateway import agent


def main(url, runs, bridged="bridged"):
    """With `idle`, samples do nothing: that is what Inspect spends on them without the bridge."""
    # The bridge patches the client, which then never connects to this address.
    client = AsyncOpenAI(base_url=url, api_key="unused")

    @inspect_agent
    def mine():
        async def execute(state):
            if bridged == "idle":
                return state
            async with agent_bridge(state) as bridge:
                await agent.answer(client, "inspect")
                return bridge.state

        return execute

    def play(count):
        model = get_model(
            "openai/agent", base_url=url, api_key="unused", responses_api=False, memoize=False
        )
        task = Task(dataset=[Sample(agent.PROMPT) for _ in range(count)], solver=mine())
        [log] = eval(task, model=model, max_samples=1, display="none")
        assert log.status == "success", log.error

    agent.print_ms_per_call(play, int(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
