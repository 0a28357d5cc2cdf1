"""A user's own agent: whatever their `build(model, tools, system_prompt)` returns."""

import asyncio
import inspect
import json
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from pydantic_core import to_jsonable_python

from sweepbench.agents.own.contract import SECONDS_TO_UNWIND, agent_crashed, within_time_limit
from sweepbench.agents.own.convention import has_async_part, takes_inputs, takes_mapping
from sweepbench.agents.own.failures import GraphWatch, crash, model_failure
from sweepbench.agents.own.interrupts import resumable, run_through_interrupts
from sweepbench.agents.own.relay import Relay, Stop
from sweepbench.agents.own.tools import relayed_tools
from sweepbench.episode.conversation import Respond
from sweepbench.episode.episode import Episode
from sweepbench.llm.faults import Fault
from sweepbench.llm.meter import Reply
from sweepbench.llm.model import MeteredModel
from sweepbench.loading.capture.references import factory_extras
from sweepbench.protocols.chat.wire import chat_message
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import Request
from sweepbench.usercode.code import CodeError, resolve
from sweepbench.usercode.time_limit import OutOfTime, within


@contextmanager
def open_agent(episode: Episode, config: RunnableConfig) -> Iterator[Respond]:
    with closing(_FactoryAgent(episode, config)) as agent:
        yield agent.respond


class _FactoryAgent:
    """Built once for a run, so that whatever it keeps lasts through a conversation."""

    def __init__(self, episode: Episode, config: RunnableConfig) -> None:
        assert episode.agent.factory is not None
        self._episode, self._relay, self._factory = episode, Relay(episode), episode.agent.factory
        self._model = MeteredModel.over(episode.meter, self._relay, self._other_model)
        self._watch = GraphWatch(episode.sent.unseen_models)
        self._config = config | {"callbacks": [self._watch]}
        self._agent: Runnable[Any, Any] | None = None
        self._is_async = self._declares_inputs = False
        # An async agent's connections belong to the loop that it was built in.
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop_in_use = threading.Lock()
        self._is_closed = False
        # A graph with a checkpointer needs a thread, and must not remember another job's.
        self._thread_id = str(uuid4())
        self._has_responded = False

    def close(self) -> None:
        self._is_closed = True
        # An agent that was left behind still runs the loop, and closes it if it ever returns.
        if self._loop_in_use.acquire(blocking=False):
            with suppress(OutOfTime):
                within(SECONDS_TO_UNWIND, self._loop.close)

    def respond(self, messages: Sequence[Message]) -> str | None:
        try:
            # Only a worker's first job imports the user's code, so that is not on the clock.
            build = resolve(self._factory, self._episode.assignment.resources)
        except CodeError as error:
            raise crash(error, self._factory) from error
        with self._relay.exchange():
            return within_time_limit(self._episode, partial(self._build_and_call, build, messages))

    @contextmanager
    def _using_loop(self) -> Iterator[asyncio.Runner]:
        if not self._loop_in_use.acquire(blocking=False):
            raise agent_crashed("The agent was still at work on the user's last message.")
        try:
            yield self._loop
        finally:
            self._has_responded = True
            if self._is_closed:
                self._loop.close()
            self._loop_in_use.release()

    def _build_and_call(self, build: Callable[..., Any], messages: Sequence[Message]) -> str | None:
        relay = self._relay
        with self._using_loop() as loop:
            try:
                self._agent = self._agent or self._build(build, loop)
                reply = _reply_in(self._call(self._agent, messages, loop), self._factory)
            except (Exception, SystemExit, Stop, BaseExceptionGroup) as error:
                if relay.stopped:
                    return None
                calls = self._episode.sent.exchanges[-1].calls
                ending = model_failure(error, calls, relay.latest, self._watch)
                if not (relay.used and ending):
                    raise crash(error, self._factory, self._advice_on(error)) from error
                self._episode.end(ending)
                return None
        return None if relay.stopped else reply

    def _advice_on(self, error: BaseException) -> str:
        """What to change, if the agent may have been called in a way that it does not take."""
        advice = ""
        if self._agent is None or (self._relay.used and not isinstance(error, NotImplementedError)):
            return advice
        if not takes_mapping(self._agent):
            advice += ' It was given a list of messages, and not {"messages": [...]}.'
        if isinstance(error, TypeError | NotImplementedError) and not self._is_async:
            advice += f" Is part of the agent async? Write `async def` for {self._factory}."
        return advice

    def _build(self, build: Callable[..., Any], loop: asyncio.Runner) -> Runnable[Any, Any]:
        episode, prefix = self._episode, self._relay.prefix
        extras = {
            "inputs": deepcopy(episode.task.agent_inputs),
            "models": {name: self._other_model(name) for name in episode.agent.models},
        }
        declared = {name: extras[name] for name in factory_extras(build)}
        self._declares_inputs = "inputs" in declared
        tools = relayed_tools(prefix.tools, self._relay)
        built = build(self._model, tools, prefix.system_prompt, **declared)
        is_async = inspect.iscoroutine(built)
        agent = _as_runnable(loop.run(built) if is_async else built, self._factory)
        if episode.agent.on_interrupt is not None:
            agent = resumable(agent)
        self._is_async = is_async or has_async_part(agent)
        return agent

    def _other_model(self, name: str) -> MeteredModel:
        episode = self._episode
        if name not in episode.agent.models:
            what = f"The agent asked for the model {name!r}, which is not the one that it was given"
            fix = f"Add it to `other_models`, and give the agent `models: {{{name}: ITS_NAME}}`."
            # The fault is kept, so that an agent which falls back on another model is not scored.
            episode.record_fault(Fault(f"{what}. {fix}", reason="unknown_model"))
            raise Stop
        caller = _AskingFor(name, self._relay)
        return MeteredModel.over(episode.meter_for(name), caller, self._other_model)

    def _call(
        self, agent: Runnable[Any, Any], conversation: Sequence[Message], loop: asyncio.Runner
    ) -> Any:
        if self._has_responded and _remembers(agent):
            conversation = conversation[-1:]
        config = self._config | {"configurable": {"thread_id": self._thread_id}}

        def invoke(given: Any) -> Any:
            first = config.copy()
            # A trace's id belongs to the first call alone.
            config.pop("run_id", None)
            self._config.pop("run_id", None)
            output = (agent.ainvoke if self._is_async else agent.invoke)(given, first)
            # A plain function may return a coroutine too, as `lambda m: model.ainvoke(m)` does.
            return loop.run(output) if inspect.iscoroutine(output) else output

        def is_paused() -> bool:
            assert isinstance(agent, Pregel)
            if self._is_async:
                return bool(loop.run(agent.aget_state(config)).next)
            return bool(agent.get_state(config).next)

        messages = convert_to_messages(deepcopy(chat_message(message)) for message in conversation)
        inputs = deepcopy(self._episode.task.agent_inputs)
        is_read = self._declares_inputs or takes_inputs(agent, inputs)
        self._episode.sent.exchanges[-1].reads_inputs = is_read
        output = invoke(inputs | {"messages": messages} if takes_mapping(agent) else messages)
        if self._episode.agent.on_interrupt is None or not isinstance(agent, Pregel):
            return output
        return run_through_interrupts(self._episode, output, invoke, is_paused)


@dataclass(frozen=True)
class _AskingFor:
    """Sends each call to the model that the agent's `models` has under this name."""

    name: str
    relay: Relay

    def call(self, request: Request) -> Reply:
        return self.relay.call(request, model=self.name)


def _remembers(agent: Any) -> bool:
    """Whether it keeps its own history, and so must be given only the user's new message."""
    if isinstance(agent, Pregel):
        return bool(agent.checkpointer)
    return isinstance(bound := getattr(agent, "bound", None), Runnable) and _remembers(bound)


def _as_runnable(agent: Any, factory: str) -> Runnable[Any, Any]:
    if isinstance(agent, StateGraph):
        return agent.compile()
    if isinstance(agent, Runnable):
        return agent
    if callable(agent):
        return RunnableLambda(agent)
    what = f"it returned {type(agent).__name__}. Return a LangGraph graph or another runnable."
    raise CodeError(what, factory)


def _reply_in(output: Any, factory: str) -> str:
    if isinstance(output, Mapping):
        if output.get("__interrupt__"):
            raise CodeError(
                "the graph stopped to ask a person, and a sweep has none. Give the agent "
                "`on_interrupt: approve`, and have `build` return the graph itself.",
                factory,
            )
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
