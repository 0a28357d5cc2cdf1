"""Embeddings, in OpenAI's form and in Gemini's, for both the provider and the client.

The `params` of such a request are its body, in the form that its model takes.
"""

import struct
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sweepbench.protocols.chat.wire import ChatWire
from sweepbench.protocols.common import strict
from sweepbench.protocols.common.lenient import as_count, as_object, as_objects, as_text
from sweepbench.protocols.common.replies import reported_cost
from sweepbench.protocols.completion import Completion, ErrorInBody, Usage
from sweepbench.protocols.endpoint import Body, RequestError, unsupported
from sweepbench.protocols.gemini.wire import GeminiWire, in_camel_case, resource
from sweepbench.protocols.request import Request, encode
from sweepbench.protocols.source import Source
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.providers import Api

_TRANSLATED = {"input", "dimensions", "encoding_format", "model", "content", "outputDimensionality"}


class OpenAIEmbeddingsWire(ChatWire):
    def path(self, model: ModelSpec) -> str:
        return "/embeddings"

    def encode(self, model: ModelSpec, request: Request) -> bytes:
        own = self.settings(model, Request(()))
        return encode({"model": model.model, **request.params, **own})

    def decode(self, body: Any, id_stem: str, request: Request | None = None) -> Completion:
        return _checked(body)

    def usage(self, body: Any) -> Usage:
        usage = as_object(as_object(body).get("usage"))
        tokens = as_count(usage.get("prompt_tokens") or usage.get("total_tokens"))
        return Usage(tokens or None, 0, 0, 0, reported_cost_usd=reported_cost(usage))


class GeminiEmbeddingsWire(GeminiWire):
    def path(self, model: ModelSpec) -> str:
        return f"{resource(model)}:batchEmbedContents"

    def encode(self, model: ModelSpec, request: Request) -> bytes:
        own = in_camel_case(model.params) | {"model": resource(model).removeprefix("/")}
        return encode({"requests": [each | own for each in request.params["requests"]]})

    def decode(self, body: Any, id_stem: str, request: Request | None = None) -> Completion:
        return _checked(body)

    def usage(self, body: Any) -> Usage:
        return Usage(super().usage(body).input_tokens, 0, 0, 0)


def request_for_texts(model: ModelSpec, texts: Sequence[str], size: int | None = None) -> Request:
    body: Body = {"input": list(texts)} | ({"dimensions": size} if size else {})
    if model.api == "gemini":
        sized = {"outputDimensionality": size} if size else {}
        body = {"requests": [{"content": {"parts": [{"text": text}]}} | sized for text in texts]}
    return Request((), params=body, embeds=True)


def read(api: Api, body: Body, model: ModelSpec) -> Request:
    """A client's request, as this model takes it."""
    # Gemini has one path for a batch, and one for a single text.
    items = [body]
    if api == "gemini":
        items = [*map(in_camel_case, strict.objects(body, "requests") or items)]
    if not all(item.get("content" if api == "gemini" else "input") for item in items):
        raise RequestError("There is nothing to embed: `input` or `content` is missing or empty.")
    if (api == "gemini") == (model.api == "gemini"):
        kept = [{name: value for name, value in item.items() if name != "model"} for item in items]
        return Request((), params={"requests": kept} if api == "gemini" else kept[0], embeds=True)
    given = body.get("input") or [*map(_text_in, items)]
    texts = given if isinstance(given, list) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise unsupported(
            f"token ids or files to {model.name}",
            "Send text. For LangChain's OpenAIEmbeddings, set check_embedding_ctx_length=False.",
        )
    size = strict.output_cap(items[0], "dimensions", "outputDimensionality")
    source = Source(api, left_out=frozenset(strict.picked(items[0]).keys() - _TRANSLATED))
    return replace(request_for_texts(model, texts, size), source=source)


def write(api: Api, body: Body, model: ModelSpec, reply: Body, tokens: int | None) -> Body:
    """The provider's `reply`, in the client's form."""
    vectors = vectors_in(reply)
    if api == "gemini":
        if model.api != "gemini":
            reply = {"embeddings": [{"values": vector} for vector in vectors]}
        return reply if "requests" in body else {"embedding": reply["embeddings"][0]}
    # Not every server obeys `encoding_format`, and OpenAI's Node client relies on it.
    if body.get("encoding_format") == "base64" and isinstance(vectors[0], list):
        vectors = [b64encode(struct.pack(f"<{len(v)}f", *v)).decode() for v in vectors]
    data = [{"object": "embedding", "index": n, "embedding": v} for n, v in enumerate(vectors)]
    usage = dict.fromkeys(("prompt_tokens", "total_tokens"), tokens or 0)
    native = {} if model.api == "gemini" else reply
    return {"object": "list", "model": model.model, "usage": usage} | native | {"data": data}


def vectors_in(reply: Any) -> list[Any]:
    items = as_objects(as_object(reply).get("data") or as_object(reply).get("embeddings"))
    items.sort(key=lambda item: as_count(item.get("index")) or 0)
    return [item.get("embedding") or item.get("values") for item in items]


def _text_in(item: Body) -> str | None:
    parts = strict.objects(strict.section(item, "content"), "parts")
    return as_text(parts) if all("text" in part for part in parts) else None


def _checked(body: Any) -> Completion:
    if not (vectors := vectors_in(body)) or not all(vectors):
        raise ErrorInBody(body if as_object(body).get("error") else "the reply holds no vectors")
    return Completion()
