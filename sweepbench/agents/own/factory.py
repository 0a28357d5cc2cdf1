"""A user's own agent: whatever their `build(model, tools, system_prompt)` returns."""

import asyncio
import inspect
import json
import re
import traceback
from collections.abc import Mapping
from contextlib import closing
from typing import Any
from uuid import uuid4

from langchain_core.exceptions import OutputParserException
from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.errors import GraphRecursionError
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from pydantic_core import to_jsonable_python

from sweepbench.agents.own.relay import Relay, Stop
from sweepbench.agents.prompt import full_prefix
from sweepbench.episode.episode import Episode
from sweepbench.llm.faults import Fault
from sweepbench.llm.model import MeteredModel
from sweepbench.loading.usercode.code import CodeError, blame, resolve
from sweepbench.runs import Ending

_ASKS_FOR_ASYNC = re.compile(
    r"\b(No synchronous|sync invocation|synchronously)\b|^Synchronous impl"
)
# Where LangChain reads a model's structured output. What fails in there, the model wrote.
_PARSING = re.compile(r"\.output_parsers\.|\._oai_structured_outputs_parser$")
_LONGEST_MESSAGE = 2000


def play(episode: Episode, config: RunnableConfig) -> None:
    factory = episode.agent.factory
    assert factory is not None
    # A graph with a checkpointer needs a thread, and must not remember another job's.
    config = config | {"configurable": {"thread_id": str(uuid4())}}
    with closing(Relay(episode)) as relay, closing(asyncio.Runner()) as loop:
        try:
            agent, is_async = _build(episode, factory, relay, loop)
            output = _invoke(agent, is_async, episode.task.prompt, config, relay, loop)
            reply = _reply_in(output, factory)
        except (Exception, SystemExit, Stop, BaseExceptionGroup) as error:
            if relay.stopped:
                return
            if not (relay.used and (ending := _models_own(error))):
                raise _crash(error, factory) from error
            episode.end(ending)
        else:
            if not relay.stopped:
                episode.conclude(reply)


def _build(episode: Episode, factory: str, relay: Relay, loop: asyncio.Runner) -> tuple[Any, bool]:
    """The agent, and whether it must run asynchronously."""
    prefix = full_prefix(episode.domain_set, episode.agent)
    build = resolve(factory, episode.assignment.resources)
    model = MeteredModel.over(episode.meter, relay)
    built = build(model, relay.tools(prefix.tools), prefix.system_prompt)
    is_async = inspect.iscoroutine(built)
    agent = _as_runnable(loop.run(built) if is_async else built, factory)
    return agent, is_async or _has_async_part(agent)


def _as_runnable(agent: Any, factory: str) -> Any:
    if isinstance(agent, StateGraph):
        return agent.compile()
    if isinstance(agent, Runnable):
        return agent
    if callable(agent):
        return RunnableLambda(agent)
    what = f"it returned {type(agent).__name__}. Return a LangGraph graph or another runnable."
    raise CodeError(what, factory)


def _invoke(
    agent: Any,
    is_async: bool,
    prompt: str,
    config: RunnableConfig,
    relay: Relay,
    loop: asyncio.Runner,
) -> Any:
    """A runnable does not say how to call it. A wrong way is harmless until it uses the relay."""

    def given(value: Any) -> Any:
        if not is_async:
            try:
                output = agent.invoke(value, config)
                return loop.run(output) if inspect.iscoroutine(output) else output
            except (TypeError, NotImplementedError) as error:
                if relay.used or not _ASKS_FOR_ASYNC.search(str(error)):
                    raise
        return loop.run(agent.ainvoke(value, config))

    if isinstance(agent, Pregel):
        return given({"messages": [HumanMessage(prompt)]})
    # The list first: code that wants one would take a mapping's keys for messages, and go on.
    try:
        return given([HumanMessage(prompt)])
    except Exception as as_list:
        if relay.used:
            raise
        try:
            return given({"messages": [HumanMessage(prompt)]})
        except Exception as as_mapping:
            if relay.used:
                raise
            raise _EitherWay(as_list, as_mapping) from None


class _EitherWay(Exception):
    """The agent failed on a list of messages, and on a mapping. `args` has both errors."""


def _has_async_part(part: Any) -> bool:
    if isinstance(part, Pregel):
        return any(_has_async_part(node.bound) for node in part.nodes.values())
    if getattr(part, "afunc", None) or getattr(part, "coroutine", None):
        return getattr(part, "func", None) is None
    inner = [*getattr(part, "steps", ()), *getattr(part, "tools_by_name", {}).values()]
    if isinstance(bound := getattr(part, "bound", None), Runnable):
        inner.append(bound)
    return any(map(_has_async_part, inner))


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


def _models_own(error: BaseException) -> Ending | None:
    """An `error` is left out of pass rates, which would flatter a model that caused it."""
    from langchain.agents.structured_output import StructuredOutputError

    if isinstance(error, GraphRecursionError):
        return "turn_limit"
    places = (
        f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}"
        for frame, _ in traceback.walk_tb(error.__traceback__)
    )
    unreadable = isinstance(error, OutputParserException | StructuredOutputError) or (
        isinstance(error, ValueError) and any(map(_PARSING.search, places))
    )
    return "malformed_call" if unreadable else None


def _crash(error: BaseException, factory: str) -> Fault:
    def told(error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        return str(error if isinstance(error, CodeError) else blame(error, factory))

    message = told(error)
    if isinstance(error, NotImplementedError) and _ASKS_FOR_ASYNC.search(str(error)):
        message = f"{factory}: part of the agent is async. Write `async def` for this function."
    if isinstance(error, _EitherWay):
        as_list, as_mapping = map(told, error.args)
        both = f'Given a list of messages, {as_list} Given {{"messages": [...]}}, {as_mapping}'
        message = as_list if as_list == as_mapping else both
    return Fault(message[:_LONGEST_MESSAGE], reason="agent_crashed")
