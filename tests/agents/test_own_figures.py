"""The latency, cost and trace of a user's own agent, from the spec to the views."""

from decimal import Decimal
from textwrap import dedent, indent

import pytest

from sweepbench.analysis.trace import read_trace
from sweepbench.cli.comparing import check
from sweepbench.cli.reading import report
from sweepbench.llm.ledger import MemoryLedger
from sweepbench.loading.load import load_study
from sweepbench.render.terminal.trace import print_trace
from tests.support.commands import command_agent
from tests.support.episodes import assign, play_against
from tests.support.in_process import invoke
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import write_sweep
from tests.support.replies import call, error, slow, text

HEAD = "import time\n\ndef build(model, tools, system_prompt, models):\n"
# The task passes with no call, so only the figures are in question.
ANY_REPLY = {"expected_tool_calls": []}
PRICED = {"price": {"input": 2, "output": 10}}


def factory_agent(folder, body, **fields):
    folder.mkdir(exist_ok=True)
    (folder / "agent.py").write_text(HEAD + indent(dedent(body), "    "))
    return {"name": "mine", "factory": "agent.py:build"} | fields


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (command_agent, "time.sleep(0.3); print(ask()['content'])"),
        (factory_agent, "return (lambda messages: time.sleep(0.3) or messages) | model"),
    ],
)
def test_the_agents_own_time_is_latency_and_a_gate_sees_it(sweep, kind, body):
    sweep.script(text())
    agents = [kind(sweep.folder, body), "react"]
    assert sweep.run(agents=agents, task=ANY_REPLY) == [("passed", None)] * 2
    mine, built_in = sweep.rows("runs", "agent")
    [call] = [call for call in sweep.calls() if call.job_id == mine.job_id]
    assert mine.agent_ms >= 300
    assert mine.latency_ms == pytest.approx(mine.agent_ms + call.latency_ms, abs=1)
    assert (mine.model_unused, built_in.agent_ms) == (False, None)
    gate = invoke(check, sweep.runtime.servers, sweep.name, "--max-p95-ms", "250")
    assert gate.exit_code == 1, gate.output


OWN_TOOL = """
    from langchain.agents import create_agent

    def stock(item: str) -> str:
        "Count an item."
        return "3"

    return create_agent(model, [stock])
"""
OWN_TOOL_OVER_CHAT = """
    tools = [{"type": "function", "function": {"name": "stock", "parameters": {"type": "object"}}}]
    said = ask(input(), tools=tools)
    result = {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": "HTTP 503"}
    history = [{"role": "user", "content": "Count."}, said, result]
    print(ask(messages=history, tools=tools)["content"])
"""


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("kind", "body", "rate", "exit_code"),
    [(factory_agent, OWN_TOOL, 0, 0), (command_agent, OWN_TOOL_OVER_CHAT, None, 3)],
    ids=["langchain", "chat"],
)
def test_own_tools_have_a_failure_rate_only_if_failures_show(sweep, kind, body, rate, exit_code):
    sweep.script(call("stock", {"item": "nails"}), text())
    task = {"expected_tool_calls": ["stock"], "domains": []}
    agents = [kind(sweep.folder, body, own_tools=True)]
    assert sweep.run(agents=agents, task=task) == [("passed", None)]
    for view in ("tool_failures", "metrics_by_task_class"):
        assert [row.tool_failure_rate for row in sweep.rows(view)] == [rate]
    assert [row.latency_ms for row in sweep.rows("tool_calls")] == [None]
    gate = invoke(check, sweep.runtime.servers, sweep.name, "--max-tool-failure-rate", "0.1")
    assert gate.exit_code == exit_code, gate.output


def test_a_wait_for_a_retry_is_not_latency_and_uses_up_no_time(sweep):
    sweep.script(error(503, headers={"Retry-After": "1"}), text())
    agent = factory_agent(sweep.folder, "return model")
    assert sweep.run(agents=[agent], task=ANY_REPLY) == [("passed", None)]
    [run], [call] = sweep.rows("runs"), sweep.calls()
    first, second = sweep.requests()
    assert run.wait_ms >= 1000 <= (second.at - first.at) * 1e3
    assert run.latency_ms == pytest.approx(run.agent_ms + call.latency_ms, abs=1)
    whole_ms = (run.finished_at - run.started_at).total_seconds() * 1e3
    assert run.latency_ms <= whole_ms - 1000


def test_overlapping_calls_count_once_and_a_replay_takes_as_long(sweep):
    def together(request):
        sweep.provider.wait_for(3)
        return slow(text(), 0.4)

    sweep.provider.script = together
    agent = factory_agent(sweep.folder, "return lambda _: model.batch(['a', 'b', 'c'])")
    job = assign(load_study(write_sweep(sweep.folder, sweep.provider, 1, agents=[agent])))
    ledger = MemoryLedger()
    for _attempt in range(2):
        run = play_against(sweep.provider, job, ledger)
        latencies = [step.latency_ms for step in run.model_steps]
        assert max(latencies) - 1 <= run.latency_ms - run.agent_ms < sum(latencies)
    assert len(sweep.provider.requests) == 3


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("kind", "body"), [(command_agent, "print('Hi.')"), (factory_agent, "return lambda _: 'Hi.'")]
)
def test_a_run_with_a_model_of_its_own_is_flagged_and_has_no_cost(sweep, kind, body):
    sweep.run(agents=[kind(sweep.folder, body, own_model=True)], task=ANY_REPLY, model=PRICED)
    [run], [metrics] = sweep.rows("runs"), sweep.rows("metrics_by_task_class")
    assert (run.outcome, run.model, run.model_unused) == ("passed", "own", True)
    assert run.cost_usd is run.input_tokens is metrics.cost_per_success_usd is None
    for command, *options in [(report,), (check, "--min-pass-rate", "0.5")]:
        done = invoke(command, sweep.runtime.servers, sweep.name, *options)
        assert (done.exit_code, "never called" in done.output) == (0, False)


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (command_agent, "ask(model='router'); ask(model='gpt-anything')"),
        (factory_agent, "return models['router'] | (lambda said: [said]) | model"),
        (
            factory_agent,
            "return model.model_copy(update={'model_name': 'router'}) | (lambda s: [s]) | model",
        ),
    ],
)
def test_a_second_model_has_its_own_label_price_and_settings(sweep, capsys, kind, body):
    small = sweep.provider.model("small", price={"input": 1, "output": 1}, params={"seed": 7})
    agent = kind(sweep.folder, body, models={"router": "small"})
    sweep.run(agents=[agent], task=ANY_REPLY, model=PRICED, other_models=[small])
    first, second = sweep.requests()
    assert [(r.model, r.body.get("seed")) for r in (first, second)] == [
        ("small", 7),
        ("mock", None),
    ]
    millionths = first.usage["total_tokens"] + 2 * second.prompt_tokens
    millionths += 10 * second.usage["completion_tokens"]
    [run] = sweep.rows("runs")
    assert (run.cost_usd * 10**6, run.prompt_tokens) == (Decimal(millionths), second.prompt_tokens)
    assert [call.called_model for call in sweep.calls()] == ["small", "mock"]
    print_trace(read_trace(sweep.db, run.job_id))
    assert "1. Model small: " in capsys.readouterr().out


def test_calling_only_the_second_model_says_nothing_of_the_swept_one(sweep):
    agent = factory_agent(sweep.folder, "return models['router']", models={"router": "small"})
    sweep.run(agents=[agent], task=ANY_REPLY, other_models=[sweep.provider.model("small")])
    assert [(run.model_unused, run.cost_usd) for run in sweep.rows("runs")] == [(True, None)]


def test_a_first_request_that_cannot_fit_is_unsupported_after_a_routers_call_too(sweep):
    too_long = error(400, code="context_length_exceeded")
    sweep.script(lambda request: text() if request.model == "small" else too_long)
    body = "return lambda messages: models['router'].invoke(messages) and model.invoke(messages)"
    agent = factory_agent(sweep.folder, body, models={"router": "small"})
    outcomes = sweep.run(agents=[agent], other_models=[sweep.provider.model("small")])
    assert outcomes == [("unsupported", "context")]


def test_show_prints_what_was_sent_and_each_part_is_stored_once(sweep, capsys):
    body = """
        history = [{"role": "system", "content": "Speak like a pirate."}]
        for question in ("First question.", "Second question.", "Third question."):
            history.append({"role": "user", "content": question})
            history.append(ask(messages=history))
        print("A note in the log.", file=sys.stderr)
    """
    sweep.script(text("<think>Hmm.</think>Arr."))
    sweep.run(3, agents=[command_agent(sweep.folder, body)], task=ANY_REPLY)
    run = sweep.rows("runs")[0]
    print_trace(read_trace(sweep.db, run.job_id))
    shown = capsys.readouterr().out
    for once in ("Speak like a pirate.", "user: First", "user: Third", "A note in the log."):
        assert shown.count(once) == 1, shown
    assert "Sent for step 3: prompt 1, 3 messages as for step 2" in shown
    assert "thinking: Hmm." in shown
    assert "pirate" not in str(run.trajectory)
    stored = sweep.db.run("SELECT 1 FROM store.prefixes WHERE sweep_id = %(id)s", id=sweep.id)
    assert len(stored) == 1


def test_every_judge_that_sees_everything_sees_the_agents_system_prompt(sweep):
    body = """
        system = {"role": "system", "content": "Document: it ships on Monday."}
        print(ask(messages=[system, {"role": "user", "content": input()}])["content"])
    """
    task = ANY_REPLY | {"judge_sees": "everything"}
    sweep.script(text("On Monday."))
    sweep.run(1, agents=[command_agent(sweep.folder, body)], task=task, judged=True)
    assert [(run.outcome, run.detail) for run in sweep.rows("runs")] == [("passed", None)]
    sweep.rescore()
    for judge in ("judge", "other"):
        assert any(b"it ships on Monday" in seen.raw for seen in sweep.provider.seen(model=judge))


def test_the_simulator_plays_an_agent_with_its_own_tools_and_a_second_model(sweep):
    body = """
        ask("Route this.", model="router")
        tools = [{"type": "function", "function": {"name": "count", "parameters": {}}}]
        messages = [{"role": "user", "content": sys.stdin.read()}]
        while (said := ask(messages=messages, tools=tools)).get("tool_calls"):
            answer = {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": "3"}
            messages += [said, answer]
        print(said["content"])
    """
    outcomes = sweep.run(
        agents=[command_agent(sweep.folder, body, own_tools=True, models={"router": "small"})],
        task={"domains": [], "expected_tool_calls": [{"name": "count", "args": {"item": 1}}]},
        models=[{"name": "dry", "provider": "sim", "simulate": {"pass_rate": 1}}],
        other_models=[{"name": "small", "provider": "sim"}],
    )
    assert outcomes == [("passed", None)]


def test_each_way_of_ending_has_its_outcome(sweep):
    agents = [
        {"name": "a", "command": ["sleep", "600"], "timeout_seconds": 0.1, "own_model": True},
        command_agent(sweep.folder, "ask(); 1 / 0", name="b"),
        {"name": "c", "command": ["false"]},
    ]
    sweep.run(agents=agents)
    assert [(run.outcome, run.reason) for run in sweep.rows("runs", "agent")] == [
        ("failed", "time_limit"),
        ("failed", "agent_exited"),
        ("error", "agent_crashed"),
    ]
