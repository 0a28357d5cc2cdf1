"""A model's reply, in a form that belongs to no protocol.

Replies are read leniently, because the call was paid for whatever the model wrote.
"""

import json
import math
import re
from dataclasses import dataclass, field
from typing import Any

import orjson

from sweepbench.records.runs import Ending

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_DEEPEST_ARGUMENTS = 64
# The finish reasons of all protocols that are the model's own doing, in lower case.
_OUT_OF_ROOM = {"length", "max_output_tokens", "max_tokens", "continuation"}
_OUT_OF_ROOM |= {"model_context_window_exceeded", "model_length"}
_MALFORMED = {"unexpected_tool_call", "too_many_tool_calls", "malformed_response"}
_FILTERED = {"safety", "recitation", "language", "blocklist", "prohibited_content", "spii"}
_FILTERED |= {"escalation", "model_armor", "sensitive", "guardrail_intervened"}
_FILTERED |= {"image_safety", "image_prohibited_content", "image_recitation"}


@dataclass(frozen=True)
class Usage:
    """None means not reported. Cache reads and writes are part of input, reasoning of output."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    # The part of `cache_write_tokens` that is kept for an hour or more, at a higher price.
    long_cache_write_tokens: int | None = None
    # The provider's own name for the tier that served the call, such as priority or flex.
    service_tier: str | None = None
    # What the provider says that the call cost.
    reported_cost_usd: float | None = None
    # Where the call was served, if the provider says so. Some regions cost more.
    region: str | None = None
    # The provider ran a tool of its own, which it bills apart from the tokens.
    used_hosted_tool: bool = False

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
    # What the provider wants back with this call, such as Gemini's thought signature.
    echo: Any = None

    @property
    def as_function(self) -> dict[str, str]:
        return {"name": self.name, "arguments": self.raw_arguments or "{}"}

    @property
    def as_object(self) -> dict[str, Any]:
        """The arguments, for a protocol that has no way to show any but an object."""
        return {"unreadable": self.raw_arguments} if self.arguments is None else self.arguments


@dataclass(frozen=True)
class Completion:
    text: str = ""
    calls: tuple[RequestedCall, ...] = ()
    refusal: str | None = None
    finish_reason: str | None = None
    # What the provider wants back with this turn, such as its reasoning. Only its wire reads it.
    echo: dict[str, Any] = field(default_factory=dict)
    # The model's reasoning, which is shown in traces and is never part of its reply.
    thinking: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.calls or self.refusal)

    @property
    def ending(self) -> Ending | None:
        finish = (self.finish_reason or "").lower()
        if finish in _OUT_OF_ROOM:
            return "truncation"
        if "malformed_function_call" in finish or finish in _MALFORMED:
            return "malformed_call"
        if self.refusal or finish in _FILTERED or finish.startswith(("content_filter", "refusal")):
            return "refusal"
        return None


class ErrorInBody(Exception):
    """An HTTP 200 that holds no completion. `error` holds only the provider's own words."""

    def __init__(self, error: Any) -> None:
        self.error = error


def parse_body(body: bytes) -> Any:
    """The parsed JSON, or the body as text if it is not JSON."""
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


def _is_sound(value: Any, depth: int = 0) -> bool:
    """NaN and infinity are not JSON, and endless nesting would overflow whatever walks it."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth < _DEEPEST_ARGUMENTS and all(_is_sound(item, depth + 1) for item in items)
    return not isinstance(value, float) or math.isfinite(value)
