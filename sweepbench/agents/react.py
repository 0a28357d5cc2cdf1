"""The ReAct agent: the model thinks and calls tools until it replies."""

import operator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, TypedDict

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from sweepbench.agents.episode import Episode
from sweepbench.agents.prompt import full_briefing
from sweepbench.llm.history import requested_calls
from sweepbench.llm.model import MeteredModel
from sweepbench.llm.request import ToolSet


class _State(TypedDict):
    messages: Annotated[list[BaseMessage], operator.add]
    done: bool


@dataclass(frozen=True)
class _Context:
    episode: Episode
    model: MeteredModel
    tools: ToolSet


def play(episode: Episode, config: RunnableConfig) -> None:
    briefing = full_briefing(episode.scene, episode.agent)
    messages = [SystemMessage(briefing.system_prompt), HumanMessage(episode.task.prompt)]
    context = _Context(episode, episode.model(), briefing.tools)
    _graph().invoke({"messages": messages, "done": False}, config, context=context)


def _think(state: _State, runtime: Runtime[_Context]) -> _State:
    message = runtime.context.model.invoke(state["messages"], toolset=runtime.context.tools)
    done = not requested_calls(message)
    if done:
        runtime.context.episode.conclude(message.text)
    return {"messages": [message], "done": done}


def _act(state: _State, runtime: Runtime[_Context]) -> _State:
    episode, calls = runtime.context.episode, requested_calls(state["messages"][-1])
    steps = episode.act(calls, offered=runtime.context.tools.names)
    results: list[BaseMessage] = [
        ToolMessage(step.result, tool_call_id=call.id)
        for call, step in zip(calls, steps, strict=True)
    ]
    return {"messages": results, "done": episode.over}


@cache
def _graph() -> Any:
    """Compiled once. All that differs between jobs is in the context."""
    graph = StateGraph(_State, context_schema=_Context)
    graph.add_node("think", _think)
    graph.add_node("act", _act)
    graph.add_edge(START, "think")
    graph.add_conditional_edges("think", lambda state: END if state["done"] else "act")
    graph.add_conditional_edges("act", lambda state: END if state["done"] else "think")
    return graph.compile(name="react")
