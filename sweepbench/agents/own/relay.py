"""Stands between a user's own agent and the episode, behind the model and tools that it is given.

A tool runs only when their code calls it, since a guardrail of theirs may block or alter a call.
The model's replies are watched too: they hold the order of its calls, which the agent's threads
lose, and the malformed and unknown calls, which never reach a tool.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python

from sweepbench.agents.traffic.our_tools import is_ours, without_prefixes
from sweepbench.agents.traffic.own_tools import LEFT_TO_THE_AGENT, OwnTools
from sweepbench.episode.episode import Episode, RunOver
from sweepbench.episode.prefix import full_prefix, prefix_without_tools
from sweepbench.llm.faults import Fault
from sweepbench.llm.meter import Reply
from sweepbench.protocols.completion import Completion, RequestedCall, parse_arguments
from sweepbench.protocols.request import Request, ToolSet
from sweepbench.records.runs import ToolCall
from sweepbench.system import waiting

# How long a call waits for one that the model put before it, and which the agent may never make.
PATIENCE_SECONDS = 5.0
# Well under the five seconds for which the Agents SDK waits for an MCP tool.
_PATIENCE_SECONDS_OVER_MCP = 2.0
_HAS_NO_MODEL = (
    "The agent has `own_model: true`, so it has no swept model, and yet it called that. Give a "
    "program its real key, as in `env: [OPENAI_API_KEY]`, or name the model in the agent's "
    "`models`, or remove `own_model`."
)


class Stop(BaseException):
    """The run is over. This is no Exception, so that the agent's retry code does not catch it."""


@dataclass(eq=False)
class _Turn:
    """The tool calls of one reply of the model."""

    offered: ToolSet
    # The calls that are not recorded yet, in the model's order.
    waiting: list[RequestedCall]
    # False once a call has given up waiting for an earlier one.
    keeps_order: bool = True


class Relay:
    def __init__(self, episode: Episode, *, over_mcp: bool = False) -> None:
        self._episode = episode
        self._over_mcp = over_mcp
        self._patience_seconds = _PATIENCE_SECONDS_OVER_MCP if over_mcp else PATIENCE_SECONDS
        self._own_tools = OwnTools(episode) if episode.agent.own_tools else None
        prefix_of = prefix_without_tools if self._own_tools else full_prefix
        # The system prompt and the tools that the agent is given.
        self.prefix = prefix_of(episode.domain_set, episode.agent)
        if self._own_tools:
            episode.has_reply_tool = False
        # False while it is known that the agent has not so much as looked at those tools.
        self.tools_taken = not over_mcp
        self._names_run: set[str] = set()
        self._changed = threading.Condition()
        self._turns: list[_Turn] = []
        self._closed = False
        # The replies since the agent last began a request, which may explain its exception.
        self.latest: list[Completion] = []
        # Whether the agent has called the model or a tool.
        self.used = False
        # True once the agent has been told to stop. What it then returns or raises is ignored.
        self.stopped = False

    def call(self, request: Request, model: str | None = None) -> Reply:
        """Make one model call. `model` is the name that the agent asked for."""
        episode = self._episode
        with self._changed:
            self.used, self.latest = True, []
            self._record_unrunnable_calls()
            if self._closed:
                raise self._stop()
        try:
            if episode.agent.own_model and model not in episode.agent.models:
                raise Fault(_HAS_NO_MODEL, reason="unknown_model")
            reply = (self._own_tools or episode).call(request, model)
        except Exception as error:
            if not isinstance(error, RunOver):
                episode.record_fault(error)
            raise self._stop() from None
        offered, calls = request.tools, reply.completion.calls
        if self._over_mcp and self.tools_taken:
            offered, calls = without_prefixes(offered, calls, self.prefix.tools)
        scored = offered if self._own_tools else offered.names & episode.domain_set.tools.keys()
        with self._changed:
            self.latest.append(reply.completion)
            if episode.over or self._closed:
                raise self._stop()
            if episode.task.single_turn and scored and not calls:
                episode.conclude(reply.completion.text)
                self._closed = True
                raise self._stop()
            if not self._own_tools:
                self._turns.append(turn := _Turn(offered, list(calls)))
                self._advance(turn)
        return reply

    def act(self, name: str, arguments: Any, call_id: str | None = None) -> ToolCall:
        """Run one of our tools for the agent, once the calls that the model put first have run."""
        raw = json.dumps(to_jsonable_python(arguments, fallback=str))
        made = RequestedCall(call_id or "", name, raw, parse_arguments(raw))
        with self._changed:
            self.used = True
            self._names_run.add(name)
            episode = self._episode
            try:
                turn = self._wait_for_earlier_calls(made)
                if self._closed or episode.cut_short or (episode.over and not turn):
                    raise self._stop()
                [step] = episode.act([made], offered=episode.domain_set.tools)
            except Exception as error:
                episode.record_fault(error)
                # The calls that wait behind this one must stop too.
                self._changed.notify_all()
                raise self._stop() from None
            if turn:
                self._advance(turn)
            return step

    @contextmanager
    def exchange(self) -> Iterator[None]:
        """Lets the agent work on one message of the user. Afterwards, its calls are refused."""
        with self._changed:
            self._turns, self.latest = [], []
            self._closed = self.used = self.stopped = False
        try:
            yield
        finally:
            self.close()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            if self._episode.task.single_turn and not self._episode.cut_short:
                # Such a task scores what the model asks for, so an agent need run no tool at all.
                for turn in self._turns:
                    if not self._episode.over:
                        self._record(turn, list(turn.waiting))
            self._record_unrunnable_calls()
            if not self._episode.cut_short and (name := self._shadowed_tool_called()):
                self._episode.record_fault(
                    Fault(
                        f"The model called {name}, which is a tool of the agent's own and not the "
                        "domain's. Set `own_tools: true` on the agent to have such calls scored, "
                        "or let it use the tools that it is given.",
                        reason="undeclared_tools",
                    )
                )

    def _shadowed_tool_called(self) -> str | None:
        """The name of a tool of ours, if the agent ran one of its own by that name instead.

        Scoring such a run would blame the model for a call that it did make.
        """
        for turn in self._turns:
            for call in turn.waiting:
                ours = self.tools_taken and is_ours(call.name, turn.offered, self.prefix.tools)
                if not ours and call.name not in self._names_run:
                    return call.name
        return None

    def _wait_for_earlier_calls(self, made: RequestedCall) -> _Turn | None:
        """Wait until this call is next in the model's order. Returns its turn, if it has one."""
        if not (found := self._find(made)):
            return None
        turn, asked = found

        def is_next() -> bool:
            return not turn.keeps_order or asked not in turn.waiting[1:]

        # The wait is ours, so it is no part of the agent's latency.
        with self._episode.clock.timing():
            ready = partial(self._changed.wait_for, is_next)
            if not waiting.wait_for(ready, self._patience_seconds):
                turn.keeps_order = False
        if asked in turn.waiting:
            turn.waiting.remove(asked)
        self._changed.notify_all()
        return turn

    def _find(self, made: RequestedCall) -> tuple[_Turn, RequestedCall] | None:
        """The model's call that the agent is now making: by id, else arguments, else name."""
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
        """Record the turn's first calls while they are unrunnable, so that none waits for them."""
        while turn.waiting and self._is_unrunnable(turn.waiting[0]):
            self._record(turn, turn.waiting[:1])

    def _record_unrunnable_calls(self) -> None:
        """The calls that remain afterwards are valid ones that the agent has not made."""
        for turn in self._turns:
            offered = turn.offered.names
            unrunnable = [
                c for c in turn.waiting if self._is_unrunnable(c) or c.name not in offered
            ]
            self._record(turn, unrunnable)

    def _is_unrunnable(self, call: RequestedCall) -> bool:
        """Whether it cannot reach our tools: it is unreadable, unknown, or for the agent's own."""
        return call.arguments is None or call.name not in self._episode.domain_set.tools

    def _record(self, turn: _Turn, calls: list[RequestedCall]) -> None:
        for call in calls:
            turn.waiting.remove(call)
            if call.name in turn.offered.names and call.name not in self._episode.domain_set.tools:
                self._episode.hand_off(call, LEFT_TO_THE_AGENT)
            else:
                self._episode.act([call], turn.offered.names)
        self._changed.notify_all()

    def _stop(self) -> Stop:
        self.stopped = True
        return Stop()
