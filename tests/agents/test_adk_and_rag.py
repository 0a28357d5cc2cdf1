"""Google's ADK and LlamaIndex, as their manuals use them, with no network but the gateway."""

from decimal import Decimal
from textwrap import dedent

import pytest

from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.protocols.stand_ins import Gemini
from tests.support.provider import well_behaved
from tests.support.replies import call, text, vectors
from tests.support.third_party import from_pip, offline

pytestmark = pytest.mark.slow

ADK = '''
    import asyncio, sys
    from google.adk.agents import Agent, RunConfig
    from google.adk.agents.run_config import StreamingMode
    from google.adk.runners import InMemoryRunner

    def look_up(item: int) -> dict:
        """Say how many of an item are in stock."""
        return {"in_stock": 3}

    keeper = Agent(
        name="keeper", model="gemini-2.5-flash", description="Knows the stock.", tools=[look_up]
    )
    desk = Agent(name="desk", model="gemini-2.5-flash", instruction="Route.", sub_agents=[keeper])
    config = RunConfig(streaming_mode=StreamingMode[sys.argv[1]])
    run = InMemoryRunner(desk).run_debug(sys.stdin.read(), run_config=config, quiet=True)
    print(asyncio.run(run)[-1].content.parts[0].text)
'''
RAG = """
    import sys
    from llama_index.core import Document, VectorStoreIndex

    notes = ["There are 3 of item 1.", "The shop closes at 6.", "Delivery takes 9 days."]
    index = VectorStoreIndex.from_documents([Document(text=note) for note in notes])
    print(index.as_query_engine(similarity_top_k=1).query(sys.stdin.read()))
"""


def agent_of(sweep, source, programs, *arguments, **fields):
    sweep.folder.mkdir()
    (sweep.folder / "agent.py").write_text(dedent(source))
    command = offline(programs / "python", "agent.py", *arguments)
    return {"name": "theirs", "command": command, "files": ["agent.py"], "own_tools": True} | fields


def outcomes(sweep):
    return {run.model: (run.outcome, run.reason) for run in sweep.rows("runs")}


@pytest.mark.parametrize(("api", "streaming"), [("gemini", "SSE"), ("chat", "NONE")])
def test_adk_hands_off_to_a_sub_agent(sweep, api, streaming):
    def answer(request):
        if request.role != "agent":
            return well_behaved(request)
        if "look_up" not in request.tool_names:
            return call("transfer_to_agent", {"agent_name": "keeper"})
        if b"in_stock" not in request.raw:
            return call("look_up", {"item": 1 if request.model == "right" else 2})
        return text("There are 3.")

    sweep.provider.script = Gemini(answer) if api == "gemini" else answer
    agent = agent_of(sweep, ADK, from_pip("google-adk==2.13.0"), streaming)
    models = [sweep.provider.model(name, api=api) for name in ("right", "wrong")]
    sweep.run(agents=[agent], models=models)

    assert outcomes(sweep) == {"right": ("passed", None), "wrong": ("failed", "wrong_arguments")}
    assert {(run.reply, run.calls_made) for run in sweep.rows("runs")} == {("There are 3.", 1)}
    assert [request.streams for request in sweep.requests()] == [streaming == "SSE"] * 6


def test_llamaindex_answers_from_what_its_embeddings_find(sweep):
    def answer(request):
        if request.embeds:
            return vectors(request, lambda note: [float("item" in note), 0.1])
        has_note = "There are 3" in request.text and "closes" not in request.text
        return text("3" if has_note and request.model == "right" else "6")

    sweep.provider.script = answer
    programs = from_pip(
        "llama-index-core==0.14.25",
        "llama-index-llms-openai==0.8.3",
        "llama-index-embeddings-openai==0.7.0",
    )
    agent = agent_of(sweep, RAG, programs, models={"text-embedding-ada-002": "embedder"})
    free = {"price": {"input": 0, "output": 0}}
    sweep.run(
        agents=[agent],
        models=[sweep.provider.model(name, **free) for name in ("right", "wrong")],
        other_models=[sweep.provider.model("embedder", price={"input": 1, "output": 0})],
        task={"expected_tool_calls": None, "domains": [], "expected_answer": 3},
        budget_usd=1,
    )

    assert outcomes(sweep) == {"right": ("passed", None), "wrong": ("failed", "wrong_answer")}
    # Three notes and the question, at five tokens each.
    assert {run.cost_usd for run in sweep.rows("runs")} == {Decimal("0.00002")}
