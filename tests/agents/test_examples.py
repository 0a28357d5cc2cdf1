"""The example agents, unchanged, as `init --agent` writes them."""

import shutil

import pytest

from sweepbench.cli.starting import init
from sweepbench.errors import SweepbenchError
from sweepbench.integrations.starter import EXAMPLE_AGENTS, example_named
from sweepbench.loading.load import load_study
from tests.support.episodes import assign, play_scripted, play_simulated, trail
from tests.support.replies import call, calls, text

NAMES = [example.name for example in EXAMPLE_AGENTS]
# The others take seconds to import their frameworks.
QUICK = ("node", "langgraph")
ORDER = {"order_id": 1001}


@pytest.fixture
def job(tmp_path, name):
    if name == "node" and not shutil.which("node"):
        pytest.skip("Node is not installed.")
    init(tmp_path, name)
    study = load_study(tmp_path / "spec.yaml")
    assert (study.notices, study.spec.agents[0].name) == ((), "mine")
    return assign(study, count=5)


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    "name",
    [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in NAMES],
)
def test_it_solves_a_starter_task_on_the_simulator(job):
    run = play_simulated(job, pass_rate=1)
    assert (trail(run), run.ending) == (["get_order", "cancel_order"], None), run.log
    assert run.state["orders"]["1001"]["status"] == "cancelled"
    assert run.reply == run.model_steps[-1].text != ""
    assert run.model_steps[0].tool_count == len(job.domain_set.tools)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_it_goes_on_after_a_failed_call_and_its_tokens_are_the_providers(job):
    turn = calls(("get_order", ORDER), ("cancel_order", ORDER))
    run, sent = play_scripted(job, call("get_order", {"order_id": 5}), turn, text("Voilà."))
    assert (trail(run), run.reply) == (["get_order:failed", "get_order", "cancel_order"], "Voilà.")
    assert "There is no order 5" in sent[1].text
    assert [step.input_tokens for step in run.model_steps] == [r.prompt_tokens for r in sent]


def test_an_unknown_example_is_refused_with_the_names():
    with pytest.raises(SweepbenchError, match=r"Did you mean 'pydantic-ai'\? They are openai, "):
        example_named("pydantic_ai")
