"""One run as the gateway sees it: its agent's requests on their way to the relay, and back."""

import contextvars
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from sweepbench.agents.gateway import token_counts
from sweepbench.agents.gateway.reasoning import reasoning_in, restored, says_all
from sweepbench.agents.gateway.retries import Retries, SharedCall
from sweepbench.agents.gateway.routes import Asked
from sweepbench.agents.gateway.translation import is_asked_for, request_for
from sweepbench.agents.own.contract import agent_crashed
from sweepbench.agents.own.relay import Relay, Stop
from sweepbench.agents.traffic.turns import TurnMemory, with_signatures
from sweepbench.episode.episode import Episode, RunOver
from sweepbench.llm.faults import Fault
from sweepbench.llm.meter import Reply
from sweepbench.protocols import embeddings
from sweepbench.protocols.common.strict import optional
from sweepbench.protocols.completion import Completion
from sweepbench.protocols.endpoint import (
    Body,
    Outgoing,
    RequestError,
    UnsupportedRequest,
    event_stream,
    unsupported,
)
from sweepbench.protocols.messages import Message
from sweepbench.protocols.registry import ENDPOINTS
from sweepbench.protocols.request import Request, encode

Result = TypeVar("Result")
# Threads start only when needed. The bound stops a runaway agent from exhausting its worker.
_MOST_CALLS_AT_ONCE = 256
# A client that hangs up sooner than this has cancelled its call, and has not timed out.
SHORTEST_TIME_OUT_SECONDS = 4.0


class IncidentalRequest(RequestError):
    """Clients ask for this in passing, such as the list of models, and work the same without it."""


class RunEnded(RequestError):
    def __init__(self) -> None:
        what = "sweepbench has ended this run, so the agent should exit."
        super().__init__(what, code="run_ended")


@dataclass(frozen=True)
class Payload:
    content: bytes
    # The `time.monotonic()` at which it would have been ready without our waits and retries.
    due_at: float
    media_type: str = "application/json"


class ServedRun:
    def __init__(self, episode: Episode) -> None:
        self.relay = Relay(episode, over_mcp=True)
        self.retries: Retries[Payload] = Retries()
        # Why the gateway last refused a request, which may explain the agent's crash.
        self.last_refusal: str | None = None
        # The refusal that keeps the run from being scored, whatever the agent does about it.
        self._blocking_refusal: RequestError | None = None
        self._episode = episode
        self._endpoints = {api: kind() for api, kind in ENDPOINTS.items()}
        # For the record of each later call, once the agent has been told an estimate.
        self._guessed: frozenset[str] = frozenset()
        # By model, since a signature is good only with the model that made it.
        self._turns: dict[str, TurnMemory[Completion | None]] = defaultdict(TurnMemory)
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

    def answer(self, asked: Asked, content: bytes) -> Payload:
        """Serve one request, and word the reply in the protocol that it was asked in."""
        work = {"reply": self._reply, "embed": self._embed, "count": self._count}[asked.work]
        return work(asked, asked.body(content), time.monotonic())

    def _reply(self, asked: Asked, body: Body, began: float) -> Payload:
        endpoint = self._endpoints[asked.api]
        endpoint.check_settings(body)
        incoming = endpoint.read(body)
        source = replace(incoming.source, headers=asked.headers, left_out=self._guessed)
        incoming = replace(incoming, source=source)
        model = self._episode.meter_for(incoming.model).spec
        request, turns = request_for(model, incoming), self._turns[model.name]
        reply = self.relay.call(restored(request, turns), incoming.model)
        # The agent has recovered from any earlier refusal, so that cannot explain a later crash.
        self.last_refusal = None
        if not isinstance(self._blocking_refusal, UnsupportedRequest):
            self._blocking_refusal = None
        completion = _up_to_stop(reply.completion, incoming.request)
        is_whole = model.api == asked.api and says_all(model, request, reply.body, completion)
        # An agent that was written for another model may lose this one's reasoning unawares.
        is_kept = not is_whole or (reasoning_in(completion) and not is_asked_for(model, incoming))
        turns.remember(request.messages, completion, completion if is_kept else None)
        reply_id = f"{reply.entry.request_hash[:24]}{reply.entry.occurrence}"
        native = reply.body if is_whole else {}
        written = endpoint.write(
            Outgoing(reply_id, model.model, completion, reply.usage, source.declarations, native),
            body,
        )
        if body.get("stream"):
            events = event_stream(endpoint.events(written, body))
            return Payload(events, _due_at(reply, began), "text/event-stream")
        is_list = asked.path == ":streamGenerateContent"
        return Payload(encode([written] if is_list else written), _due_at(reply, began))

    def _embed(self, asked: Asked, body: Body, began: float) -> Payload:
        name = optional(body, "model", str) or ""
        if name not in self._episode.agent.models:
            raise unsupported(
                f"a request for embeddings from {name!r}",
                "Add an embedding model to the spec's `other_models`, and give the agent "
                f"`models: {{{name[:200]}: ITS_NAME}}`.",
            )
        model = self._episode.meter_for(name).spec
        reply = self._episode.embed(embeddings.read(asked.api, body, model), name)
        written = embeddings.write(asked.api, body, model, reply.body, reply.entry.input_tokens)
        return Payload(encode(written), _due_at(reply, began))

    def _count(self, asked: Asked, body: Body, began: float) -> Payload:
        meter = self._episode.meter_for(optional(body, "model", str))
        if (count := token_counts.counted_by_provider(meter, asked, body)) is None:
            count = token_counts.estimated(meter, asked, body, self._endpoints[asked.api])
            self._guessed = frozenset({"exact token counts"})
        return Payload(encode(count), time.monotonic())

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
            message = (
                "The agent's client timed out while sweepbench held its call back, for a rate "
                "limit or to retry a provider's fault. The model itself answered in time. Give "
                "the client a longer time-out, and run `sweepbench retry`."
            )
            episode.record_fault(Fault(message, reason="agent_timed_out"))

    def _fault_if_refused(self) -> None:
        """An agent may catch our refusal and apologise, or guess. That is not the model's doing."""
        if self._blocking_refusal:
            message = (
                "The agent carried on after the gateway had refused a request, so its run says "
                f"nothing of the model. The refusal: {self._blocking_refusal}"
            )
            self._episode.record_fault(Fault(message, reason="request_refused"))

    def _guarded(self, work: Callable[..., Result], *arguments: Any) -> Result:
        try:
            return work(*arguments)
        except (Stop, RunOver):
            raise RunEnded from None
        except RequestError:
            raise
        except Exception as error:
            # A bug of ours, or a fault of the embedding model, is not the agent's failure.
            self._episode.record_fault(error)
            self.relay.stopped = True
            raise RunEnded from error


def _timed_out_on_our_wait(call: SharedCall[Payload]) -> bool:
    future, hung_up_at = call.future, call.hung_up_at
    if hung_up_at is None or hung_up_at - call.asked_at < SHORTEST_TIME_OUT_SECONDS:
        return False
    has_reply = future.done() and not (future.cancelled() or future.exception())
    return has_reply and future.result().due_at < hung_up_at


def _due_at(reply: Reply, began: float) -> float:
    """A replayed reply has the wait of its first attempt, but never comes before its latency."""
    entry = reply.entry
    return max(time.monotonic() - entry.wait_ms / 1e3, began + entry.latency_ms / 1e3)


def _up_to_stop(completion: Completion, request: Request) -> Completion:
    """Not every protocol has stop sequences, and an agent that sets one relies on it."""
    ends = [completion.text.find(stop) for stop in request.stop or () if stop]
    if (end := min((end for end in ends if end >= 0), default=None)) is None:
        return completion
    cut = replace(completion, text=completion.text[:end], finish_reason="stop")
    return replace(cut, echo=dict(with_signatures(Message.from_completion(cut), completion).echo))
