"""A provider's reply, read leniently: whatever a model wrote, the call was paid for."""

import json
import math
import re
from dataclasses import dataclass, field
from typing import Any

import orjson

from sweepbench.runs import Ending

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_DEEPEST_ARGUMENTS = 64
# Reasoning that the provider wants back on the next turn.
_ECHOED_FIELDS = ("reasoning_details", "reasoning_content", "extra_content")
_OUT_OF_ROOM = {"length", "max_output_tokens", "max_tokens", "model_context_window_exceeded"}
_SERVER_GAVE_UP = ("error", "abort")


@dataclass(frozen=True)
class Usage:
    """None means not reported. Cached tokens are part of input, and reasoning of output."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None

    @property
    def total(self) -> int | None:
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class RequestedCall:
    id: str
    name: str
    raw_arguments: str
    # None when `raw_arguments` is not a JSON object.
    arguments: dict[str, Any] | None
    # Gemini's thought signature.
    extra_content: Any = None


@dataclass(frozen=True)
class Completion:
    text: str = ""
    calls: tuple[RequestedCall, ...] = ()
    refusal: str | None = None
    finish_reason: str | None = None
    # Chat Completions: fields of the message. Responses: {"output": its items}.
    echo: dict[str, Any] = field(default_factory=dict)

    @property
    def ending(self) -> Ending | None:
        finish = (self.finish_reason or "").lower()
        if finish in _OUT_OF_ROOM:
            return "truncation"
        if "malformed_function_call" in finish:
            return "malformed_call"
        if self.refusal or finish.startswith(("content_filter", "refusal")):
            return "refusal"
        return None


class ErrorInBody(Exception):
    """An HTTP 200 that holds no completion. `error` is the provider's words, never the model's."""

    def __init__(self, error: Any) -> None:
        self.error = error


def parse_body(body: bytes) -> Any:
    """JSON where it is JSON, else text."""
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        text = body.decode(errors="replace")
    try:
        # The standard parser takes NaN, control characters and lone surrogates.
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return text


def parse_arguments(raw: str) -> dict[str, Any] | None:
    """A call's arguments, or None unless they are a JSON object. Nothing at all means {}."""
    try:
        arguments = json.loads(raw.strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) and _is_sound(arguments) else None


def encodable(text: str) -> str:
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def read_usage(body: Any) -> Usage:
    usage = _object(_object(body).get("usage"))
    inputs = _object(usage.get("prompt_tokens_details") or usage.get("input_tokens_details"))
    outputs = _object(usage.get("completion_tokens_details") or usage.get("output_tokens_details"))
    input_tokens = _count(usage.get("prompt_tokens", usage.get("input_tokens")))
    output_tokens = _count(usage.get("completion_tokens", usage.get("output_tokens")))
    reasoning_tokens = _count(outputs.get("reasoning_tokens"))
    if not input_tokens:
        # No request is free of tokens: a server that does not count sends zeros.
        return Usage(output_tokens=output_tokens or None)
    cached_tokens = _count(inputs.get("cached_tokens"))
    if cached_tokens and cached_tokens > input_tokens:
        # This gateway counts cached tokens apart from the others.
        input_tokens += cached_tokens
    # Some gateways bill thinking but show it only in the total.
    unlisted = (_count(usage.get("total_tokens")) or 0) - input_tokens - (output_tokens or 0)
    if unlisted > 0:
        reasoning_tokens = reasoning_tokens or (None if output_tokens is None else unlisted)
        output_tokens = (output_tokens or 0) + unlisted
    return Usage(
        input_tokens,
        output_tokens,
        cached_tokens,
        _count(inputs.get("cache_write_tokens")),
        reasoning_tokens,
    )


def read_served_model(body: Any) -> str | None:
    model, upstream = _object(body).get("model"), _object(body).get("provider")
    if not isinstance(model, str):
        return None
    # OpenRouter may pass each request to another host.
    return f"{model} via {upstream}" if isinstance(upstream, str) else model


def read_completion(body: Any, id_stem: str) -> Completion:
    """`id_stem` makes ids for calls that lack one; it must be the same on a replay."""
    if not isinstance(body, dict) or body.get("error"):
        raise ErrorInBody(body)
    if isinstance(body.get("output"), list):
        return _read_response(body, id_stem)
    choice = next(iter(_objects(body.get("choices"))), {})
    message = choice.get("message")
    finish_reason = _text(choice.get("finish_reason")) or None
    if choice.get("error") or finish_reason in _SERVER_GAVE_UP:
        cause = _text(choice.get("native_finish_reason")) or finish_reason
        raise ErrorInBody(choice.get("error") or f"the generation ended in {cause}")
    if not isinstance(message, dict) and not Completion(finish_reason=finish_reason).ending:
        # Some servers put an error's fields at the top.
        said = body.get("message") or body.get("detail")
        raise ErrorInBody(body if said else "the reply holds no message")
    message = _object(message)
    calls = [_object(call.get("function")) | call for call in _objects(message.get("tool_calls"))]
    return Completion(
        text=_text(message.get("content")),
        calls=_read_calls(calls, "id", id_stem),
        refusal=_text(message.get("refusal")) or None,
        finish_reason=finish_reason,
        echo={name: message[name] for name in _ECHOED_FIELDS if message.get(name)},
    )


def _read_response(body: dict[str, Any], id_stem: str) -> Completion:
    if body.get("status") in ("failed", "cancelled", "queued", "in_progress"):
        raise ErrorInBody(f"the response's status is {body['status']}")
    items = _objects(body["output"])
    parts = [
        part
        for item in items
        if item.get("type") == "message"
        for part in _objects(item.get("content"))
    ]
    calls = [item for item in items if item.get("type") == "function_call"]
    why_incomplete = _object(body.get("incomplete_details")).get("reason")
    return Completion(
        text=_text(parts),
        calls=_read_calls(calls, "call_id", id_stem),
        refusal="".join(_text(part.get("refusal")) for part in parts) or None,
        finish_reason=_text(why_incomplete or body.get("status")) or None,
        echo={"output": items},
    )


def _read_calls(
    calls: list[dict[str, Any]], id_field: str, id_stem: str
) -> tuple[RequestedCall, ...]:
    by_id: dict[str, RequestedCall] = {}
    for place, call in enumerate(calls):
        call_id = _text(call.get(id_field))
        if not call_id or call_id in by_id:
            call_id = f"call_{id_stem}_{place}"
        given = call.get("arguments")
        raw = given if isinstance(given, str) else "" if given is None else json.dumps(given)
        by_id[call_id] = RequestedCall(
            call_id, _text(call.get("name")), raw, parse_arguments(raw), call.get("extra_content")
        )
    return tuple(by_id.values())


def _is_sound(value: Any, depth: int = 0) -> bool:
    """NaN and infinity are not JSON, and endless nesting would overflow whatever walks it."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth < _DEEPEST_ARGUMENTS and all(_is_sound(item, depth + 1) for item in items)
    return not isinstance(value, float) or math.isfinite(value)


def _text(content: Any) -> str:
    if isinstance(content, list):
        texts = (part.get("text") for part in _objects(content))
        return "".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def _count(value: Any) -> int | None:
    is_count = type(value) in (int, float) and 0 <= value < 2**31
    return int(value) if is_count else None


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
