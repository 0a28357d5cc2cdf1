"""System prompts and distractors reach a user's own agent, or its runs are not scored."""

import pytest

from sweepbench.db.reading.sent import identical_cells
from tests.agents.test_own_figures import factory_agent
from tests.agents.test_trial import ANSWER, PASSED, WAITING, WITH_PROMPT, run
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401


def test_a_system_prompt_replaces_an_unchanged_agents_own(sweep):
    spec = {"axes": {"system_prompt": {"mine": None, "new": "Count well.", "none": ""}}}
    assert run(sweep, WITH_PROMPT, 1, spec=spec) == [PASSED] * 3
    sent = sorted([message["content"] for message in r.messages[:-1]] for r in sweep.requests())
    assert sent == [[], ["Count well."], ["Mine."]]
    assert not identical_cells(sweep.db, sweep.name)


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        ("messages", '"system": [{"type": "text", "text": "Mine."}] * 2, "messages": asked'),
        ("responses", '"instructions": "Mine.", "input": asked'),
    ],
)
def test_treatments_arrive_in_a_request_that_is_passed_through(sweep, api, fields):
    body = f"""
        asked = [{{"role": "user", "content": input()}}]
        post(os.environ["OPENAI_BASE_URL"] + "/{api}", {{"max_tokens": 99, {fields}}})
    """
    spec = {"domain_counts": [1], "distractors": ["stock"], "model": {"api": api}}
    agent = {"system_prompt": "Count well.", "reply_from": "model"}
    assert run(sweep, body, 1, spec=spec, **agent) == [PASSED]
    [request] = sweep.requests()
    held = [words in request.raw for words in (b"Count well.", b"Look the item up", b"Mine.")]
    assert held == [True, True, False]


def test_an_agent_that_passes_the_prompt_on_keeps_its_routers(sweep):
    body = """
        route = lambda messages: model.invoke([("system", "Route."), *messages]) and messages
        return lambda messages: model.invoke([("system", system_prompt), *route(messages)])
    """
    agents = [factory_agent(sweep.folder, body, system_prompt="Count well.")]
    for _ in range(2):
        outcomes = sweep.run(2, task=ANSWER, agents=agents)
    assert outcomes == [PASSED] * 2
    prompts = [request.messages[0]["content"] for request in sweep.requests()]
    # Only the very first request is mistaken. It equals a later one, which is then replayed.
    assert prompts == ["Count well.", "Route.", "Route.", "Count well."]


@pytest.mark.sample(1)
@pytest.mark.parametrize("own_tools", [False, True])
def test_distractors_reach_an_agent_that_offers_no_tools(sweep, own_tools):
    spec = {"domain_counts": [0, 1], "distractors": ["stock"], "positions": ["last"]}
    spec["distractor_parts"] = ["instructions", "tools"]
    assert run(sweep, WITH_PROMPT, 1, spec=spec, own_tools=own_tools) == [PASSED] * 3
    control, *treated = (request.messages[0]["content"] for request in sweep.requests())
    assert control == "Mine."
    held = {("Look the item up" in sent, "look_up: Say how" in sent) for sent in treated}
    assert held == {(True, False), (False, True)}
    assert all(sent.endswith("\n\nMine.") for sent in treated)
    assert not any(request.tool_names for request in sweep.requests())


def test_a_run_without_its_treatment_is_never_scored(sweep):
    spec = {"domain_counts": [0, 1], "distractors": ["stock"]}
    outcomes = run(sweep, "print(3)", spec=spec, own_model=True)
    assert outcomes == [PASSED, WAITING, ("error", "treatment_undelivered"), WAITING]
    assert run(sweep, "print(3)", spec={"domain_counts": [0]}, own_model=True) == [PASSED] * 2
