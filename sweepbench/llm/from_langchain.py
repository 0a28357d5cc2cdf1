"""Translates between LangChain's messages and settings and our own, for `MeteredModel`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import openai
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    ToolMessage,
    convert_to_openai_data_block,
    convert_to_openai_messages,
    is_data_content_block,
)
from langchain_core.messages.tool import invalid_tool_call, tool_call

from sweepbench.protocols.completion import Completion, RequestedCall
from sweepbench.protocols.messages import Message, OtherPart, Part, TextPart
from sweepbench.protocols.request import NO_TOOLS, Request, ResponseFormat, ToolChoice, ToolSet

# LangChain drops the signatures and reasoning that providers want back, and loses the order of
# calls when some are malformed. An AIMessage keeps them under this key, as plain data that a
# checkpointer can store.
_KEPT = "sweepbench"
# Blocks that repeat a message's calls or reasoning. Providers refuse them as content.
_NOT_CONTENT = ("tool_use", "thinking", "reasoning_content", "function_call")
_NOT_CONTENT_OF_A_MODEL = ("reasoning", "tool_call", "code_interpreter_call")
_CACHE_MARKER = "prompt_cache_breakpoint"


def read_request(messages: Sequence[BaseMessage], settings: dict[str, Any]) -> Request:
    """`settings` have Chat Completions names. Any that we have no field for are passed through."""
    params = dict(settings)
    tools, stop = params.pop("tools", None), params.pop("stop", None)
    if choice := ToolChoice.read(params.get("tool_choice")):
        del params["tool_choice"]
    if wanted := _response_format(params.get("response_format")):
        del params["response_format"]
    return Request(
        [_message(message) for message in messages],
        ToolSet(tools) if tools else NO_TOOLS,
        tool_choice=choice,
        response_format=wanted,
        stop=stop,
        params=params,
    )


def ai_message(completion: Completion) -> AIMessage:
    message = AIMessage(completion.text)
    # LangChain's own parser would accept NaN, and would raise on arguments such as `[1]`.
    for call in completion.calls:
        if call.arguments is None:
            error = "The arguments are not a JSON object."
            message.invalid_tool_calls.append(
                invalid_tool_call(id=call.id, name=call.name, args=call.raw_arguments, error=error)
            )
        else:
            message.tool_calls.append(tool_call(id=call.id, name=call.name, args=call.arguments))
    if completion.refusal:
        message.additional_kwargs["refusal"] = completion.refusal
    echo_by_call = {call.id: call.echo for call in completion.calls}
    message.additional_kwargs[_KEPT] = {"calls": echo_by_call, "echo": completion.echo}
    return message


def _response_format(given: Any) -> ResponseFormat | None:
    if isinstance(given, type):
        # LangChain leaves a pydantic class for OpenAI's client to turn into a strict schema.
        schema = openai.pydantic_function_tool(given)["function"]["parameters"]
        return ResponseFormat({"schema": schema, "name": given.__name__, "strict": True})
    match given:
        case {"type": "json_object", **rest} if not rest:
            return ResponseFormat()
        case {"type": "json_schema", "json_schema": dict(json_schema), **rest} if not rest:
            return ResponseFormat(json_schema)
    return None


def _message(given: BaseMessage) -> Message:
    content = given.content if isinstance(given.content, str) else tuple(_parts(given))
    if isinstance(given, ToolMessage):
        return Message(
            "tool", content, call_id=given.tool_call_id, is_error=given.status == "error"
        )
    name = given.name or given.additional_kwargs.get("name")
    if isinstance(given, AIMessage):
        kept = given.additional_kwargs.get(_KEPT, {})
        calls = _calls(given, kept.get("calls", {}))
        return Message("assistant", content, name, calls, kept.get("echo", {}))
    role = convert_to_openai_messages([given.model_copy(update={"content": ""})])[0]["role"]
    return Message(role, content, name)


def _calls(message: AIMessage, echo_by_call: dict[str, Any]) -> tuple[RequestedCall, ...]:
    """The calls as the agent has left them, in the order that the model made them."""
    calls = [
        RequestedCall(call["id"] or "", call["name"], json.dumps(call["args"]), call["args"])
        for call in message.tool_calls
    ] + [
        RequestedCall(call["id"] or "", call["name"] or "", call["args"] or "", None)
        for call in message.invalid_tool_calls
    ]
    places = {call_id: place for place, call_id in enumerate(echo_by_call)}
    calls.sort(key=lambda call: places.get(call.id, 0))
    return tuple(replace(call, echo=echo_by_call.get(call.id)) for call in calls)


def _parts(message: BaseMessage) -> Iterator[Part]:
    is_models = isinstance(message, AIMessage)
    for block in message.content:
        if isinstance(block, str):
            yield TextPart(block, block)
        elif block.get("type") == "text" and "text" in block:
            yield _text_part(block, message)
        elif block.get("type") not in _NOT_CONTENT + (_NOT_CONTENT_OF_A_MODEL if is_models else ()):
            yield OtherPart(_in_chat_form(block))


def _text_part(block: dict[str, Any], message: BaseMessage) -> TextPart:
    text = block["text"]
    if isinstance(message, AIMessage):
        return TextPart(text)
    if isinstance(message, ToolMessage) or _CACHE_MARKER in (block.get("extras") or {}):
        return TextPart(text, {"type": "text", "text": text} | _cache_marker(block))
    return TextPart(text, block)


def _in_chat_form(block: dict[str, Any]) -> dict[str, Any]:
    if block.get("type") == "file" and "url" in block:
        # Chat Completions has no file by address. Responses has, and passes this form on as it is.
        return convert_to_openai_data_block(block, api="responses") | _cache_marker(block)
    if is_data_content_block(block):
        return convert_to_openai_data_block(block) | _cache_marker(block)
    if block.get("type") == "image" and "source" in block:
        [converted] = convert_to_openai_messages([HumanMessage([block])], text_format="block")
        return dict(converted["content"][0])
    return block


def _cache_marker(block: dict[str, Any]) -> dict[str, Any]:
    fields = (block.get("extras") or {}) | block
    return {_CACHE_MARKER: fields[_CACHE_MARKER]} if _CACHE_MARKER in fields else {}
