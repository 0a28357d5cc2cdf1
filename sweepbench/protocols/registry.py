"""The protocols, by the `api` that a spec names."""

from sweepbench.protocols.anthropic.endpoint import MessagesEndpoint
from sweepbench.protocols.anthropic.wire import MessagesWire
from sweepbench.protocols.chat.endpoint import ChatEndpoint
from sweepbench.protocols.chat.wire import ChatWire
from sweepbench.protocols.embeddings import GeminiEmbeddingsWire, OpenAIEmbeddingsWire
from sweepbench.protocols.endpoint import Endpoint
from sweepbench.protocols.gemini.endpoint import GeminiEndpoint
from sweepbench.protocols.gemini.wire import GeminiWire
from sweepbench.protocols.request import Request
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
    "gemini": GeminiEndpoint,
}


def wire_for(model: ModelSpec, request: Request | None = None) -> Wire:
    if request and request.embeds:
        return GeminiEmbeddingsWire() if model.api == "gemini" else OpenAIEmbeddingsWire()
    return WIRES[model.api]
