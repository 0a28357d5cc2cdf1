"""The protocols, by the `api` that a spec names."""

from sweepbench.protocols.anthropic.endpoint import MessagesEndpoint
from sweepbench.protocols.anthropic.wire import MessagesWire
from sweepbench.protocols.chat.endpoint import ChatEndpoint
from sweepbench.protocols.chat.wire import ChatWire
from sweepbench.protocols.endpoint import Endpoint
from sweepbench.protocols.gemini.wire import GeminiWire
from sweepbench.protocols.responses.endpoint import ResponsesEndpoint
from sweepbench.protocols.responses.wire import ResponsesWire
from sweepbench.protocols.wire import Wire
from sweepbench.spec.model import ModelSpec

WIRES: dict[str, Wire] = {
    "chat": ChatWire(),
    "responses": ResponsesWire(),
    "messages": MessagesWire(),
    "gemini": GeminiWire(),
}
ENDPOINTS: dict[str, type[Endpoint]] = {
    "chat": ChatEndpoint,
    "responses": ResponsesEndpoint,
    "messages": MessagesEndpoint,
}


def wire_for(model: ModelSpec) -> Wire:
    return WIRES[model.api]
