"""Asks a server that users run themselves for the context with which it serves a model.

That is a setting of the server, and is often far below what the model was trained for.
"""

import time
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlsplit

from sweepbench.llm.faults import Fault
from sweepbench.llm.transport import Route, send
from sweepbench.protocols.common.lenient import as_object, as_objects
from sweepbench.protocols.completion import parse_body
from sweepbench.protocols.request import encode
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.providers import LOCAL_PORTS

_ANSWER_SECONDS, _LOADING_SECONDS = 5.0, 120.0
_REMEMBERED_SECONDS = 30.0
HOW_TO_RAISE = {
    "ollama": "Start Ollama with a larger OLLAMA_CONTEXT_LENGTH",
    "llamacpp": "Start llama-server with a larger --ctx-size",
    "vllm": "Start vLLM with a larger --max-model-len",
    "lmstudio": "Load the model with a larger context length",
}
# By address and model: when the server was asked, and what it said.
_answers: dict[tuple[str, str], tuple[float, int | None]] = {}


def kind_of(model: ModelSpec) -> str | None:
    """The local server that its preset names. Without a preset, the one that its port suggests."""
    if model.provider:
        return model.provider if model.is_local else None
    port = urlsplit(model.base_url or "").port
    return next((kind for kind, usual in LOCAL_PORTS.items() if usual == port), None)


def is_on_a_desktop(model: ModelSpec) -> bool:
    """Whether its server is one of those that are made for one user, as vLLM is not."""
    return kind_of(model) in ("ollama", "llamacpp", "lmstudio")


def served_context(model: ModelSpec, route: Route) -> int | None:
    """In tokens, for one request and its reply. None if the server does not say."""
    if (kind := kind_of(model)) is None:
        return None
    root = Route(route.base_url.rstrip("/").removesuffix("/v1"), route.headers, route.direct)
    try:
        context = _ASK[kind](root, model.model)
    except Fault:
        return None
    return context if isinstance(context, int) and context > 0 else None


def recent_context(model: ModelSpec, route: Route) -> int | None:
    """For use at every call. A server may be restarted with another context while a sweep runs."""
    asked_at, context = _answers.get((route.base_url, model.model), (None, None))
    if asked_at is None or time.monotonic() - asked_at > _REMEMBERED_SECONDS:
        context = served_context(model, route) or context
        _answers[route.base_url, model.model] = time.monotonic(), context
    return context


def _ask_ollama(root: Route, name: str) -> Any:
    # Ollama chooses the context when it loads a model. Its /api/show has only the model's maximum.
    names = {name.lower(), f"{name.lower()}:latest"}

    def context_in(running: dict[str, Any]) -> Any:
        ours = (m for m in as_objects(running.get("models")) if str(m.get("name")).lower() in names)
        return next(ours, {}).get("context_length")

    running = _get(root, "/api/ps")
    if "models" not in running or context_in(running):
        return context_in(running)
    # A request without a prompt only loads the model.
    send(root, "/api/generate", encode({"model": name}), _LOADING_SECONDS)
    return context_in(_get(root, "/api/ps"))


def _ask_llamacpp(root: Route, name: str) -> Any:
    # This is one slot's context. A server with several models needs the name.
    props = _get(root, f"/props?model={quote(name, safe='')}")
    return as_object(props.get("default_generation_settings")).get("n_ctx")


def _ask_vllm(root: Route, name: str) -> Any:
    return _entry(_get(root, "/v1/models"), name).get("max_model_len")


def _ask_lmstudio(root: Route, name: str) -> Any:
    # Only a loaded model has this. `max_context_length` is the model's maximum.
    return _entry(_get(root, "/api/v0/models"), name).get("loaded_context_length")


_ASK: dict[str, Callable[[Route, str], Any]] = {
    "ollama": _ask_ollama,
    "llamacpp": _ask_llamacpp,
    "vllm": _ask_vllm,
    "lmstudio": _ask_lmstudio,
}


def _get(root: Route, path: str) -> dict[str, Any]:
    response = send(root, path, None, _ANSWER_SECONDS)
    return as_object(parse_body(response.body)) if response.status == 200 else {}


def _entry(listing: dict[str, Any], name: str) -> dict[str, Any]:
    return next((entry for entry in as_objects(listing.get("data")) if entry.get("id") == name), {})
