"""The protocols that providers speak. No code outside this folder knows which one is in use."""

from collections.abc import Mapping
from typing import Any, Protocol

from sweepbench.llm.completion import Completion, Usage
from sweepbench.llm.request import Request
from sweepbench.llm.wire.anthropic import MessagesWire
from sweepbench.llm.wire.chat import ChatWire
from sweepbench.llm.wire.gemini import GeminiWire
from sweepbench.llm.wire.responses import ResponsesWire
from sweepbench.llm.wire.streams import Stream
from sweepbench.spec.model import ModelSpec


class Wire(Protocol):
    """One protocol. A `body` is what `parse_body` returned, and may be of any shape."""

    # Sent with every request.
    headers: Mapping[str, str]

    def path(self, model: ModelSpec) -> str:
        """What follows the model's `base_url`."""

    def auth_headers(self, model: ModelSpec, key: str) -> Mapping[str, str]: ...

    def encode(self, model: ModelSpec, request: Request) -> bytes:
        """The journal finds a reply by these bytes, so they must not change between releases."""

    def must_stream(self, model: ModelSpec, request: Request) -> bool: ...

    def stream(self, model: ModelSpec) -> Stream: ...

    def decode(self, body: Any, id_stem: str, request: Request | None = None) -> Completion:
        """Raises `ErrorInBody` if there is no completion. Calls without an id get `id_stem`.

        A reply that will go back in a history needs the `request` that it answers.
        """

    def usage(self, body: Any) -> Usage: ...

    def served_model(self, body: Any) -> str | None: ...


# By the `api` that a spec names.
WIRES: dict[str, Wire] = {
    "chat": ChatWire(),
    "responses": ResponsesWire(),
    "messages": MessagesWire(),
    "gemini": GeminiWire(),
}


def wire_for(model: ModelSpec) -> Wire:
    return WIRES[model.api]
