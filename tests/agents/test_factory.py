"""Users' own agents, in the shapes that people write them, against a scripted provider."""

import json
import threading
from dataclasses import replace
from textwrap import dedent, indent

import pytest

from sweepbench.agents.own import relay
from sweepbench.llm.faults import Fault
from sweepbench.loading.load import load_study
from tests.support.episodes import (
    assign,
    play_against,
    play_scripted,
    play_simulated,
    provider_saying,
    trail,
)
from tests.support.replies import call, calls, error, text
from tests.support.shop import ORDER, STOCK, write_shop

HEAD = """\
import asyncio, threading, time
from concurrent.futures import ThreadPoolExecutor
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware, wrap_model_call, wrap_tool_call
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import SystemMessage, ToolMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt
from pydantic import BaseModel

class Count(BaseModel):
    count: int

def loop(think, tools):
    graph = StateGraph(MessagesState).add_node("think", think).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "think").add_edge("tools", "think")
    return graph.add_conditional_edges("think", tools_condition).compile()

def build(model, tools, system_prompt):
    system, bound = SystemMessage(system_prompt), model.bind_tools(tools)
"""
FIRST_LINE = HEAD.count("\n") + 1
ONE_LINE = "return create_agent(model, tools, system_prompt=system_prompt)"
BY_HAND = """
    def run(messages):
        messages = [system, *messages]
        while (said := bound.invoke(messages)).tool_calls:
            by_name = {tool.name: tool for tool in tools}
            messages += [said, *(by_name[c["name"]].invoke(c) for c in said.tool_calls)]
        return said
"""
LOOPS = {
    "create_agent": ONE_LINE,
    "checkpointer": ONE_LINE[:-1] + ", checkpointer=InMemorySaver())",
    "graph": 'return loop(lambda s: {"messages": bound.invoke([system, *s["messages"]])}, tools)',
    "async_node": """
        async def think(state):
            return {"messages": await bound.ainvoke([system, *state["messages"]])}
        return loop(think, tools)
    """,
    "async_middleware": """
        @wrap_model_call
        async def passing(request, handler):
            return await handler(request)
        return create_agent(model, tools, system_prompt=system_prompt, middleware=[passing])
    """,
    "over_a_list": BY_HAND + "    return RunnableLambda(run)",
    "over_a_mapping": BY_HAND + '    return lambda s: {"messages": [run(s["messages"])]}',
}
LOOK, BUY = (STOCK["name"], STOCK["args"]), (ORDER["name"], ORDER["args"])
SEND = ("send_email", {"to": "a@example.com", "subject": "Nails", "body": "Ordered."})
each_loop = pytest.mark.parametrize("body", LOOPS.values(), ids=LOOPS)


@pytest.fixture
def job(tmp_path):
    def make(body, task=None, is_async=False, extras="", agent=None, **spec):
        head = HEAD.replace("def build", "async def build") if is_async else HEAD
        head = head.replace("system_prompt):", f"system_prompt{extras}):")
        (tmp_path / "agent.py").write_text(head + indent(dedent(body).strip(), "    "))
        tasks = {"t": {"expected_tool_calls": [STOCK, ORDER]} | (task or {})}
        agents = [{"name": "mine", "factory": "agent.py:build"} | (agent or {}), "react"]
        return load_study(write_shop(tmp_path, tasks, agents=agents, **spec))

    return lambda *args, **options: assign(make(*args, **options))


@each_loop
def test_it_sends_and_records_what_react_does(job, body):
    mine, script = job(body), (call(*LOOK), call(*BUY), text("Done."))
    react = replace(mine, agent=mine.sweep.agents[1])
    (run, sent), (_, expected) = play_scripted(mine, *script), play_scripted(react, *script)
    assert (trail(run), run.reply, run.ending) == (["stock", "order"], "Done.", None)
    assert run.state["orders"] == [ORDER["args"]]
    assert [r.body for r in sent] == [r.body for r in expected]


@each_loop
def test_the_reply_tool_ends_the_run_and_the_rest_of_its_turn_counts(job, body):
    run, sent = play_scripted(job(body, {"domains": ["shop", "email"]}), calls(SEND, BUY))
    assert (trail(run), run.reply, len(sent)) == (["send_email", "order"], "Ordered.", 1)


@each_loop
def test_the_turn_limit_holds(job, body):
    run, sent = play_scripted(job(body, max_turns=3), call(*LOOK))
    assert (run.ending, len(sent), trail(run)) == ("turn_limit", 3, ["stock"] * 3)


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


@pytest.mark.parametrize("is_async", [False, True])
def test_a_fault_passes_through_parallel_branches_and_retry_middleware(job, is_async):
    body = """
        graph = StateGraph(MessagesState)
        for name in "ab":
            branch = create_agent(model, tools, middleware=[ModelRetryMiddleware()])
            graph.add_node(name, branch).add_edge(START, name)
        return graph
    """
    with pytest.raises(Fault, match="Overheated"):
        play_scripted(job(body, is_async=is_async), text(), error(500, "Overheated."))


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


STRUCTURED = [
    ("return model.with_structured_output(Count)", text),
    (
        'return model.with_structured_output(Count, method="function_calling")',
        lambda written: call("Count", written),
    ),
    (
        "form = ToolStrategy(Count, handle_errors=False)\n"
        "return create_agent(model, tools, response_format=form)",
        lambda written: call("Count", written),
    ),
]


@pytest.mark.parametrize(("body", "saying"), STRUCTURED)
def test_structured_output_is_the_reply_and_a_bad_one_is_the_models_failure(job, body, saying):
    run, _ = play_scripted(job(body), saying('{"count": 3}'))
    assert (json.loads(run.reply), run.tool_calls) == ({"count": 3}, [])
    run, _ = play_scripted(job(body), saying('{"count": "many"}'))
    assert run.ending == "malformed_call"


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


@pytest.mark.parametrize("handling", ['return "All is well."', "raise KeyError(1)", "continue"])
@pytest.mark.parametrize("caught", ["Exception", "BaseException"])
def test_a_fault_counts_whatever_the_agent_does_with_it(job, caught, handling):
    body = f"""
        def run(messages):
            for _ in range(3):
                try:
                    return model.invoke(messages)
                except {caught}:
                    {handling}
        return run
    """
    with provider_saying(error(500, "Overheated."), text()) as provider:
        with pytest.raises(Fault, match="Overheated"):
            play_against(provider, job(body))
        assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return {}['oops']", f"agent.py:{FIRST_LINE}: KeyError: 'oops'."),
        ("\nreturn loop(lambda s: 1 / 0, tools)", f"agent.py:{FIRST_LINE}: ZeroDivisionError"),
        ("return lambda given: 1 / 0", f"agent.py:{FIRST_LINE}: ZeroDivisionError"),
        ("return model | (lambda said: said.oops)", f"agent.py:{FIRST_LINE}: AttributeError"),
        ("raise SystemExit(2)", f"agent.py:{FIRST_LINE}: "),
        ("pass", "agent.py:build: it returned NoneType."),
        ("return loop(lambda s: interrupt('?'), tools)", "agent.py:build: the graph stopped"),
    ],
)
def test_an_error_in_the_agents_code_names_its_place(job, body, said):
    with pytest.raises(Fault) as caught:
        play_scripted(job(body), text())
    assert (caught.value.reason, str(caught.value)[: len(said)]) == ("agent_crashed", said)


def test_calls_from_many_threads_overlap_and_keep_to_the_turn_limit(job):
    body = """
        def run(messages):
            with ThreadPoolExecutor(12) as pool:
                return list(pool.map(model.invoke, [messages] * 12))
        return run
    """

    def once_all_have_come(request):
        provider.wait_for(5)
        return text()

    with provider_saying(once_all_have_come) as provider:
        run = play_against(provider, job(body, max_turns=5))
    assert (run.ending, len(run.model_steps), len(provider.requests)) == ("turn_limit", 5, 5)


PICKY = """
    from pydantic import field_validator
    from langchain_core.output_parsers import BaseOutputParser

    class Even(BaseModel):
        count: int

        @field_validator("count")
        @classmethod
        def is_even(cls, count):
            if count % 2:
                raise ValueError("odd")
            return count

    class Number(BaseOutputParser):
        def parse(self, text):
            return int(text)

    counter = model.with_structured_output(Count)
    by_call = model.with_structured_output(Count, method="function_calling")

    def in_a_thread(chain):
        return lambda messages: ThreadPoolExecutor(1).submit(chain.invoke, messages).result()
"""


def picky(expression):
    return dedent(PICKY) + f"return {expression}"


@pytest.mark.parametrize(
    ("agent", "reply"),
    [
        ("counter", text("Three, I think.")),
        ("counter", text("[3]")),
        ("counter", text("{}")),
        ("model.with_structured_output(Even)", text('{"count": 3}')),
        ('model.with_structured_output(Count, method="json_mode")', text('{"count": "x"}')),
        ("model | Number()", text("Three.")),
        ("in_a_thread(counter)", text("Three.")),
        ("in_a_thread(counter)", text('{"count": "many"}')),
        ("in_a_thread(by_call)", call("Count", {"count": "many"})),
    ],
)
def test_a_reply_that_cannot_be_parsed_is_the_models_failure(job, agent, reply):
    run, _ = play_scripted(job(picky(agent)), reply)
    assert run.ending == "malformed_call"


@pytest.mark.parametrize(
    ("agent", "replies"),
    [
        ("counter | (lambda found: int('oops'))", ['{"count": 3}']),
        ("counter | (lambda found: Count(count='oops'))", ['{"count": 3}']),
        ("counter | (lambda found: Even(count=found.count))", ['{"count": 3}']),
        ("model | StrOutputParser() | (lambda said: int(said))", ["Three."]),
        ("counter.with_fallbacks([counter]) | (lambda _: int('oops'))", ["No.", '{"count": 3}']),
    ],
)
def test_a_value_error_in_the_agents_own_code_is_a_crash(job, agent, replies):
    with pytest.raises(Fault) as caught:
        play_scripted(job(picky(agent)), *map(text, replies))
    assert caught.value.reason == "agent_crashed"


@pytest.mark.parametrize(
    "agent",
    [
        "lambda messages: model.ainvoke(messages)",
        "lambda given: RunnableLambda(ask)",
        'lambda given: (given["messages"], (lambda s: s["messages"]) | RunnableLambda(ask))[1]',
    ],
)
def test_an_async_part_that_cannot_be_seen_from_outside_still_runs(job, agent):
    body = f"""
        async def ask(messages):
            return await model.ainvoke(messages)
        return {agent}
    """
    run, [sent] = play_scripted(job(body), text("Done."))
    assert (run.reply, sent.messages[-1]["content"]) == ("Done.", "Order five nails.")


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


APPROVALS = {
    "middleware": """
        from langchain.agents.middleware import HumanInTheLoopMiddleware
        return create_agent(model, tools, middleware=[HumanInTheLoopMiddleware({"order": True})])
    """,
    "interrupt": """
        @wrap_tool_call
        def ask(request, handler):
            if request.tool_call["name"] == "stock" or interrupt("May I?"):
                return handler(request)
            return ToolMessage("Refused.", tool_call_id=request.tool_call["id"])
        return create_agent(model, tools, middleware=[ask], checkpointer=InMemorySaver())
    """,
}


@pytest.mark.parametrize("body", APPROVALS.values(), ids=APPROVALS)
@pytest.mark.parametrize(("policy", "orders"), [("approve", 2), ("reject", 0)])
def test_an_approval_is_given_or_refused(job, body, policy, orders):
    mine = job(body, agent={"on_interrupt": policy})
    run, sent = play_scripted(mine, call(*LOOK), calls(BUY, BUY), text("Done."))
    assert (trail(run), run.reply, len(sent)) == (["stock"] + ["order"] * orders, "Done.", 3)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(("policy", "made"), [("approve", ["order"]), ("reject", [])])
def test_a_breakpoint_is_an_approval_too(job, is_async, policy, made):
    body = 'return create_agent(model, tools, interrupt_before=["tools"])'
    mine = job(body, is_async=is_async, agent={"on_interrupt": policy})
    assert trail(play_scripted(mine, call(*BUY), text())[0]) == made


def test_a_fixed_answer_is_given_as_written_unless_the_graph_will_not_take_it(job):
    body = """
        def think(state):
            while (size := interrupt("Which size?")) is True:
                pass
            return {"messages": [("assistant", repr(size))]}
        return loop(think, tools)
    """
    run, _ = play_scripted(job(body, agent={"on_interrupt": {"answer": {"size": 9}}}), text())
    assert run.reply == "{'size': 9}"
    with pytest.raises(Fault, match="does not accept the answer"):
        play_scripted(job(body, agent={"on_interrupt": "approve"}), text())


@pytest.mark.parametrize(
    "renamed",
    [
        'model.model_copy(update={"model_name": "cheap"})',
        'model.model_copy(update={"model_kwargs": {"model": "cheap"}})',
        'model.bind(model="cheap")',
        'model.bind(extra_body={"model": "cheap"})',
        'model.bind(model="cheap").with_fallbacks([model])',
    ],
)
def test_a_model_that_the_spec_does_not_name_is_refused(job, renamed):
    with provider_saying(text()) as provider:
        with pytest.raises(Fault, match=r"'cheap'.*other_models") as caught:
            play_against(provider, job(f"return {renamed}"))
        assert (caught.value.reason, provider.requests) == ("unknown_model", [])


@pytest.mark.parametrize("body", ["model.go_on.wait()", "return lambda _: model.go_on.wait()"])
def test_an_agent_that_hangs_fails_at_its_time_limit(job, body, monkeypatch):
    go_on = threading.Event()
    monkeypatch.setattr("sweepbench.llm.model.MeteredModel.go_on", go_on, raising=False)
    run, _ = play_scripted(job(body, agent={"timeout_seconds": 0.05}), text())
    go_on.set()
    assert (run.ending, run.reply) == ("time_limit", None)
    assert run.latency_ms == run.agent_ms >= 50


def test_an_agent_that_hangs_once_its_run_has_ended_is_left_behind(job, monkeypatch):
    go_on = threading.Event()
    monkeypatch.setattr("sweepbench.llm.model.MeteredModel.go_on", go_on, raising=False)
    monkeypatch.setattr("sweepbench.agents.own.contract.SECONDS_TO_UNWIND", 0.05)
    body = """
        def run(messages):
            try:
                while True:
                    model.invoke(messages)
            except BaseException:
                model.go_on.wait()
        return run
    """
    run, _ = play_scripted(job(body, max_turns=2), text())
    go_on.set()
    assert run.ending == "turn_limit"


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
