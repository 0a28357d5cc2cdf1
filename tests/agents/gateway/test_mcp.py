"""Our tools over MCP, with the official client."""

import asyncio

import pytest
from mcp import Client

from sweepbench.episode.checking import check
from tests.agents.gateway.harness import ASK, CHAT_TOOLS, serving, shop_job
from tests.support.episodes import trail
from tests.support.replies import call, calls, text
from tests.support.shop import DOMAIN, ORDER, STOCK


def with_client(served, work, **options):
    async def run():
        async with Client(served.access.mcp_url, **options) as client:
            return await work(client)

    return asyncio.run(run())


async def tools_of(client, prefix=""):
    listed = (await client.list_tools()).tools
    functions = [
        {"name": prefix + t.name, "description": t.description, "parameters": t.input_schema}
        for t in listed
    ]
    return [{"type": "function", "function": function} for function in functions]


@pytest.mark.sample(1)
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_tools_are_listed_validated_and_run(tmp_path, mode):
    async def work(client):
        made = [
            ("order", ORDER["args"]),
            ("order", {"item": "nails", "count": "five"}),
            ("order", {"item": "nails", "count": 500}),
            ("fleet_report", None),
            ("nope", {}),
        ]
        return await tools_of(client), [await client.call_tool(*one) for one in made]

    job = shop_job(tmp_path, own_tools=False, distractors=["fleet"])
    with serving(job, text()) as served:
        tools, results = with_client(served, work, mode=mode)
    assert tools == [tool.definition() for _, tool in job.domain_set.tools.values()]
    assert [result.is_error for result in results] == [False, True, True, False, True]
    assert [r.content[0].text for r in results[:4]] == [c.result for c in served.run.all_calls]
    assert trail(served.run) == ["order", "order:invalid", "order:failed", "fleet_report"]
    assert served.run.state["orders"] == [ORDER["args"]]
    assert served.access.relay.used
    assert not served.run.model_steps


def test_an_agent_with_own_tools_is_offered_none(tmp_path):
    with serving(shop_job(tmp_path, distractors=["fleet"]), text()) as served:
        assert with_client(served, tools_of) == []


@pytest.mark.parametrize("prefix", ["", "mcp__shop__"])
def test_calls_run_in_the_models_order_whatever_order_they_arrive_in(tmp_path, prefix):
    orders = [{"item": item, "count": 1} for item in "abc"]

    async def work(client):
        served.chat(tools=await tools_of(client, prefix))
        await asyncio.gather(*(client.call_tool("order", order) for order in reversed(orders)))

    script = calls(*((f"{prefix}order", order) for order in orders), (f"{prefix}stock", "{"))
    with serving(shop_job(tmp_path, own_tools=False), script) as served:
        with_client(served, work)
    assert served.run.state["orders"] == orders
    assert trail(served.run) == [*["order"] * 3, "stock:malformed"]
    assert {call.kind for call in served.run.all_calls} == {"task"}


@pytest.mark.parametrize("offered", [[], [{"name": "mcp__shop__stock", "description": "Say ho…"}]])
def test_a_tool_is_ours_though_the_client_defers_it_or_cuts_its_description(tmp_path, offered):
    async def work(client):
        tools = [{"type": "function", "function": each} for each in [{"name": "Bash"}, *offered]]
        await client.list_tools()
        served.chat(tools=tools)
        await client.call_tool("stock", STOCK["args"])

    script = calls(("mcp__shop__stock", STOCK["args"]))
    with serving(shop_job(tmp_path, own_tools=False), script) as served:
        with_client(served, work)
    assert trail(served.run) == ["stock"]


@pytest.mark.sample(2)
@pytest.mark.parametrize("own_tools", [False, True])
@pytest.mark.parametrize("waits", [False, True])
def test_after_holds_as_for_a_built_in_agent(tmp_path, own_tools, waits):
    both = [(one["name"], one["args"]) for one in (STOCK, ORDER)]
    turns = [[one] for one in both] if waits else [both]

    async def work(client):
        tools = [tool.definition() for _, tool in job.domain_set.tools.values()]
        for turn in turns:
            served.chat(tools=tools)
            for one in [] if own_tools else turn:
                await client.call_tool(*one)

    task = {"expected_tool_calls": [STOCK, ORDER | {"after": ["stock"]}]}
    job = shop_job(tmp_path, task, own_tools=own_tools)
    with serving(job, *(calls(*turn) for turn in turns)) as served:
        with_client(served, work)
        served.episode.conclude("Done.")
        checks = check(job, served.episode.run())
    assert (checks.reason is None) == waits


def test_a_tool_of_the_agents_own_in_place_of_one_of_ours_is_refused(tmp_path):
    async def work(client):
        _, order = await tools_of(client)
        served.chat(tools=[*CHAT_TOOLS, order])
        await client.call_tool("order", ORDER["args"])

    script = calls(("order", ORDER["args"]), ("stock", STOCK["args"]))
    with serving(shop_job(tmp_path, own_tools=False), script) as served:
        with_client(served, work)
    assert "called stock, which is a tool of the agent's own" in str(served.episode.fault)


@pytest.fixture
def replying_job(tmp_path, monkeypatch):
    monkeypatch.setitem(DOMAIN, "reply_tool", "stock")
    monkeypatch.setitem(DOMAIN, "reply_argument", "item")
    task = {"expected_tool_calls": []}
    return lambda own_tools: shop_job(tmp_path, task, own_tools=own_tools)


def test_the_reply_tool_ends_the_run(replying_job):
    async def work(client):
        served.chat(tools=await tools_of(client))
        await client.call_tool("stock", {"item": "The answer."})
        assert served.post("/chat/completions", {"messages": ASK}).status == 400
        return await client.call_tool("order", ORDER["args"])

    with serving(replying_job(False), call("stock", {"item": "The answer."})) as served:
        late = with_client(served, work)
    assert (served.run.reply, trail(served.run), late.is_error) == ("The answer.", ["stock"], True)
    assert served.access.relay.stopped


@pytest.mark.parametrize(
    ("own_tools", "lists", "reply"),
    [(False, True, None), (False, False, "Out."), (True, True, "Out.")],
)
def test_the_output_is_the_reply_only_without_the_reply_tool(replying_job, own_tools, lists, reply):
    with serving(replying_job(own_tools), text()) as served:
        if lists:
            with_client(served, tools_of)
        served.episode.conclude("Out.")
    assert served.run.reply == reply
