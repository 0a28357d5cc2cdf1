"""Stands between a user's own agent and the episode, behind the model and tools that it is given.

A tool runs only when their graph calls it, since a guardrail of theirs may block or alter a call.
The model's replies are watched too: they hold the order of its calls, which LangGraph's threads
lose, and the malformed and unknown calls, which never reach a tool.
"""

import json
import threading
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from langchain_core.tools import BaseTool
from pydantic import Field
from pydantic_core import to_jsonable_python

from sweepbench.episode.episode import Episode, RunOver
from sweepbench.llm.completion import RequestedCall, parse_arguments
from sweepbench.llm.meter import Reply
from sweepbench.llm.request import Request, ToolSet

# How long a call waits for one that the model put before it, and which the graph may never make.
PATIENCE_SECONDS = 5.0
_OWN_TOOL = "Left to the agent's own code."


class Stop(BaseException):
    """The run is over. Not an Exception, so that the agent's retries and fallbacks let it by."""


@dataclass(eq=False)
class _Turn:
    offered: Container[str]
    # The calls that are not recorded yet, in the model's order.
    waiting: list[RequestedCall]
    keeps_order: bool = True


class Relay:
    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._changed = threading.Condition()
        self._turns: list[_Turn] = []
        self._closed = False
        # Whether the agent has called the model or a tool.
        self.used = False
        # The run ended under the agent, so what it returns or raises afterwards means nothing.
        self.stopped = False

    def tools(self, toolset: ToolSet) -> list[BaseTool]:
        # Read back from the encoded form, so that the agent has a copy of its own to change.
        functions = (tool["function"] for tool in json.loads(toolset.for_chat or "[]"))
        return [
            _Tool(
                name=function["name"],
                description=function["description"],
                args_schema=function["parameters"],
                relay=self,
            )
            for function in functions
        ]

    def call(self, request: Request) -> Reply:
        """Make one model call. `MeteredModel` calls this."""
        episode = self._episode
        with self._changed:
            self.used = True
            self._record_strays()
            if self._closed:
                raise self._stop()
        try:
            reply = episode.call(request)
        except Exception as error:
            if not isinstance(error, RunOver):
                episode.fault = episode.fault or error
            raise self._stop() from None
        offered, calls = request.tools.names, reply.completion.calls
        with self._changed:
            if episode.over or self._closed:
                raise self._stop()
            if episode.task.single_turn and not calls and offered & episode.domain_set.tools.keys():
                episode.conclude(reply.completion.text)
                self._closed = True
                raise self._stop()
            self._turns.append(turn := _Turn(offered, list(calls)))
            self._advance(turn)
        return reply

    def run_tool(self, name: str, arguments: Any, call_id: str | None) -> str:
        raw = json.dumps(to_jsonable_python(arguments, fallback=str))
        made = RequestedCall(call_id or "", name, raw, parse_arguments(raw))
        with self._changed:
            self.used = True
            turn = self._await_its_place(made)
            if self._closed or self._episode.cut_short or (self._episode.over and not turn):
                raise self._stop()
            [step] = self._episode.act([made], offered=self._episode.domain_set.tools)
            if turn:
                self._advance(turn)
            return step.result

    def close(self) -> None:
        with self._changed:
            self._closed = True
            if self._episode.task.single_turn and not self._episode.cut_short:
                # Such a task scores what the model asks for, so an agent need run no tool at all.
                for turn in self._turns:
                    if not self._episode.over:
                        self._record(turn, list(turn.waiting))
            self._record_strays()

    def _await_its_place(self, made: RequestedCall) -> _Turn | None:
        """Take the model's call that this one answers off its turn. None if no model asked."""
        if not (found := self._find(made)):
            return None
        turn, asked = found

        def is_next() -> bool:
            return not turn.keeps_order or asked not in turn.waiting[1:]

        if not self._changed.wait_for(is_next, PATIENCE_SECONDS):
            turn.keeps_order = False
        if asked in turn.waiting:
            turn.waiting.remove(asked)
        self._changed.notify_all()
        return turn

    def _find(self, made: RequestedCall) -> tuple[_Turn, RequestedCall] | None:
        named = [
            (turn, asked)
            for turn in reversed(self._turns)
            for asked in turn.waiting
            if asked.name == made.name and asked.arguments is not None
        ]
        return min(
            named,
            key=lambda pair: (pair[1].id != made.id, pair[1].arguments != made.arguments),
            default=None,
        )

    def _advance(self, turn: _Turn) -> None:
        while turn.waiting and self._is_stray(turn.waiting[0]):
            self._record(turn, turn.waiting[:1])

    def _record_strays(self) -> None:
        """What is left after this are sound calls that the graph chose not to make, so far."""
        for turn in self._turns:
            strays = [c for c in turn.waiting if self._is_stray(c) or c.name not in turn.offered]
            self._record(turn, strays)

    def _is_stray(self, call: RequestedCall) -> bool:
        return call.arguments is None or call.name not in self._episode.domain_set.tools

    def _record(self, turn: _Turn, calls: list[RequestedCall]) -> None:
        for call in calls:
            turn.waiting.remove(call)
            if call.name in turn.offered and call.name not in self._episode.domain_set.tools:
                self._episode.hand_off(call, _OWN_TOOL)
            else:
                self._episode.act([call], turn.offered)
        self._changed.notify_all()

    def _stop(self) -> Stop:
        self.stopped = True
        return Stop()


class _Tool(BaseTool):
    relay: Any = Field(exclude=True, repr=False)

    def _to_args_and_kwargs(
        self, tool_input: str | dict[str, Any], tool_call_id: str | None
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        # As keywords, an argument named `config` or `self` would clash with LangChain's own.
        return (tool_input, tool_call_id), {}

    def _run(self, arguments: Any, call_id: str | None) -> str:
        relay: Relay = self.relay
        return relay.run_tool(self.name, arguments, call_id)
