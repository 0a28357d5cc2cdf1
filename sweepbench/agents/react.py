"""The ReAct loop: the model thinks and calls tools until it replies.

Every built-in agent that calls a model is this graph. They differ in their `Actor`.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, TypedDict

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from sweepbench.agents.episode import Episode
from sweepbench.agents.prompt import Briefing, briefing_for
from sweepbench.llm.completion import RequestedCall
from sweepbench.llm.history import requested_calls


def play(episode: Episode, config: RunnableConfig) -> None:
    """Also `tool_search`, whose briefing holds only the domains that it retrieved."""
    Actor(episode, briefing_for(episode.scene, episode.agent, episode.task.prompt)).play(config)


@dataclass(eq=False)
class Actor:
    """The model in one conversation."""

    episode: Episode
    briefing: Briefing
    # What the latest turn asked for, and what it said.
    calls: Sequence[RequestedCall] = ()
    said: str = ""

    def __post_init__(self) -> None:
        self.model = self.episode.model()

    def play(self, config: RunnableConfig) -> None:
        if (answer := self.converse(self.episode.task.prompt, config)) is not None:
            self.episode.conclude(answer)

    def converse(self, request: str, config: RunnableConfig | None = None) -> str | None:
        """The model's last words, or None if its calls ended the run."""
        opening = {"messages": [HumanMessage(request)], "done": False}
        _graph(self.episode.agent.kind).invoke(opening, config, context=self)
        return None if self.calls else self.said

    def think(self, history: list[BaseMessage]) -> BaseMessage:
        system = SystemMessage(self.briefing.system_prompt)
        message = self.model.invoke([system, *history], toolset=self.briefing.tools)
        self.calls, self.said = requested_calls(message), message.text
        return message

    def act(self) -> list[BaseMessage]:
        return [ToolMessage(self.carry_out(call), tool_call_id=call.id) for call in self.calls]

    def carry_out(self, call: RequestedCall) -> str:
        [step] = self.episode.act([call], offered=self.briefing.tools.names)
        return step.result


class _State(TypedDict):
    # Without the system prompt, which a hand-off may change.
    messages: Annotated[list[BaseMessage], operator.add]
    done: bool


def _think(state: _State, runtime: Runtime[Actor]) -> _State:
    actor = runtime.context
    return {"messages": [actor.think(state["messages"])], "done": not actor.calls}


def _act(state: _State, runtime: Runtime[Actor]) -> _State:
    actor = runtime.context
    return {"messages": actor.act(), "done": actor.episode.over}


@cache
def _graph(name: str) -> Any:
    """Compiled once under each name that traces show. All that differs is in the context."""
    graph = StateGraph(_State, context_schema=Actor)
    graph.add_node("think", _think)
    graph.add_node("act", _act)
    graph.add_edge(START, "think")
    graph.add_conditional_edges("think", lambda state: END if state["done"] else "act")
    graph.add_conditional_edges("act", lambda state: END if state["done"] else "think")
    return graph.compile(name=name)
