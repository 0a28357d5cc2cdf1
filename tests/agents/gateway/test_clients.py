"""The real clients, unchanged, through the gateway to a model of each protocol."""

import json
from dataclasses import replace
from functools import partial

import pytest
from pydantic import BaseModel

from sweepbench.llm.ledger import MemoryLedger
from tests.agents.gateway import clients
from tests.agents.gateway.harness import serving, shop_job, tokens_of
from tests.support.episodes import trail
from tests.support.replies import call, calls, text

CLIENTS = {
    "openai chat": clients.openai_chat,
    "openai responses": clients.openai_responses,
    "anthropic": clients.anthropic_messages,
    "google": clients.google_genai,
    "langchain": clients.langchain_agent,
    "agents sdk": clients.agents_sdk,
    "pydantic-ai responses": partial(clients.pydantic_agent, "openai:gpt-4o"),
    "pydantic-ai chat": partial(clients.pydantic_agent, "openai-chat:gpt-4o"),
    "pydantic-ai anthropic": partial(clients.pydantic_agent, "anthropic:claude-haiku-5-5"),
}
# These frameworks call through the clients above, and take seconds to import.
each_client = pytest.mark.parametrize(
    "client",
    [
        pytest.param(name, marks=[pytest.mark.slow] * name.startswith(("agents", "pydantic")))
        for name in CLIENTS
    ],
)
SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
REASONING = {"type": "reasoning", "id": "rs_0", "summary": [], "encrypted_content": "c2VhbGVk"}
COUNT_BOTH = calls(
    ("stock", {"item": "nails"}),
    ("stock", {"item": "écrous"}),
    text="Let me look.",
    first_call_fields={"extra_content": SIGNATURE},
    thinking="Two items.",
    signature="c2lnbmVk",
)


def count_then_answer(request):
    if request.turn:
        return text("There are 3.")
    return replace(COUNT_BOTH, leading_items=(REASONING,) * (request.api == "responses"))


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return shop_job(tmp_path_factory.mktemp("shop"))


@pytest.fixture
def play(monkeypatch):
    def play(agent, job, *script, **options):
        with serving(job, *script, **options) as served:
            for name, value in served.access.variables.items():
                monkeypatch.setenv(name, value)
            reply, counted = agent()
        assert served.episode.fault is None
        return reply, counted, served

    return play


@pytest.mark.sample(5)
@pytest.mark.parametrize(
    ("stream", "api"), [(False, "chat"), (True, "responses"), (True, "messages"), (False, "gemini")]
)
@each_client
def test_a_client_is_metered_and_its_own_calls_are_read(job, play, client, stream, api):
    reply, counted, served = play(partial(CLIENTS[client], stream), job, count_then_answer, api=api)

    assert reply == "There are 3."
    assert tokens_of(served.run) == served.provider.tokens() == counted
    assert [(c.name, c.arguments, c.result) for c in served.run.tool_calls] == [
        ("stock", {"item": "nails"}, "3 nails"),
        ("stock", {"item": "écrous"}, "3 écrous"),
    ]
    first, second = served.requests
    assert (first.model, first.tool_names) == ("mock", ["stock"])
    assert first.text == "You keep the shop.\nOrder five nails."
    # Whether or not the client keeps the signature and the reasoning, the provider gets them back.
    if api == "chat":
        assert second.messages[2]["tool_calls"][0]["extra_content"] == SIGNATURE
    elif api == "responses":
        assert REASONING in second.messages
    elif api == "messages":
        thought = {"type": "thinking", "thinking": "Two items.", "signature": "c2lnbmVk"}
        assert second.body["messages"][1]["content"][0] == thought
    else:
        parts = second.body["contents"][1]["parts"]
        assert next(p for p in parts if "functionCall" in p)["thoughtSignature"] == "c2lnbmVk"


@pytest.mark.sample(2)
@each_client
def test_a_second_attempt_is_replayed_and_pays_for_nothing(job, play, client):
    ledger, agent = MemoryLedger(), partial(CLIENTS[client], False)
    *first, paid = play(agent, job, count_then_answer, ledger=ledger)
    *second, replayed = play(agent, job, text("A new sample."), ledger=ledger)

    assert (second, replayed.requests) == (first, [])
    assert replayed.run.steps == paid.run.steps


@pytest.mark.sample(1)
@each_client
def test_a_client_never_sees_a_distractor(tmp_path, play, client):
    job = shop_job(tmp_path, distractors=["fleet"])
    mixed = calls(("fleet_report", {}), ("stock", {"item": "nails"}))
    script = (call("fleet_report"), mixed, text("There are 3."))
    reply, _, served = play(partial(CLIENTS[client], True), job, *script)

    assert reply == "There are 3."
    assert trail(served.run) == ["fleet_report", "fleet_report", "stock"]
    results = [m["content"] for m in served.requests[-1].messages if m["role"] == "tool"]
    assert results == ["fleet is fine", "fleet is fine", "3 nails"]
    assert tokens_of(served.run) == served.provider.tokens()


@pytest.mark.slow
@pytest.mark.parametrize("agent", [clients.agents_sdk_over_mcp, clients.pydantic_agent_over_mcp])
def test_a_framework_runs_our_tools_over_mcp_in_the_models_order(tmp_path, play, agent):
    orders = [{"item": item, "count": 5} for item in "abcde"]
    script = (calls(*(("order", order) for order in orders)), text("Ordered."))
    reply, _, served = play(agent, shop_job(tmp_path, own_tools=False), *script)

    assert reply == "Ordered."
    assert served.run.state["orders"] == orders
    assert trail(served.run) == ["order"] * 5
    assert served.requests[-1].text.count("Ordered.") == 5


class Count(BaseModel):
    count: int


@pytest.mark.slow
def test_pydantic_ais_final_answer_is_no_scored_call(job, play):
    agent = partial(clients.pydantic_agent, "openai:gpt-4o", False, output_type=Count)
    reply, _, served = play(agent, job, call("final_result", {"count": 3}))

    assert reply == Count(count=3)
    assert [(c.name, c.kind) for c in served.run.all_calls] == [("final_result", "handoff")]


@pytest.mark.slow
def test_the_agents_sdk_hands_off_and_asks_for_a_schema(job, play):
    import agents

    counter = agents.Agent(name="counter", output_type=Count)
    script = (call("transfer_to_counter"), text(json.dumps({"count": 3})))
    reply, _, served = play(partial(clients.agents_sdk, False, handoffs=[counter]), job, *script)

    assert (reply, served.run.tool_calls) == (Count(count=3), [])
    asked = served.requests[1].body["response_format"]["json_schema"]
    assert asked["schema"]["required"] == ["count"]
