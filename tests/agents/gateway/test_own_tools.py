"""An agent's own tools, read from its model traffic, with distractors slipped in beside them."""

from dataclasses import replace
from textwrap import dedent

import pytest

from sweepbench.agents.traffic.own_tools import RESULT_NOT_SEEN
from sweepbench.episode.checking import check
from sweepbench.llm.faults import Fault
from sweepbench.loading.load import load_study
from tests.agents.gateway.harness import ASK, CHAT_TOOLS, STOCK_TOOL, result_for, serving, shop_job
from tests.support.episodes import assign, play_scripted, play_simulated, trail
from tests.support.replies import call, calls, raw, text
from tests.support.shop import STOCK, write_shop

NAILS = ("stock", {"item": "nails"})
FACTORY = '''
    from langchain.agents import create_agent

    def stock(item: str) -> str:
        """Say how many of an item there are."""
        return f"7 {item}"

    def build(model, tools, system_prompt):
        return create_agent(model, [stock], system_prompt=system_prompt)
'''


def converse(served, messages=ASK, tools=CHAT_TOOLS):
    """The usual loop. Each result is its own place in the history. Returns that history."""
    messages = list(messages)
    while True:
        messages.append(said := served.chat(messages, tools=tools))
        if not said.get("tool_calls"):
            return messages
        for place in range(len(said["tool_calls"])):
            messages.append(result_for(said, str(len(messages)), place))


def outline(request):
    return [
        [call["function"]["name"] for call in m.get("tool_calls", ())] or m["content"]
        for m in request.messages[1:]
    ]


def test_a_tool_of_its_own_mcp_server_is_scored_under_the_name_that_the_task_has(tmp_path):
    names = ("mcp__my_shop__stock", "mcp__my_shop__other")
    tools = [{"type": "function", "function": STOCK_TOOL | {"name": name}} for name in names]
    with serving(shop_job(tmp_path), calls(*((n, NAILS[1]) for n in names)), text()) as served:
        converse(served, tools=tools)
    assert trail(served.run) == ["stock", "mcp__my_shop__other"]
    assert RESULT_NOT_SEEN not in [each.result for each in served.run.all_calls]


def test_each_call_is_recorded_once_in_its_turn(tmp_path):
    script = (call(*NAILS), calls(NAILS, ("nope", {}), ("stock", "{")), text())
    with serving(shop_job(tmp_path), *script) as served:
        converse(served)
    assert trail(served.run) == ["stock", "stock", "nope:unknown", "stock:malformed"]
    assert [call.result for call in served.run.all_calls[:2]] == ["2", "4"]
    assert [step.type[0] for step in served.run.steps] == [*"mtmtttm"]


def test_a_server_that_gives_every_call_one_id_confuses_nothing(tmp_path):
    def same_id(name):
        made = {"id": "call_0", "function": {"name": name, "arguments": '{"item": "nails"}'}}
        return raw({"choices": [{"message": {"tool_calls": [made]}}]})

    script = (*map(same_id, ("stock", "fleet_report", "stock", "stock")), text())
    with serving(shop_job(tmp_path, distractors=["fleet"]), *script) as served:
        converse(served)
    assert [call.result for call in served.run.all_calls] == ["2", "fleet is fine", "4", "6"]
    assert outline(served.requests[-1])[1:] == [
        *(["stock"], "2", ["fleet_report"], "fleet is fine", ["stock"], "4", ["stock"], "6")
    ]


def test_a_failed_call_and_one_without_a_result_are_told_apart(tmp_path):
    tools = [{"name": "stock", "input_schema": STOCK_TOOL["parameters"]}]
    with serving(shop_job(tmp_path), call(*NAILS)) as served:
        said = served.post("/messages", {"messages": ASK, "tools": tools}).json()["content"]
        failed = {"type": "tool_result", "tool_use_id": said[0]["id"], "content": "Down."}
        history = [*ASK, {"role": "assistant", "content": said}]
        history.append({"role": "user", "content": [failed | {"is_error": True}]})
        served.post("/messages", {"messages": history, "tools": tools})
    results = [(call.status, call.result) for call in served.run.tool_calls]
    assert results == [("failed", "Down."), ("ok", RESULT_NOT_SEEN)]


@pytest.mark.sample(2)
@pytest.mark.parametrize(("position", "place"), [("first", 0), ("middle", 1), ("last", 2)])
@pytest.mark.parametrize("domains", [["shop"], []])
def test_distractors_go_around_the_agents_prompt_and_tools(tmp_path, position, place, domains):
    task = {"domains": domains, "expected_tool_calls": []}
    job = shop_job(tmp_path, task, distractors=["fleet", "garden"], position=position)
    with serving(job, text()) as served:
        served.chat([{"role": "system", "content": "Mine."}, *ASK], tools=CHAT_TOOLS)
        served.chat()
    with_tools, without = served.requests
    others = [domain.name for domain in job.domain_set.domains if domain.name != "shop"]
    names = [f"{name}_report" for name in others]
    sections = [f"# {name}\n\nMind the {name}." for name in others]
    names.insert(place, "stock")
    sections.insert(place, "Mine.")
    assert with_tools.tool_names == names
    assert with_tools.messages[0]["content"] == "\n\n".join(sections)
    assert (without.messages, without.tool_names) == (ASK, [])
    assert "Mind the" not in served.access.relay.prefix.system_prompt
    assert [step.treatments for step in served.run.model_steps] == [["distractors"], []]


def test_unseen_turns_stay_in_the_models_history(tmp_path):
    fleet = ("fleet_report", {})
    script = (call(*fleet), calls(NAILS, fleet, NAILS), call(*fleet), text("Done."))
    with serving(shop_job(tmp_path, distractors=["fleet"]), *script) as served:
        history = converse(served)
        served.chat([*history, {"role": "user", "content": "Thanks."}], tools=CHAT_TOOLS)
    assert "fleet" not in str(history)
    assert outline(served.requests[-1])[1:] == [
        *(["fleet_report"], "fleet is fine"),
        *(["stock", "fleet_report", "stock"], "2", "fleet is fine", "3"),
        *(["fleet_report"], "fleet is fine", "Done.", "Thanks."),
    ]
    # Each request extends the one before, as a provider's cache and signatures require.
    for earlier, later in zip(served.requests, served.requests[1:], strict=False):
        assert later.messages[: len(earlier.messages)] == earlier.messages
    kinds = [call.kind for call in served.run.all_calls]
    assert kinds == ["distractor", "task", "distractor", "task", "distractor"]


def test_a_model_that_only_calls_distractors_meets_the_turn_limit(tmp_path):
    job = shop_job(tmp_path, distractors=["fleet"], max_turns=3)
    with serving(job, call("fleet_report")) as served:
        response = served.post("/chat/completions", {"messages": ASK, "tools": CHAT_TOOLS})
    assert (response.status, served.run.ending, len(served.requests)) == (400, "turn_limit", 3)


def test_the_agents_own_tool_displaces_a_distractor_of_its_name(tmp_path):
    tools = [{"type": "function", "function": STOCK_TOOL | {"name": "fleet_report"}}]
    with serving(shop_job(tmp_path, distractors=["fleet"]), call("fleet_report"), text()) as served:
        converse(served, tools=tools)
    assert served.requests[0].body["tools"] == tools
    assert [(call.kind, call.result) for call in served.run.all_calls] == [("task", "2")]


def test_a_single_turn_task_ends_before_the_agent_runs_anything(tmp_path):
    with serving(shop_job(tmp_path, {"single_turn": True}), call(*NAILS)) as served:
        response = served.post("/chat/completions", {"messages": ASK, "tools": CHAT_TOOLS})
    assert (response.status, trail(served.run), served.run.ending) == (400, ["stock"], None)


def test_a_check_of_our_state_is_refused_before_any_call(tmp_path):
    job = shop_job(tmp_path, {"expected_state": {"orders": [{"item": "nails"}]}})
    with pytest.raises(Fault, match="expected_state"), serving(job, text()):
        pass


def test_a_command_whose_tools_share_our_names_is_refused_without_own_tools(tmp_path):
    with serving(shop_job(tmp_path, own_tools=False), call(*NAILS), text()) as served:
        converse(served)
    assert "own_tools: true" in str(served.episode.fault)


def factory_job(folder, own_tools, **task):
    (folder / "agent.py").write_text(dedent(FACTORY))
    agent = {"name": "mine", "factory": "agent.py:build", "own_tools": own_tools}
    spec = write_shop(folder, {"t": {"expected_tool_calls": [STOCK]} | task}, agents=[agent])
    return assign(load_study(spec))


def test_a_factorys_own_tools_are_read_in_the_same_way(tmp_path):
    crowded = shop_job(tmp_path, distractors=["fleet"]).domain_set
    job = replace(factory_job(tmp_path, own_tools=True), domain_set=crowded)
    run, requests = play_scripted(job, calls(("fleet_report", {}), NAILS), text("Seven."))

    assert [(c.name, c.result) for c in run.tool_calls] == [
        ("fleet_report", "fleet is fine"),
        ("stock", "7 nails"),
    ]
    assert requests[0].tool_names == ["stock", "fleet_report"]
    assert requests[0].text.count("Mind the fleet.") == 1
    assert outline(requests[1])[1:] == [["fleet_report", "stock"], "fleet is fine", "7 nails"]
    assert run.reply == "Seven."


def test_a_factory_whose_tools_share_our_names_is_refused_without_own_tools(tmp_path):
    with pytest.raises(Fault, match="own_tools: true"):
        play_scripted(factory_job(tmp_path, own_tools=False), call(*NAILS), text())


def test_a_task_without_domains_passes_on_the_simulated_model(tmp_path):
    job = factory_job(tmp_path, own_tools=True, domains=[])
    run = play_simulated(job, pass_rate=1, decay=0)
    assert (trail(run), check(job, run).reason) == (["stock"], None)
