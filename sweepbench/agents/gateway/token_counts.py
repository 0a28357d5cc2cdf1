"""Tells a client how many tokens a request has. No provider charges for that."""

from contextlib import suppress

from sweepbench.agents.gateway.routes import Asked
from sweepbench.llm.faults import Fault
from sweepbench.llm.meter import Meter
from sweepbench.llm.request_size import EncodedRequest
from sweepbench.protocols.common.lenient import as_count, as_object
from sweepbench.protocols.completion import parse_body
from sweepbench.protocols.endpoint import Body, Endpoint
from sweepbench.protocols.gemini.wire import resource
from sweepbench.protocols.request import encode

# Gemini takes either bare contents or a whole request, under this name.
_WHOLE = "generateContentRequest"


def counted_by_provider(meter: Meter, asked: Asked, body: Body) -> Body | None:
    """None if the model speaks another protocol, or its server does not count."""
    model, path = meter.spec, asked.path
    if model.api != asked.api:
        return None
    body = body | {"model": model.model}
    if asked.api == "gemini":
        del body["model"]
        path = resource(model) + path
        if _WHOLE in body:
            body[_WHOLE] = as_object(body[_WHOLE]) | {"model": resource(model).removeprefix("/")}
    with suppress(Fault):
        reply = as_object(parse_body(meter.ask_for_free(path, encode(body), asked.headers)))
        if as_count(reply.get(_field(asked))) is not None:
            return reply
    return None


def estimated(meter: Meter, asked: Asked, body: Body, endpoint: Endpoint) -> Body:
    request = endpoint.read(as_object(body.get(_WHOLE)) or body).request
    tokens = EncodedRequest(request, encode(body)).estimated_tokens(meter.spec)
    kind = {"object": "response.input_tokens"} if asked.api == "responses" else {}
    return {_field(asked): tokens, **kind}


def _field(asked: Asked) -> str:
    return "totalTokens" if asked.api == "gemini" else "input_tokens"
