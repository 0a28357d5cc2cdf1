"""A user's own agent: whatever their `build(model, tools, system_prompt)` returns."""

import asyncio
import inspect
import json
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import Any
from uuid import uuid4

from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from pydantic_core import to_jsonable_python

from sweepbench.agents.own.failures import ParserWatch, crash, model_failure
from sweepbench.agents.own.fallbacks import Convention, call_with_fallbacks, has_async_part
from sweepbench.agents.own.relay import Relay, Stop
from sweepbench.agents.own.tools import relayed_tools
from sweepbench.agents.prompt import full_prefix
from sweepbench.episode.episode import Episode
from sweepbench.llm.model import MeteredModel
from sweepbench.loading.usercode.code import CodeError, resolve


def play(episode: Episode, config: RunnableConfig) -> None:
    factory = episode.agent.factory
    assert factory is not None
    parsers = ParserWatch()
    # A graph with a checkpointer needs a thread, and must not remember another job's.
    config = config | {"configurable": {"thread_id": str(uuid4())}, "callbacks": [parsers]}
    with closing(Relay(episode)) as relay, closing(asyncio.Runner()) as loop:
        try:
            agent, convention = _build(episode, factory, relay, loop)
            call = partial(_call, agent, episode.task.prompt, config, loop)
            output = call_with_fallbacks(call, convention, has_acted=lambda: relay.used)
            reply = _reply_in(output, factory)
        except (Exception, SystemExit, Stop, BaseExceptionGroup) as error:
            if relay.stopped:
                return
            if not (relay.used and (ending := model_failure(error, relay.exchanges, parsers))):
                raise crash(error, factory) from error
            episode.end(ending)
        else:
            if not relay.stopped:
                episode.conclude(reply)


def _build(
    episode: Episode, factory: str, relay: Relay, loop: asyncio.Runner
) -> tuple[Runnable[Any, Any], Convention]:
    """The agent, and the way to call it that docs/agents.md publishes."""
    prefix = full_prefix(episode.domain_set, episode.agent)
    build = resolve(factory, episode.assignment.resources)
    model = MeteredModel.over(episode.meter, relay)
    built = build(model, relayed_tools(prefix.tools, relay), prefix.system_prompt)
    is_async = inspect.iscoroutine(built)
    agent = _as_runnable(loop.run(built) if is_async else built, factory)
    return agent, Convention(
        takes_mapping=isinstance(agent, Pregel), is_async=is_async or has_async_part(agent)
    )


def _as_runnable(agent: Any, factory: str) -> Runnable[Any, Any]:
    if isinstance(agent, StateGraph):
        return agent.compile()
    if isinstance(agent, Runnable):
        return agent
    if callable(agent):
        return RunnableLambda(agent)
    what = f"it returned {type(agent).__name__}. Return a LangGraph graph or another runnable."
    raise CodeError(what, factory)


def _call(
    agent: Runnable[Any, Any],
    prompt: str,
    config: RunnableConfig,
    loop: asyncio.Runner,
    convention: Convention,
) -> Any:
    messages = [HumanMessage(prompt)]
    given = {"messages": messages} if convention.takes_mapping else messages
    if convention.is_async:
        output = loop.run(agent.ainvoke(given, config))
    else:
        output = agent.invoke(given, config)
    # A plain function may return a coroutine, as `lambda messages: model.ainvoke(messages)` does.
    return loop.run(output) if inspect.iscoroutine(output) else output


def _reply_in(output: Any, factory: str) -> str:
    if isinstance(output, Mapping):
        if output.get("__interrupt__"):
            what = "the graph stopped to ask a person, and a sweep has none. Remove the interrupt."
            raise CodeError(what, factory)
        if output.get("structured_response") is not None:
            return _as_json(output["structured_response"])
        if "messages" in output:
            output = output["messages"]
            listed = output if isinstance(output, list) else [output]
            output = convert_to_messages(listed[-1:]) or None
    if isinstance(output, list) and output and isinstance(output[-1], BaseMessage):
        output = output[-1]
    if isinstance(output, BaseMessage):
        return "" if output.type in ("human", "system") else str(output.text)
    return "" if output is None else str(output) if isinstance(output, str) else _as_json(output)


def _as_json(value: Any) -> str:
    return json.dumps(to_jsonable_python(value, fallback=str), ensure_ascii=False)
