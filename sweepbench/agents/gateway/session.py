"""One run as the gateway sees it: its agent's requests on their way to the relay, and back."""

import contextvars
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from sweepbench.agents.gateway.dialects import DIALECTS
from sweepbench.agents.gateway.dialects.common import (
    Incoming,
    Outgoing,
    Refusal,
    RunEnded,
    event_stream,
)
from sweepbench.agents.gateway.retries import Retries
from sweepbench.agents.own.relay import Relay, Stop
from sweepbench.agents.traffic.turns import TurnMemory, is_unchanged, with_signatures
from sweepbench.episode.episode import Episode
from sweepbench.llm.completion import Completion, parse_body
from sweepbench.llm.messages import Message
from sweepbench.llm.request import Request, encode
from sweepbench.spec.model import ModelSpec

Result = TypeVar("Result")
# Threads start only when needed. The bound stops a runaway agent from exhausting its worker.
_MOST_CALLS_AT_ONCE = 256


@dataclass(frozen=True)
class Payload:
    content: bytes
    media_type: str


class Session:
    def __init__(self, episode: Episode) -> None:
        self.relay = Relay(episode, over_mcp=True)
        self.retries: Retries[Payload] = Retries()
        self.called_model = False
        self.last_refusal: str | None = None
        self._episode = episode
        self._dialects = {path: dialect() for path, dialect in DIALECTS.items()}
        # By model, since a signature is good only with the model that made it.
        self._turns: dict[str, TurnMemory[Completion]] = defaultdict(TurnMemory)
        # It holds the job's lease, which ends a call's waits when the job is cancelled or paused.
        self._context = contextvars.copy_context()
        self._threads = ThreadPoolExecutor(_MOST_CALLS_AT_ONCE, "gateway-call")

    def start(self, work: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """Do work that blocks, off the server's thread. If it fails, it is with a `Refusal`."""
        try:
            return self._threads.submit(self._context.copy().run, self._guarded, work, *arguments)
        except RuntimeError:
            # The run ended while the request was being received.
            raise RunEnded from None

    def answer(self, path: str, content: bytes) -> Payload:
        """Make one model call, and word the reply in the protocol that it was asked in."""
        dialect, body = self._dialects[path], parse_body(content)
        if not isinstance(body, dict):
            raise Refusal("The request's body must be a JSON object.")
        incoming = dialect.read(body)
        model = self._episode.meter_for(incoming.model).spec
        request, turns = _request_for(model, incoming), self._turns[model.name]
        self.called_model = True
        restored = replace(request, messages=[*_restored(request, turns)])
        reply = self.relay.call(restored, incoming.model)
        # The agent has got over any earlier refusal, which so cannot explain a later crash.
        self.last_refusal = None
        completion = _up_to_stop(reply.completion, request)
        turns.remember(request.messages, completion, completion)
        written = dialect.write(Outgoing(completion, reply.entry, model.model), body)
        if body.get("stream"):
            return Payload(event_stream(dialect.events(written, body)), "text/event-stream")
        return Payload(encode(written), "application/json")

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

    def close(self) -> None:
        self._end_calls()
        self.relay.close()

    def _end_calls(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        if not self.relay.tools_taken:
            self._episode.has_reply_tool = False

    def _guarded(self, work: Callable[..., Result], *arguments: Any) -> Result:
        try:
            return work(*arguments)
        except Stop:
            raise RunEnded from None
        except Refusal:
            raise
        except Exception as error:
            # A bug of ours must not be scored as the agent's failure.
            self._episode.fault = self._episode.fault or error
            self.relay.ended.set()
            raise RunEnded from error


def _request_for(model: ModelSpec, incoming: Incoming) -> Request:
    """The spec's `params` outrank the agent's, or a sweep over one of them would vary nothing."""
    params = dict(incoming.request.params)
    if incoming.model in (model.model, model.name):
        params |= incoming.tuning
    if any(name in model.params for name in ("reasoning", "thinking", "output_config")):
        params.pop("reasoning_effort", None)
    kept = {name: value for name, value in params.items() if name not in model.params}
    if model.api != "messages":
        kept.pop("thinking", None)
    return replace(incoming.request, params=kept)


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
