"""Both kinds of smolagents' agents, as their authors would write them, with no network."""

import pytest

from sweepbench.db.queue.progress import read_progress
from sweepbench.render.status import needs_attention
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import call, text
from tests.support.third_party import from_pip, offline

pytestmark = pytest.mark.slow

AGENT = '''
import sys
from smolagents import OpenAIModel, tool, KIND

@tool
def look_up(item: int) -> int:
    """Say how many of an item are in stock.

    Args:
        item: The item's number.
    """
    return 95

agent = KIND(tools=[look_up], model=OpenAIModel("gpt-4.1")OPTIONS)
print(agent.run(sys.stdin.read()))
'''
ANSWERS = {1: "95", 2: "40"}
RIGHT_AND_WRONG = [("passed", None), ("failed", "wrong_answer")]


@pytest.fixture
def run(sweep):
    python = from_pip("smolagents[openai]==1.26.0") / "python"

    def run_spec(kind, options="", task=None, spec=None, **fields):
        sweep.folder.mkdir(exist_ok=True)
        source = AGENT.replace("KIND", kind).replace("OPTIONS", options)
        (sweep.folder / "agent.py").write_text(source)
        agent = {"name": "theirs", "command": offline(python, "agent.py"), "own_tools": True}
        task = {"domains": [], "expected_answer": 95} | (task or {})
        return sweep.run(2, agents=[agent | fields], task=task, **spec or {})

    return run_spec


def stop_message(sweep):
    return needs_attention(read_progress(sweep.db, sweep.id))[0]


def code(*lines):
    return text("Thought: Let me see.\n<code>\n" + "\n".join(lines) + "\n</code>")


def test_a_tool_calling_agent_is_scored_on_its_answer_and_not_on_its_log(sweep, run):
    def model(request):
        if request.turn == 0:
            return call("look_up", {"item": request.item})
        return call("final_answer", {"answer": ANSWERS[request.item]})

    sweep.script(model)
    assert run("ToolCallingAgent") == [("error", "reply_unclear"), ("pending", None)]
    assert "`reply_from: model`" in stop_message(sweep)
    assert run("ToolCallingAgent", reply_from="model") == RIGHT_AND_WRONG
    assert [row.calls_made for row in sweep.rows("runs")] == [1, 1]
    assert len(sweep.requests()) == 4


def test_a_code_agents_calls_cannot_be_seen_but_its_answer_can(sweep, run):
    def model(request):
        if request.turn == 0:
            return code(f"print(look_up(item={request.item}))")
        return code(f"final_answer({ANSWERS[request.item]!r})")

    sweep.script(model)
    assert run("CodeAgent") == [("error", "calls_unseen"), ("pending", None)]
    assert "cannot be seen" in stop_message(sweep)
    assert run("CodeAgent", task={"match": "advisory"}, reply_from="model") == RIGHT_AND_WRONG


def test_a_code_agent_gets_distractors_and_may_compute_its_answer(sweep, run):
    sweep.script(lambda request: code(f"final_answer(look_up(1) * {request.item})"))
    task, spec = {"expected_tool_calls": None}, {"domain_counts": [30]}
    assert run("CodeAgent", "", task, spec, reply_from="model")[0] == ("error", "reply_unclear")
    assert "verbosity_level=0" in stop_message(sweep)
    quiet = ", verbosity_level=0"
    assert run("CodeAgent", quiet, task, spec, reply_from="stdout") == RIGHT_AND_WRONG
    for request in sweep.requests():
        prompt = request.text
        assert "def look_up(" in prompt
        assert prompt.count("Schema of its arguments") > 30
        assert not request.tool_names
