"""One run as the gateway sees it: its agent's requests on their way to the relay, and back."""

import contextvars
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic.alias_generators import to_camel

from sweepbench.agents.gateway.retries import Retries, SharedCall
from sweepbench.agents.own.contract import agent_crashed
from sweepbench.agents.own.relay import Relay, Stop
from sweepbench.agents.traffic.turns import TurnMemory, is_unchanged, with_signatures
from sweepbench.episode.episode import Episode
from sweepbench.llm.faults import Fault
from sweepbench.protocols.completion import Completion, parse_body
from sweepbench.protocols.endpoint import (
    Incoming,
    Outgoing,
    RequestError,
    UnsupportedRequest,
    event_stream,
)
from sweepbench.protocols.messages import Message
from sweepbench.protocols.registry import ENDPOINTS
from sweepbench.protocols.request import Request, encode
from sweepbench.spec.model import ModelSpec

Result = TypeVar("Result")
# Threads start only when needed. The bound stops a runaway agent from exhausting its worker.
_MOST_CALLS_AT_ONCE = 256
# A client that hangs up sooner than this has cancelled its call, and has not timed out.
SHORTEST_TIME_OUT_SECONDS = 4.0


class IncidentalRequest(RequestError):
    """Clients ask for this in passing, such as a count of tokens, and work the same without it."""


class RunEnded(RequestError):
    def __init__(self) -> None:
        what = "sweepbench has ended this run, so the agent should exit."
        super().__init__(what, code="run_ended")


@dataclass(frozen=True)
class Payload:
    content: bytes
    media_type: str
    # The `time.monotonic()` at which it would have been ready without our waits and retries.
    due_at: float


class ServedRun:
    def __init__(self, episode: Episode) -> None:
        self.relay = Relay(episode, over_mcp=True)
        self.retries: Retries[Payload] = Retries()
        # Why the gateway last refused a request, which may explain the agent's crash.
        self.last_refusal: str | None = None
        # The refusal that keeps the run from being scored, whatever the agent does about it.
        self._blocking_refusal: RequestError | None = None
        self._episode = episode
        self._endpoints = {kind.path: kind() for kind in ENDPOINTS.values()}
        # By model, since a signature is good only with the model that made it.
        self._turns: dict[str, TurnMemory[Completion]] = defaultdict(TurnMemory)
        # It holds the job's lease, which ends a call's waits when the job is cancelled or paused.
        self._context = contextvars.copy_context()
        self._threads = ThreadPoolExecutor(_MOST_CALLS_AT_ONCE, "gateway-call")

    def start(self, work: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """Do blocking work off the server's thread. The future fails only with a `RequestError`."""
        try:
            return self._threads.submit(self._context.copy().run, self._guarded, work, *arguments)
        except RuntimeError:
            # The run ended while the request was being received.
            raise RunEnded from None

    def answer(self, path: str, content: bytes) -> Payload:
        """Make one model call, and word the reply in the protocol that it was asked in."""
        began = time.monotonic()
        endpoint, body = self._endpoints[path], parse_body(content)
        if not isinstance(body, dict):
            raise RequestError("The request's body must be a JSON object.")
        endpoint.check_settings(body)
        incoming = endpoint.read(body)
        model = self._episode.meter_for(incoming.model).spec
        request, turns = _request_for(model, incoming), self._turns[model.name]
        restored = replace(request, messages=[*_restored(request, turns)])
        reply = self.relay.call(restored, incoming.model)
        # The agent has recovered from any earlier refusal, so that cannot explain a later crash.
        self.last_refusal = None
        if not isinstance(self._blocking_refusal, UnsupportedRequest):
            self._blocking_refusal = None
        completion = _up_to_stop(reply.completion, incoming.request)
        turns.remember(request.messages, completion, completion)
        entry = reply.entry
        # A replayed reply has the wait of its first attempt, but never comes before its latency.
        due_at = max(time.monotonic() - entry.wait_ms / 1e3, began + entry.latency_ms / 1e3)
        reply_id = f"{entry.request_hash[:24]}{entry.occurrence}"
        written = endpoint.write(Outgoing(reply_id, model.model, completion, reply.usage), body)
        if body.get("stream"):
            return Payload(
                event_stream(endpoint.events(written, body)), "text/event-stream", due_at
            )
        return Payload(encode(written), "application/json", due_at)

    def note_refusal(self, refusal: RequestError) -> None:
        """A later answer makes up for a malformed request, but not for an unsupported one."""
        self.last_refusal = str(refusal)
        matters = not (isinstance(refusal, IncidentalRequest) or self._episode.over)
        if matters and not isinstance(self._blocking_refusal, UnsupportedRequest):
            self._blocking_refusal = refusal

    @contextmanager
    def exchange(self) -> Iterator[None]:
        """Serves the agent while it works on one message of the user."""
        self.retries, self.last_refusal = Retries(), None
        if self._episode.task.is_conversation:
            self._threads = ThreadPoolExecutor(_MOST_CALLS_AT_ONCE, "gateway-call")
        with self.relay.exchange():
            try:
                yield
            finally:
                self._end_calls()
                self._fault_if_refused()

    def give_up(self, message: str, *, may_be_the_model: bool) -> None:
        """The agent has failed, and we cannot see why. Decide how its run ends.

        Frameworks raise when a model loops, makes up a tool or breaks a schema. Leaving those runs
        out would flatter the model, so a failure that follows one of its replies fails the run.
        """
        episode = self._episode
        follows_a_reply = episode.has_model_reply
        self._end_calls()
        if episode.over:
            return
        if not (may_be_the_model and follows_a_reply):
            raise episode.record_fault(agent_crashed(message))
        episode.end("agent_exited")

    def close(self) -> None:
        self._end_calls()
        self.relay.close()

    def _end_calls(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        self._fault_if_client_timed_out()
        if not self.relay.tools_taken:
            self._episode.has_reply_tool = False

    def _fault_if_client_timed_out(self) -> None:
        """Whatever an agent does after timing out on a wait of ours says nothing of the model."""
        episode = self._episode
        if not episode.over and any(map(_timed_out_on_our_wait, self.retries.undelivered())):
            episode.record_fault(
                Fault(
                    "The agent's client timed out while sweepbench held its call back, for a rate "
                    "limit or to retry a provider's fault. The model itself answered in time. Give "
                    "the client a longer time-out, and run `sweepbench retry`.",
                    reason="agent_timed_out",
                )
            )

    def _fault_if_refused(self) -> None:
        """An agent may catch our refusal and apologise, or guess. That is not the model's doing."""
        if self._blocking_refusal:
            self._episode.record_fault(
                Fault(
                    "The agent carried on after the gateway had refused a request, so its run says "
                    f"nothing of the model. The refusal: {self._blocking_refusal}",
                    reason="request_refused",
                )
            )

    def _guarded(self, work: Callable[..., Result], *arguments: Any) -> Result:
        try:
            return work(*arguments)
        except Stop:
            raise RunEnded from None
        except RequestError:
            raise
        except Exception as error:
            # A bug of ours must not be scored as the agent's failure.
            self._episode.record_fault(error)
            self.relay.stopped = True
            raise RunEnded from error


def _timed_out_on_our_wait(call: SharedCall[Payload]) -> bool:
    future, hung_up_at = call.future, call.hung_up_at
    if hung_up_at is None or hung_up_at - call.asked_at < SHORTEST_TIME_OUT_SECONDS:
        return False
    has_reply = future.done() and not (future.cancelled() or future.exception())
    return has_reply and future.result().due_at < hung_up_at


def _request_for(model: ModelSpec, incoming: Incoming) -> Request:
    """The spec's `params` outrank the agent's, or a sweep over one of them would vary nothing."""
    params, stop = dict(incoming.request.params), incoming.request.stop
    if incoming.model in (model.model, model.name):
        params |= incoming.tuning
    elif not model.preset.accepts_stop:
        # This model may refuse the request, and the reply is cut at the sequences in any case.
        stop = None
    if any(name in model.params for name in ("reasoning", "thinking", "output_config")):
        params.pop("reasoning_effort", None)
    # Gemini's settings may be written either way, as `top_p` or `topP`.
    kept = {k: v for k, v in params.items() if not model.params.keys() & {k, to_camel(k)}}
    if model.api != "messages":
        kept.pop("thinking", None)
    return replace(incoming.request, params=kept, stop=stop)


def _restored(request: Request, turns: TurnMemory[Completion]) -> Iterator[Message]:
    """The history, with the signatures and reasoning that the provider wants back."""
    for message, original in turns.recall(request.messages):
        if original is None:
            yield message
        elif is_unchanged(message, original):
            yield replace(Message.from_completion(original), name=message.name)
        else:
            yield with_signatures(message, original)


def _up_to_stop(completion: Completion, request: Request) -> Completion:
    """Not every protocol has stop sequences, and an agent that sets one relies on it."""
    ends = [completion.text.find(stop) for stop in request.stop or () if stop]
    if (end := min((end for end in ends if end >= 0), default=None)) is None:
        return completion
    cut = replace(completion, text=completion.text[:end], finish_reason="stop")
    return replace(cut, echo=dict(with_signatures(Message.from_completion(cut), completion).echo))
