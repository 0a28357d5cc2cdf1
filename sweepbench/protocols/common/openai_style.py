"""What OpenAI's two protocols, Chat Completions and Responses, have in common."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson

from sweepbench.protocols.common.lenient import as_count, as_object, as_text
from sweepbench.protocols.common.replies import reported_cost
from sweepbench.protocols.completion import RequestedCall, Usage, parse_arguments
from sweepbench.protocols.messages import Part, TextPart
from sweepbench.protocols.request import (
    OUTPUT_CAP_PARAMS,
    Request,
    encode,
)
from sweepbench.spec.model import ModelSpec


def chat_settings(model: ModelSpec, request: Request) -> dict[str, Any]:
    """A Chat Completions body without its model, messages, tools and output cap."""
    fields = {**model.params, **request.params}
    if choice := request.tool_choice:
        named = {"type": "function", "function": {"name": choice.name}}
        fields["tool_choice"] = choice.mode if choice.name is None else named
    if wanted := request.response_format:
        by_schema = {"type": "json_schema", "json_schema": wanted.json_schema}
        fields["response_format"] = (
            {"type": "json_object"} if wanted.json_schema is None else by_schema
        )
    if request.stop is not None:
        fields["stop"] = request.stop
    fields |= fields.pop("extra_body", None) or {}
    for name in ("stream", "stream_options", *OUTPUT_CAP_PARAMS):
        fields.pop(name, None)
    return fields


def chat_part(part: Part) -> Mapping[str, Any] | str:
    if not isinstance(part, TextPart):
        return part.block
    return {"type": "text", "text": part.text} if part.original is None else part.original


def function_of(call: RequestedCall) -> dict[str, str]:
    """The name and arguments of an earlier call, as they are sent back to the model."""
    if call.arguments is None:
        return repaired_function(call.name, call.raw_arguments)
    return repaired_function(call.name, json.dumps(call.arguments, ensure_ascii=False))


def repaired_function(name: Any, arguments: Any) -> dict[str, str]:
    """Many servers refuse a history that repeats a garbled call word for word.

    That refusal would turn the model's own failure into an unscored error.
    """
    return {
        "name": repaired_name(name),
        "arguments": _strict_json(arguments if isinstance(arguments, str) else ""),
    }


def repaired_name(name: Any) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", str(name or ""))[:64] or "unnamed"


def _strict_json(raw: str) -> str:
    """The text as it is if a strict parser reads an object in it, and otherwise rewritten."""
    with suppress(orjson.JSONDecodeError):
        if isinstance(orjson.loads(raw), dict) and parse_arguments(raw) is not None:
            return raw
    return encode(parse_arguments(raw) or {}).decode()


def read_usage(body: Any) -> Usage:
    """Accepts the field names of both protocols, because gateways mix them."""
    usage = as_object(as_object(body).get("usage"))
    inputs = as_object(usage.get("prompt_tokens_details") or usage.get("input_tokens_details"))
    outputs = as_object(
        usage.get("completion_tokens_details") or usage.get("output_tokens_details")
    )
    input_tokens = as_count(usage.get("prompt_tokens", usage.get("input_tokens")))
    output_tokens = as_count(usage.get("completion_tokens", usage.get("output_tokens")))
    reasoning_tokens = as_count(outputs.get("reasoning_tokens"))
    if not input_tokens:
        # Every request has input tokens, so a zero means that the server does not count.
        return Usage(
            output_tokens=output_tokens or None, reported_cost_usd=reported_cost(usage) or None
        )
    cached_tokens = as_count(inputs.get("cached_tokens", usage.get("prompt_cache_hit_tokens")))
    if cached_tokens and cached_tokens > input_tokens:
        # This gateway counts cached tokens apart from the others.
        input_tokens += cached_tokens
    # Some gateways bill thinking but show it only in the total.
    unlisted = (as_count(usage.get("total_tokens")) or 0) - input_tokens - (output_tokens or 0)
    if unlisted > 0:
        reasoning_tokens = reasoning_tokens or (None if output_tokens is None else unlisted)
        output_tokens = (output_tokens or 0) + unlisted
    writes = as_object(inputs.get("cache_write_tokens_details"))
    return Usage(
        input_tokens,
        output_tokens,
        cached_tokens,
        as_count(inputs.get("cache_write_tokens")),
        reasoning_tokens,
        long_cache_write_tokens=as_count(writes.get("ttl_12h_tokens")),
        service_tier=as_text(as_object(body).get("service_tier")) or None,
        reported_cost_usd=reported_cost(usage),
    )
