"""What a factory's graph is told when it stops to ask a person."""

import pytest

from sweepbench.llm.faults import Fault
from tests.agents.factory.shapes import BUY, LOOK
from tests.support.episodes import (
    play_scripted,
    trail,
)
from tests.support.replies import call, calls, text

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


@pytest.mark.sample(2)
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
