"""Sends a model's earlier turns back as providers need them.

LangChain drops thought signatures and reasoning, which Gemini and the Responses API require, and
it repeats a garbled call word for word, which many servers then refuse. That refusal would turn
the model's own failure into an unscored error.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import orjson
from langchain_core.messages import BaseMessage
from langchain_openai.chat_models.base import _construct_responses_api_input

from sweepbench.llm.completion import Completion, RequestedCall, parse_arguments
from sweepbench.llm.request import encode

# Where an AIMessage keeps what the provider sent. Plain data, so that checkpointers can store it.
_KEPT = "sweepbench"


def keep(message: BaseMessage, completion: Completion) -> None:
    calls = [vars(call) for call in completion.calls]
    message.additional_kwargs[_KEPT] = {"calls": calls, "echo": completion.echo}


def requested_calls(message: BaseMessage) -> list[RequestedCall]:
    """All the calls in a model's message, readable or not, in the order that it made them."""
    return [RequestedCall(**call) for call in _kept(message).get("calls", ())]


def restore_chat(sent: list[dict[str, Any]], messages: Sequence[BaseMessage]) -> None:
    for wire, message in zip(sent, messages, strict=True):
        if kept := _kept(message):
            wire.update(kept["echo"])
        if not (calls := wire.get("tool_calls")):
            continue
        original = {call.id: call for call in requested_calls(message)}
        order = list(original)
        calls.sort(key=lambda call: order.index(call["id"]) if call["id"] in original else 0)
        for call in calls:
            call["function"] = _acceptable(call["function"])
            if call["id"] in original and (extra := original[call["id"]].extra_content):
                call["extra_content"] = extra


def responses_input(messages: Sequence[BaseMessage]) -> list[Any]:
    items: list[Any] = []
    for message in messages:
        output = _kept(message).get("echo", {}).get("output")
        if output is None:
            items += _construct_responses_api_input([message])
            continue
        calls = iter(requested_calls(message))
        for item in output:
            is_call = item.get("type") == "function_call"
            items.append(_acceptable(item) | {"call_id": next(calls).id} if is_call else item)
    return items


def _kept(message: BaseMessage) -> dict[str, Any]:
    kept: dict[str, Any] = message.additional_kwargs.get(_KEPT, {})
    return kept


def _acceptable(function: dict[str, Any]) -> dict[str, Any]:
    name, raw = str(function.get("name") or ""), function.get("arguments")
    return function | {
        "name": re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "unnamed",
        "arguments": _strict_json(raw if isinstance(raw, str) else ""),
    }


def _strict_json(raw: str) -> str:
    """The model's own spelling, where a strict parser takes it for an object."""
    with suppress(orjson.JSONDecodeError):
        if isinstance(orjson.loads(raw), dict) and parse_arguments(raw) is not None:
            return raw
    return encode(parse_arguments(raw) or {}).decode()
