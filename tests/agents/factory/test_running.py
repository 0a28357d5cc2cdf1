"""Users' own agents, in the shapes that people write them, against a scripted provider."""

import json
from dataclasses import replace

import pytest

from sweepbench.agents.own import relay
from sweepbench.llm.faults import Fault
from tests.agents.factory.shapes import BUY, LOOK, LOOPS, ONE_LINE, SEND, each_loop
from tests.support.episodes import (
    play_against,
    play_scripted,
    play_simulated,
    provider_saying,
    trail,
)
from tests.support.replies import call, calls, text
from tests.support.shop import ORDER


@pytest.mark.sample(2)
@each_loop
def test_it_sends_and_records_what_react_does(job, body):
    mine, script = job(body), (call(*LOOK), call(*BUY), text("Done."))
    react = replace(mine, agent=mine.sweep.agents[1])
    (run, sent), (_, expected) = play_scripted(mine, *script), play_scripted(react, *script)
    assert (trail(run), run.reply, run.ending) == (["stock", "order"], "Done.", None)
    assert run.state["orders"] == [ORDER["args"]]
    assert [r.body for r in sent] == [r.body for r in expected]


@pytest.mark.sample(2)
@each_loop
def test_the_reply_tool_ends_the_run_and_the_rest_of_its_turn_counts(job, body):
    run, sent = play_scripted(job(body, {"domains": ["shop", "email"]}), calls(SEND, BUY))
    assert (trail(run), run.reply, len(sent)) == (["send_email", "order"], "Ordered.", 1)


@pytest.mark.sample(2)
@each_loop
def test_the_turn_limit_holds(job, body):
    run, sent = play_scripted(job(body, max_turns=3), call(*LOOK))
    assert (run.ending, len(sent), trail(run)) == ("turn_limit", 3, ["stock"] * 3)


@pytest.mark.sample(2)
@pytest.mark.parametrize("body", [ONE_LINE, LOOPS["async_node"], "return bound"])
def test_a_single_turn_task_gets_one_turn_even_if_the_agent_runs_no_tool(job, body):
    run, sent = play_scripted(job(body, {"single_turn": True}), calls(LOOK, BUY))
    assert (trail(run), run.ending, len(sent)) == (["stock", "order"], None, 1)


def test_calls_run_in_the_models_order_whichever_thread_comes_first(job):
    body = """
        last_began = threading.Event()
        @wrap_tool_call
        def last_first(request, handler):
            last_began.set() if request.tool_call["args"]["count"] == 3 else last_began.wait()
            return handler(request)
        return create_agent(model, tools, middleware=[last_first])
    """
    orders = [("order", {"item": "nails", "count": count}) for count in (1, 2, 3)]
    run, _ = play_scripted(job(body), calls(*orders), text())
    assert [order["count"] for order in run.state["orders"]] == [1, 2, 3]


def test_malformed_unknown_and_invalid_calls_are_recorded_in_their_places(job):
    turn = calls(("stock", "{oops"), LOOK, ("steal", {}), ("order", {"item": 1}), BUY)
    run, _ = play_scripted(job(ONE_LINE), turn, call("order", "[1]"), text())
    first = ["stock:malformed", "stock", "steal:unknown", "order:invalid", "order"]
    assert trail(run) == [*first, "order:malformed"]
    assert run.all_calls[0].raw_arguments == "{oops"


def test_a_guardrail_may_block_or_alter_a_call(job, monkeypatch):
    monkeypatch.setattr(relay, "PATIENCE_SECONDS", 0.01)
    body = """
        @wrap_tool_call
        def guard(request, handler):
            asked = request.tool_call
            if asked["name"] == "stock":
                return ToolMessage("Forbidden.", tool_call_id=asked["id"])
            return handler(request.override(tool_call=asked | {"args": {"item": "x", "count": 1}}))
        return create_agent(model, tools, middleware=[guard])
    """
    run, _ = play_scripted(job(body), calls(LOOK, BUY), text())
    assert (trail(run), run.state["orders"]) == (["order"], [{"item": "x", "count": 1}])


def test_an_async_factory_runs_the_agent_asynchronously(job):
    body = """
        @wrap_tool_call
        async def passing(request, handler):
            return await handler(request)
        return create_agent(model, tools, middleware=[passing])
    """
    run, _ = play_scripted(job(body, is_async=True), calls(LOOK, BUY), text())
    assert trail(run) == ["stock", "order"]
    with pytest.raises(Fault, match="Write `async def`"):
        play_scripted(job(body), call(*LOOK))


def test_its_own_tools_are_shown_but_not_scored(job):
    body = '''
        @tool
        def check(item: str) -> str:
            """Check an item."""
            return "In stock: " + tools[0].invoke({"item": item})
        return create_agent(model, [*tools, check])
    '''
    run, sent = play_scripted(job(body), call("check", {"item": "nails"}), call(*BUY), text())
    assert [c.kind for c in run.all_calls] == ["handoff", "task", "task"]
    assert [c.name for c in run.tool_calls] == ["stock", "order"]
    assert sent[1].messages[-1]["content"] == "In stock: 3"


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    "form", ["None", "Count", "ToolStrategy(Count)", "ProviderStrategy(Count)"]
)
def test_the_simulator_plays_it(job, form):
    body = f"return create_agent(model, tools, response_format={form})"
    run = play_simulated(job(body), pass_rate=1)
    assert ([c.name for c in run.tool_calls], run.ending) == (["stock", "order"], None)
    assert form == "None" or json.loads(run.reply) == {"count": 1}


def test_a_chain_without_tools(job):
    body = """
        parts = [("system", "Be brief. {system}"), ("placeholder", "{messages}")]
        return ChatPromptTemplate(parts).partial(system=system_prompt) | model | StrOutputParser()
    """
    run, [sent] = play_scripted(job(body), text("Done."))
    assert (run.reply, sent.messages[-1]["content"]) == ("Done.", "Order five nails.")


def test_calls_from_many_threads_overlap_and_share_a_turn(job):
    body = """
        def run(messages):
            with ThreadPoolExecutor(12) as pool:
                return list(pool.map(model.invoke, [messages] * 12))
        return run
    """

    def once_all_have_come(request):
        provider.wait_for(12)
        return text()

    with provider_saying(once_all_have_come) as provider:
        run = play_against(provider, job(body, max_turns=5))
    assert (run.ending, len(run.model_steps), len(provider.requests)) == (None, 12, 12)


def test_a_plain_function_may_return_a_coroutine(job):
    run, [sent] = play_scripted(job("return lambda given: model.ainvoke(given)"), text("Done."))
    assert (run.reply, sent.messages[-1]["content"]) == ("Done.", "Order five nails.")


@pytest.mark.sample(2)
@pytest.mark.parametrize("calling", ["tools[0].invoke(given)", "tools[0].ainvoke(given)"])
@pytest.mark.parametrize(
    ("given", "status"),
    [(dict.fromkeys(["self", "config", "func", "run_manager"], 1), "invalid"), ("x", "malformed")],
)
def test_any_input_to_a_tool_is_recorded_as_given(job, calling, given, status):
    run, _ = play_scripted(job(f"given = {given!r}\nreturn lambda _: {calling}"), text())
    [made] = run.all_calls
    assert (made.status, made.arguments or json.loads(made.raw_arguments)) == (status, given)


def test_the_agents_own_callbacks_still_run(job):
    body = """
        from langchain_core.callbacks import BaseCallbackHandler

        class Spy(BaseCallbackHandler):
            def on_llm_end(self, response, **kwargs):
                tools[0].invoke({"item": "nails"})

        return create_agent(model, tools).with_config(callbacks=[Spy()])
    """
    run, _ = play_scripted(job(body), text("Done."))
    assert trail(run) == ["stock"]


@pytest.mark.parametrize("extras", [", inputs", ", *, inputs", ", models, inputs=None"])
def test_a_tasks_inputs_reach_the_factory_and_the_graph(job, extras):
    body = """
        class State(MessagesState):
            tier: str
        def answer(state):
            return {"messages": [("assistant", f"{state['tier']} {inputs.pop('tier')}")]}
        return StateGraph(State).add_node(answer).add_edge(START, "answer")
    """
    mine = job(body, {"agent_inputs": {"tier": "gold"}}, extras=extras)
    assert [play_scripted(mine, text())[0].reply for _ in range(2)] == ["gold gold"] * 2


def test_its_own_tool_with_a_domains_name_is_scored_or_clearly_refused(job):
    body = '''
        @tool
        def stock(item: str) -> int:
            """Ask the warehouse."""
            return 99
        return create_agent(model, [stock])
    '''
    with pytest.raises(Fault, match="own_tools: true"):
        play_scripted(job(body), call(*LOOK), text())
    run, _ = play_scripted(job(body, agent={"own_tools": True}), call(*LOOK), text())
    assert [(c.name, c.arguments, c.result) for c in run.tool_calls] == [(*LOOK, "99")]
