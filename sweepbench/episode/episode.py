"""One agent at one task. Every model call and tool call passes through here and is recorded.

The rules that end a run live here too, so that they are the same for every kind of agent.
"""

import threading
import time
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from sweepbench.credentials.keys import redact
from sweepbench.environments.environment_set import EnvironmentSet
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.clock import AgentClock
from sweepbench.episode.draft import Draft
from sweepbench.episode.limits import LimitCounter, TurnCounter
from sweepbench.episode.sent import AnsweredCall, SentRequests
from sweepbench.episode.steps import Call, step_of_call
from sweepbench.episode.treatments.registry import Treatments
from sweepbench.episode.treatments.tool_faults import step_with
from sweepbench.llm.faults import ModelFailure, TooLarge
from sweepbench.llm.meter import Meter, Reply
from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.embeddings import vectors_in
from sweepbench.protocols.request import Request
from sweepbench.records.runs import (
    AgentMessage,
    Answer,
    CallKind,
    CallStatus,
    EndedBy,
    Ending,
    ModelStep,
    Run,
    Step,
    ToolCall,
    agent_steps,
)
from sweepbench.spec.grid.faults import ToolFault
from sweepbench.spec.model import ModelSpec
from sweepbench.system import waiting

_UNREADABLE = "Error: the call could not be read. Its arguments must be one JSON object."


class RunOver(Exception):
    """Unwinds the agent's graph. Why the run ended is already in the episode."""


class Episode:
    """Safe to use from several threads: model calls may overlap, and tool calls never do."""

    def __init__(
        self,
        assignment: Assignment,
        environments: EnvironmentSet,
        meter: Meter | None = None,
        other_meters: Mapping[str, Meter] | None = None,
        user_meter: Meter | None = None,
    ) -> None:
        self.assignment, self.domain_set = assignment, assignment.domain_set
        self.task, self.agent = assignment.task, assignment.agent
        self.environments = environments
        self.steps: list[Step] = []
        self.trace_id: str | None = None
        # False for an agent that was never given our reply tool, and so replies in text.
        self.has_reply_tool = True
        # These three are for a user's own agent, whose work between calls we cannot see.
        self.sent = SentRequests()
        self.clock = AgentClock()
        self.log = ""
        # These three are for a conversation.
        self.user_meter = user_meter
        self.limits = LimitCounter(self.task.conversation_limits)
        self.ended_by: EndedBy | None = None
        # The place among the steps, and the clock's reading, at which the present exchange began.
        self._exchange_start, self._exchange_start_ms = 0, 0.0
        self._is_users_turn = False
        self._fault: Exception | None = None
        self.treatments = Treatments(assignment)
        self._meter = meter
        self._other_meters = other_meters or {}
        self._lock = threading.RLock()
        self._turns = TurnCounter()
        self._swept_model_has_answered = False
        self._calls_asked = 0
        self._has_acted = False
        self._ending: Ending | None = None
        self._draft = Draft(final_text=self.task.agent_greeting)

    @property
    def meter(self) -> Meter:
        assert self._meter is not None, "This episode's agent calls no model."
        return self._meter

    @property
    def spec(self) -> ModelSpec:
        return self.meter.spec

    @property
    def over(self) -> bool:
        """Whether the agent may take no further turn."""
        # A turn that only hands off does not use up a single-turn task's one turn.
        one_turn_taken = self.task.single_turn and self._has_acted
        has_replied = self._draft.reply_call is not None
        return bool(self._ending or has_replied or one_turn_taken or self._is_users_turn)

    @property
    def cut_short(self) -> bool:
        """Whether a fault or a failure of the model ended the run before the agent finished."""
        return bool(self.fault or self._ending)

    @property
    def fault(self) -> Exception | None:
        return self._fault

    def record_fault(self, error: Exception) -> Exception:
        """End the run without a score, even if the agent catches the error. Returns the first."""
        self._fault = self._fault or error
        return self._fault

    @property
    def ending(self) -> Ending | None:
        return self._ending

    @property
    def has_model_reply(self) -> bool:
        """Whether the model has answered since the user last spoke."""
        steps = self.steps[self._exchange_start :]
        return any(isinstance(step, ModelStep) and not step.embedded for step in steps)

    @property
    def sent_reply(self) -> str | None:
        """What the reply tool has sent since the user last spoke."""
        return self._answer().reply if self._draft.reply_call else None

    @property
    def seconds_left(self) -> float:
        """Of the time that a user's own agent has for each reply."""
        return self.agent.timeout_seconds - (self.clock.elapsed_ms - self._exchange_start_ms) / 1e3

    def meter_for(self, model: str | None) -> Meter:
        """The swept model's meter, unless the agent's `models` names the one that it asks for."""
        other = self.agent.models.get(model or "")
        return self._other_meters[other] if other else self.meter

    def call(self, request: Request, model: str | None = None) -> Reply:
        """Make one call to the model that the agent asks for. Raises `RunOver` if the run ended."""
        meter, label = self.meter_for(model), self.agent.models.get(model or "")
        request, treatments = self.treatments.apply(request, is_swept=label is None)
        call = Call(request, meter.spec, label, treatments)
        with self.clock.timing() as timed, self._turns.counting(request) as turn:
            self._begin_turn(turn)
            try:
                reply = self._ask(meter, request)
            except Exception as error:
                with self._lock:
                    if not self._end_if_model_failed(error, call):
                        self.record_fault(error)
                        raise
                raise RunOver from None
            timed.latency_ms = reply.entry.latency_ms
            with self._lock:
                self._record(reply, call)
        if self._ending:
            self.clock.stop()
            raise RunOver
        return reply

    def embed(self, request: Request, model: str) -> Reply:
        """Make a call for embeddings, to a model that the agent's `models` names. It is no turn."""
        if self.fault or self.over:
            raise RunOver
        meter = self.meter_for(model)
        with self.clock.timing() as timed:
            reply = self._ask(meter, request)
            timed.latency_ms = reply.entry.latency_ms
        call = Call(request, meter.spec, self.agent.models[model], [])
        with self._lock:
            self.sent.skip()
            self.steps.append(call.answered(reply, embedded=len(vectors_in(reply.body))))
        return reply

    def act(self, calls: Iterable[RequestedCall], offered: Container[str]) -> list[ToolCall]:
        """Run a turn's calls in order. All of them count, even those after the reply."""
        with self._lock, self.clock.timing() as timed:
            batch = list(calls)
            # Code that calls one tool after another sees each result, as a model's batch does not.
            alone = len(batch) == 1 and self._calls_asked < 2
            steps = [self._act(call, offered, alone) for call in batch]
            timed.latency_ms = sum(step.latency_ms for step in steps)
            return steps

    def hand_off(self, call: RequestedCall, result: str, status: CallStatus = "ok") -> ToolCall:
        """Record a call that stays inside the agent, and so is not scored."""
        if call.arguments is None:
            status, result = "malformed", _UNREADABLE
        return self._note(call, status, result, "handoff")

    def note_own_call(self, call: RequestedCall, result: str) -> int:
        """Record a call that the agent runs itself. Returns its place, for `note_own_result`."""
        with self._lock:
            self._has_acted = True
            is_reply = self.environments.kind_of(call.name) == "reply"
            step = step_of_call(call, "ok", redact(result), "reply" if is_reply else "task")
            self.steps.append(step := replace(step, own=True, status_unknown=not is_reply))
            self._draft.note(step)
            return len(self.steps) - 1

    def note_own_result(
        self, place: int, result: str, failed: bool | None, fault: ToolFault | None
    ) -> None:
        """`failed` is None where the agent's protocol cannot say."""
        status: CallStatus = "failed" if failed else "ok"
        with self._lock:
            step = self.steps[place]
            assert isinstance(step, ToolCall)
            step = replace(
                step, result=redact(result), status=status, status_unknown=failed is None
            )
            self.steps[place] = step_with(fault, step) if fault else step

    def conclude(self, text: str) -> None:
        """Record the agent's final text. It is the reply, unless the task has a reply tool."""
        self._draft.final_text = text

    def begin_exchange(self) -> None:
        """The user has spoken. The agent owes a new reply, and has its turns and time afresh."""
        with self._lock:
            self._exchange_start, self._exchange_start_ms = len(self.steps), self.clock.elapsed_ms
            self._turns, self._calls_asked = TurnCounter(), 0
            self._draft = Draft(refusal=self._draft.refusal)
            self._is_users_turn = False

    def end_exchange(self) -> AgentMessage | None:
        """Record the reply that the user receives. None if the agent failed to give one."""
        with self._lock:
            self._is_users_turn = True
            answer = self._answer()
            if self._ending or not (answer.reply and answer.reply.strip()):
                return None
            steps = agent_steps(self.steps[self._exchange_start :])
            by_clock = self.clock.elapsed_ms - self._exchange_start_ms
            latency_ms = by_clock if self.agent.is_own else sum(step.latency_ms for step in steps)
            reply = AgentMessage(text=answer.reply, fields=answer.fields, latency_ms=latency_ms)
            self.steps.append(reply)
            return reply

    def end_if_at_limit(self) -> bool:
        """Whether the task's `conversation_limits` are reached, which fails the run."""
        if ending := self.limits.reached(self.steps):
            self.end(ending)
        return ending is not None

    def end(self, ending: Ending, said: str = "") -> None:
        """End the run early because of a failure of the model. The first reason given is kept."""
        with self._lock:
            if self._ending is None:
                self._ending = ending
                self._draft.refusal = said if ending == "refusal" else None

    def end_if_out_of_time(self) -> bool:
        """Whether a user's own agent has used up its time, which fails an unfinished run."""
        # No lock is taken unless the time is up, since a tool may be holding it.
        if self.seconds_left > 0:
            return False
        if not self.over:
            self.end("time_limit")
        return True

    def run(self) -> Run:
        """The record of the run so far. Take it while the environments are open."""
        states = self.environments.end_states()
        said = (step.text for step in self.steps if step.type == "user")
        run = Run(
            task_id=self.task.task_id,
            prompt=self.task.prompt or next(said, ""),
            metadata=self.task.metadata,
            steps=tuple(self.steps),
            answer=self._answer(self.environments.workspace_diff(states)),
            ending=self._ending,
            states=states,
            folders=self.environments.folders(),
            workspaces=self.environments.workspaces() if self.task.check_command else {},
            start_workspaces=self.environments.start_workspaces,
            trace_id=self.trace_id,
            ended_by=self.ended_by,
            requests_hash=self.treatments.requests_hash,
        )
        if not self.agent.is_own:
            return run
        called_swept_model = any(step.model is None for step in run.model_steps)
        return replace(
            run,
            agent_ms=self.clock.own_ms,
            latency_ms=self.clock.elapsed_ms,
            model_unused=not (called_swept_model or self.fault),
            log=self.log,
            prefixes=dict(self.sent.prefixes),
        )

    def _ask(self, meter: Meter, request: Request) -> Reply:
        began = time.monotonic()
        reply = meter.call(request)
        early_seconds = reply.entry.latency_ms / 1e3 - (time.monotonic() - began)
        if self.agent.is_own and early_seconds > 0:
            # A replayed reply takes as long as it first did. Otherwise calls that overlapped then
            # would follow one another now, and the run would seem slower than it was.
            waiting.sleep(early_seconds)
        return reply

    def _begin_turn(self, turn: int) -> None:
        with self._lock:
            if self.fault:
                raise self.fault
            has_used_turns = turn > self.assignment.sweep.max_turns
            if not self.over and has_used_turns and not self.limits.bounds_steps:
                self.end("turn_limit")
            if not self.over:
                self.end_if_at_limit()
            if self.agent.is_own:
                self.end_if_out_of_time()
            if self.over:
                # The agent now has to be stopped, and the time that this takes is not its own.
                self.clock.stop()
                raise RunOver

    def _note(
        self, call: RequestedCall, status: CallStatus, result: str, kind: CallKind | None = None
    ) -> ToolCall:
        """Record a call that no environment ran."""
        step = step_of_call(call, status, result, kind or self.environments.kind_of(call.name))
        self.steps.append(step)
        return step

    def _act(self, call: RequestedCall, offered: Container[str], alone: bool) -> ToolCall:
        self._has_acted = True
        if call.arguments is None:
            return self._note(call, "malformed", _UNREADABLE)
        if call.name not in offered or call.name not in self.domain_set.tools:
            return self._note(call, "unknown", self.domain_set.unknown_tool_error(call.name))
        try:
            step = replace(self.treatments.call_tool(call, self.environments), alone=alone)
        except Exception as error:
            self.record_fault(error)
            raise
        self.steps.append(step)
        self._draft.note(step)
        return step

    def _record(self, reply: Reply, call: Call) -> None:
        completion, is_swept = reply.completion, call.label is None
        self._swept_model_has_answered |= is_swept
        self._calls_asked = len(completion.calls)
        for exchange in self.sent.exchanges[-1:]:
            exchange.calls.append(AnsweredCall(call.request, completion, is_swept))
        self.limits.count_steps(2 if completion.calls else 1)
        self.steps.append(call.answered(reply, sent=self._sent(call)))
        if (ending := completion.ending) and not call.is_cut_at_own_cap(completion):
            self.end(ending, completion.refusal or completion.text)
            for asked in completion.calls:
                self._note(asked, "malformed", f"Not run: the turn ended in {ending}.")

    def _sent(self, call: Call) -> dict[str, Any] | None:
        return self.sent.record(call.request) if self.agent.is_own else None

    def _end_if_model_failed(self, error: Exception, call: Call) -> bool:
        """End the run if the model is to blame for this error, and say whether it was."""
        overflowed = isinstance(error, TooLarge) and error.reason == "context"
        if overflowed and self._swept_model_has_answered:
            self.end("context_overflow")
        elif isinstance(error, ModelFailure):
            self.steps.append(call.failed(error, sent=self._sent(call)))
            self.end(error.ending, str(error))
            if error.ending == "malformed_call":
                self._note(RequestedCall("", "", str(error), None), "malformed", _UNREADABLE)
        else:
            return False
        return True

    def _answer(self, diff: str | None = None) -> Answer:
        return self._draft.answer(self.domain_set, diff, has_reply_tool=self.has_reply_tool)


@contextmanager
def open_episode(
    assignment: Assignment,
    meter: Meter | None = None,
    other_meters: Mapping[str, Meter] | None = None,
    user_meter: Meter | None = None,
) -> Iterator[Episode]:
    """An episode whose environments are closed when the block ends. Run the checks inside it."""
    environments = EnvironmentSet(
        assignment.domain_set, assignment.task, assignment.sweep.tool_timeout_seconds
    )
    with closing(environments):
        yield Episode(assignment, environments, meter, other_meters, user_meter)
