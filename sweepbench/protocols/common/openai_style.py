"""What OpenAI's two protocols, Chat Completions and Responses, have in common."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson

from sweepbench.protocols.common.lenient import as_amount, as_count, as_object, as_text
from sweepbench.protocols.completion import ErrorInBody, RequestedCall, Usage, parse_arguments
from sweepbench.protocols.endpoint import RequestError
from sweepbench.protocols.messages import Part, TextPart
from sweepbench.protocols.request import (
    OUTPUT_CAP_PARAMS,
    Request,
    ResponseFormat,
    ToolChoice,
    encode,
)
from sweepbench.spec.model import ModelSpec


def auth_headers(model: ModelSpec, key: str) -> dict[str, str]:
    header = model.preset.key_header
    return {header: f"Bearer {key}" if header == "Authorization" else key}


def chat_settings(model: ModelSpec, request: Request) -> dict[str, Any]:
    """A Chat Completions body without its model, messages, tools and output cap."""
    fields = {**model.params, **request.params}
    if request.tool_choice:
        fields["tool_choice"] = _tool_choice(request.tool_choice)
    if request.response_format:
        fields["response_format"] = _response_format(request.response_format)
    if request.stop is not None:
        fields["stop"] = request.stop
    fields |= fields.pop("extra_body", None) or {}
    for name in ("stream", "stream_options", *OUTPUT_CAP_PARAMS):
        fields.pop(name, None)
    return fields


def _tool_choice(choice: ToolChoice) -> Any:
    if choice.name is None:
        return choice.mode
    return {"type": "function", "function": {"name": choice.name}}


def _response_format(wanted: ResponseFormat) -> dict[str, Any]:
    if wanted.json_schema is None:
        return {"type": "json_object"}
    return {"type": "json_schema", "json_schema": wanted.json_schema}


def with_tools(fields: dict[str, Any], tools: bytes) -> bytes:
    """The body. The tools are already encoded, since they are most of it and rarely change."""
    body = encode(fields)
    return b"".join((b'{"tools":', tools, b",", memoryview(body)[1:])) if tools else body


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


def read_calls(
    calls: list[dict[str, Any]], id_field: str, id_stem: str
) -> tuple[RequestedCall, ...]:
    by_id: dict[str, RequestedCall] = {}
    for place, call in enumerate(calls):
        call_id = as_text(call.get(id_field))
        if not call_id or call_id in by_id:
            call_id = f"call_{id_stem}_{place}"
        given = call.get("arguments")
        raw = given if isinstance(given, str) else "" if given is None else json.dumps(given)
        by_id[call_id] = RequestedCall(
            call_id, as_text(call.get("name")), raw, parse_arguments(raw), call.get("extra_content")
        )
    return tuple(by_id.values())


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


def reported_cost(usage: dict[str, Any]) -> float | None:
    """OpenRouter's `cost`. With the user's own key it is only a fee, on top of the host's bill."""
    cost = as_amount(usage.get("cost"))
    if cost is None or not usage.get("is_byok"):
        return cost
    upstream = as_amount(as_object(usage.get("cost_details")).get("upstream_inference_cost"))
    return None if upstream is None else cost + upstream


def read_served_model(body: Any) -> str | None:
    model, upstream = as_object(body).get("model"), as_object(body).get("provider")
    if not isinstance(model, str):
        return None
    # OpenRouter may pass each request to another host.
    return f"{model} via {upstream}" if isinstance(upstream, str) else model


def error_body(error: RequestError) -> dict[str, Any]:
    fields = {"message": str(error), "type": "invalid_request_error", "code": error.code}
    return {"error": fields | {"param": None}}


def no_message_in(body: dict[str, Any]) -> ErrorInBody:
    # Some servers put an error's fields at the top.
    said = body.get("message") or body.get("detail")
    return ErrorInBody(body if said else "the reply holds no message")
