"""Answers for the person whom a graph stops to ask, as the agent's `on_interrupt` says."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

from langchain_core.runnables import Runnable
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.pregel import Pregel
from langgraph.types import Command

from sweepbench.episode.episode import Episode
from sweepbench.spec.agent import FixedAnswer
from sweepbench.usercode.code import CodeError

# A graph that asks this often without calling the model or a tool is refusing the answer.
_MOST_IN_A_ROW = 25


def resumable(agent: Runnable[Any, Any]) -> Runnable[Any, Any]:
    """A graph needs a checkpointer to go on. One that a server deploys is compiled without."""
    if isinstance(agent, Pregel) and not agent.checkpointer:
        return agent.copy({"checkpointer": InMemorySaver()})
    return agent


def run_through_interrupts(
    episode: Episode, output: Any, invoke: Callable[[Any], Any], is_paused: Callable[[], bool]
) -> Any:
    """Resume the graph until it ends, and return its last output."""
    policy, in_a_row = episode.agent.on_interrupt, 0
    while True:
        steps_before = len(episode.steps)
        if asked := isinstance(output, Mapping) and output.get("__interrupt__"):
            output = invoke(Command(resume={one.id: _answer(policy, one.value) for one in asked}))
        elif policy != "reject" and is_paused():
            # `interrupt_before` and `interrupt_after` ask nothing, and wait to be let through.
            output = invoke(None)
        else:
            return output
        in_a_row = in_a_row + 1 if len(episode.steps) == steps_before else 0
        if in_a_row == _MOST_IN_A_ROW:
            what = "the graph asks again and again, so it does not accept the answer."
            raise CodeError(f"{what} Write `on_interrupt: {{answer: ...}}`.", episode.agent.factory)


def _answer(policy: str | FixedAnswer | None, question: Any) -> Any:
    if isinstance(policy, FixedAnswer):
        return deepcopy(policy.answer)
    match question:
        # LangChain's HumanInTheLoopMiddleware.
        case {"action_requests": [*actions]}:
            return {"decisions": [{"type": policy} for _ in actions]}
        # LangGraph's HumanInterrupt.
        case [{"action_request": _}, *_]:
            word = "accept" if policy == "approve" else "ignore"
            return [{"type": word, "args": None} for _ in question]
    return policy == "approve"
