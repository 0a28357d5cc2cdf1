"""A protocol's client side: how a provider is asked, and how its reply is read."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol

from sweepbench.protocols.completion import Completion, Usage, parse_body
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec

Json = dict[str, Any]


class Stream(ABC):
    """Asks for a streamed reply, and puts it together into the body of a plain one.

    So nothing after the transport knows of streams, and the journal holds one form of each reply.
    """

    def __init__(self, path: str, fields: Mapping[str, Any]) -> None:
        self.path = path
        # Added to the request's body.
        self.fields = fields
        # Whether any text, thinking or call has arrived.
        self.has_output = False
        # Whether the protocol's last event has arrived. Gemini has none, and just hangs up.
        self.is_closed = False
        self._body: Json = {}
        self._error: Json | None = None
        self._has_ended = False
        self._is_damaged = False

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


class Wire(Protocol):
    """A `body` is what `parse_body` returned, and may be of any shape."""

    # Sent with every request.
    headers: Mapping[str, str]

    def path(self, model: ModelSpec) -> str:
        """What follows the model's `base_url`."""

    def auth_headers(self, model: ModelSpec, key: str) -> Mapping[str, str]: ...

    def settings(self, model: ModelSpec, request: Request) -> Json:
        """The model's and the request's settings in this protocol's form."""

    def encode(self, model: ModelSpec, request: Request) -> bytes: ...

    def must_stream(self, model: ModelSpec, request: Request) -> bool: ...

    def stream(self, model: ModelSpec) -> Stream: ...

    def decode(self, body: Any, id_stem: str, request: Request | None = None) -> Completion:
        """Raises `ErrorInBody` if there is no completion. Calls without an id get `id_stem`.

        A reply that will go back in a history needs the `request` that it answers.
        """

    def usage(self, body: Any) -> Usage: ...

    def served_model(self, body: Any) -> str | None: ...
