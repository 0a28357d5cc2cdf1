"""Who is blamed when a factory's agent raises, hangs or asks for another model."""

import json
import threading
from textwrap import dedent

import pytest

from sweepbench.llm.faults import Fault
from tests.agents.factory.shapes import FIRST_LINE
from tests.support.episodes import (
    play_against,
    play_scripted,
    provider_saying,
)
from tests.support.replies import call, error, text


@pytest.mark.sample(1)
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


@pytest.mark.sample(1)
@pytest.mark.parametrize(("body", "saying"), STRUCTURED)
def test_structured_output_is_the_reply_and_a_bad_one_is_the_models_failure(job, body, saying):
    run, _ = play_scripted(job(body), saying('{"count": 3}'))
    assert (json.loads(run.reply), run.tool_calls) == ({"count": 3}, [])
    run, _ = play_scripted(job(body), saying('{"count": "many"}'))
    assert run.ending == "malformed_call"


@pytest.mark.sample(2)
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


@pytest.mark.sample(2)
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


def test_a_function_that_takes_a_mapping_is_told_what_it_was_given(job):
    body = 'agent = RunnableLambda(lambda state: model.invoke(state["messages"]))\nreturn '
    with pytest.raises(Fault, match="given a list of messages"):
        play_scripted(job(body + "agent"), text())
    mended = job(body + 'lambda messages: agent.invoke({"messages": messages})')
    run, _ = play_scripted(mended, text("Done."))
    assert run.reply == "Done."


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


@pytest.mark.sample(2)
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


@pytest.mark.sample(2)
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


@pytest.mark.sample(2)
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


@pytest.mark.parametrize(
    ("agent", "ending"),
    [
        ("model.bind(max_tokens=1)", None),
        ('model.model_copy(update={"max_tokens": 1})', None),
        ("model", "truncation"),
    ],
)
def test_text_cut_off_by_the_agents_own_cap_is_no_failure(job, agent, ending):
    run, _ = play_scripted(job(f"return {agent}"), text("Yes", finish_reason="length"))
    assert run.ending == ending
