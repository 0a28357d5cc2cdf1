"""A protocol's client side: how a provider is asked, and how its reply is read."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sweepbench.protocols.common.lenient import as_object
from sweepbench.protocols.common.openai_style import read_usage
from sweepbench.protocols.completion import Completion, ErrorInBody, Usage, parse_body
from sweepbench.protocols.request import Request, encode
from sweepbench.spec.model import ModelSpec

Json = dict[str, Any]


@dataclass
class Stream(ABC):
    """Asks for a streamed reply, and puts it together into the body of a plain one.

    So nothing after the transport knows of streams, and the journal holds one form of each reply.
    """

    path: str = ""
    # Added to the request's body.
    fields: Json = field(default_factory=dict)
    # Whether any text, thinking or call has arrived.
    has_output: bool = False
    # Whether the protocol's last event has arrived. Gemini has none, and just hangs up.
    is_closed: bool = False
    _body: Json = field(default_factory=dict)
    _error: Json | None = None
    _has_ended: bool = False
    _is_damaged: bool = False

    def receive(self, data: str) -> None:
        event = parse_body(data.encode())
        if data.strip() == "[DONE]":
            self._done()
        elif not isinstance(event, dict):
            self._is_damaged |= bool(data.strip())
        elif event.get("error") or event.get("type") == "error":
            self._error = self._error or {"error": event.get("error") or event}
        else:
            self._add(event)

    def body(self) -> Json | None:
        """The whole reply or the provider's error. None if some of the reply is missing."""
        if self._error or self._is_damaged or not self._has_ended:
            return self._error
        return self._whole()

    @abstractmethod
    def _add(self, event: Json) -> None: ...

    def _done(self) -> None:  # noqa: B027
        """The server has sent OpenAI's closing line."""

    def _whole(self) -> Json | None:
        return self._body


class Wire(ABC):
    """A `body` is what `parse_body` returned, of any shape. The defaults are OpenAI's."""

    # Sent with every request.
    headers: Mapping[str, str] = {}

    @abstractmethod
    def path(self, model: ModelSpec) -> str:
        """What follows the model's `base_url`."""

    def auth_headers(self, model: ModelSpec, key: str) -> Mapping[str, str]:
        header = model.preset.key_header
        return {header: f"Bearer {key}" if header == "Authorization" else key}

    @abstractmethod
    def settings(self, model: ModelSpec, request: Request) -> Json:
        """The model's and the request's settings in this protocol's form."""

    @abstractmethod
    def encode(self, model: ModelSpec, request: Request) -> bytes: ...

    def must_stream(self, model: ModelSpec, request: Request) -> bool:
        return False

    @abstractmethod
    def stream(self, model: ModelSpec) -> Stream: ...

    def decode(self, body: Any, id_stem: str, request: Request | None = None) -> Completion:
        """Raises `ErrorInBody` if there is no completion. Calls without an id get `id_stem`.

        A reply that will go back in a history needs the `request` that it answers.
        """
        if not isinstance(body, dict) or body.get("error"):
            raise ErrorInBody(body)
        return self._completion(body, id_stem, request)

    @abstractmethod
    def _completion(self, body: Json, id_stem: str, request: Request | None) -> Completion: ...

    def usage(self, body: Any) -> Usage:
        return read_usage(body)

    def served_model(self, body: Any) -> str | None:
        model, upstream = as_object(body).get("model"), as_object(body).get("provider")
        if not isinstance(model, str):
            return None
        # OpenRouter may pass each request to another host.
        return f"{model} via {upstream}" if isinstance(upstream, str) else model


def with_tools(fields: Json, tools: bytes) -> bytes:
    """The body. The tools are already encoded, since they are most of it and rarely change."""
    body = encode(fields)
    return b"".join((b'{"tools":', tools, b",", memoryview(body)[1:])) if tools else body
