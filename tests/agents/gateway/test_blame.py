"""What an agent's framework does is not held against its model."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from sweepbench.episode.checking import check
from tests.agents.gateway.harness import ASK, CHAT_TOOLS, result_for, serving, shop_job
from tests.support.replies import call, slow, text

NAILS = ("stock", {"item": "nails"})


def tool(name, description, *parameters):
    schema = {"type": "object", "properties": {key: {"type": "string"} for key in parameters}}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("other", "handoffs", "reason"),
    [
        (tool("transfer_to_agent", "Transfer the question.", "agent_name"), (), None),
        (tool("counter", "Counts stock.", "task", "additional_args"), (), None),
        (tool("Agent", "Launch a new agent.", "prompt", "subagent_type"), (), None),
        (tool("transfer_to_billing", "Handoff to the Billing agent."), (), None),
        (tool("ask_counter", "Asks the counter.", "request"), ("ask_*",), None),
        (tool("ask_counter", "Asks the counter.", "request"), (), "extra_call"),
        (tool("transfer_to_agent", "Hand the customer to a person.", "reason"), (), "extra_call"),
    ],
    ids=lambda value: value["function"]["name"] if isinstance(value, dict) else str(value),
)
def test_a_hand_off_is_no_extra_call(tmp_path, other, handoffs, reason):
    job = shop_job(tmp_path)
    job = replace(job, agent=job.agent.model_copy(update={"handoffs": handoffs}))
    with serving(job, call(other["function"]["name"]), call(*NAILS), text()) as served:
        messages = list(ASK)
        while (said := served.chat(messages, tools=[*CHAT_TOOLS, other])).get("tool_calls"):
            messages += [said, result_for(said)]
        served.episode.conclude("There are three.")
    assert check(job, served.run).reason == reason


def summarise(served, number):
    page = [{"role": "user", "content": f"Summarise page {number}."}]
    return served.post("/chat/completions", {"messages": page}).status


@pytest.mark.sample(1)
@pytest.mark.parametrize(("threads", "ending"), [(20, None), (4, None), (1, "turn_limit")])
def test_calls_side_by_side_share_a_turn(tmp_path, threads, ending):
    job = shop_job(tmp_path, max_turns=10)
    with serving(job, slow(text(), 0.03), limits={"concurrent": 20}) as served:
        with ThreadPoolExecutor(threads) as pool:
            statuses = list(pool.map(lambda number: summarise(served, number), range(20)))
        statuses.append(summarise(served, 20))
    assert (served.run.ending, statuses.count(200)) == (ending, 10 if ending else 21)


@pytest.mark.parametrize(("tools", "most_calls"), [(CHAT_TOOLS, 8), ([], 100)])
def test_loops_that_run_side_by_side_are_still_stopped(tmp_path, tools, most_calls):
    def loop(_):
        while served.post("/chat/completions", {"messages": ASK, "tools": tools}).status == 200:
            pass

    job = shop_job(tmp_path, max_turns=2)
    with serving(job, slow(text(), 0.005)) as served, ThreadPoolExecutor(4) as pool:
        list(pool.map(loop, range(4)))
    assert served.run.ending == "turn_limit"
    assert 2 <= len(served.requests) <= most_calls
