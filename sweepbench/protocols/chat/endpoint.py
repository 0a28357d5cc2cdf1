"""Answers a client over Chat Completions."""

from collections.abc import Iterator, Mapping
from typing import Any

from sweepbench.protocols.chat.wire import function_in, tool_call
from sweepbench.protocols.common import strict
from sweepbench.protocols.common.client_tools import custom_parameters
from sweepbench.protocols.common.lenient import as_object, as_objects, stated
from sweepbench.protocols.common.strict import objects, optional, required, section
from sweepbench.protocols.completion import Usage
from sweepbench.protocols.endpoint import (
    CREATED_AT,
    Body,
    Endpoint,
    Event,
    Incoming,
    Outgoing,
    RequestError,
    unsupported,
)
from sweepbench.protocols.messages import Message, OtherPart, Part, TextPart
from sweepbench.protocols.request import Request, ToolChoice


class ChatEndpoint(Endpoint):
    translated = frozenset(
        {*strict.SAMPLING, "tool_choice", "parallel_tool_calls", "response_format", "stop", "n"}
        | {"reasoning_effort", "verbosity", "store"}
    )
    refused: Mapping[str, str] = {"functions": "Use `tools`.", "audio": "Replies are text."}

    def check_settings(self, body: Body) -> None:
        super().check_settings(body)
        if body.get("n") not in (None, 1):
            raise unsupported("`n` above 1", "Send one request for each sample.")

    def read(self, body: Body) -> Incoming:
        if not (messages := objects(body, "messages")):
            raise RequestError("`messages` must hold at least one message.")
        wanted, tools = section(body, "response_format"), _tools(body)
        section(body, "stream_options")
        request = Request(
            [_message(given).written_as(given) for given in messages],
            tools.as_functions(),
            tool_choice=ToolChoice.read(body.get("tool_choice")) if body.get("tools") else None,
            response_format=strict.format_of(section(wanted, "json_schema") | wanted),
            max_output_tokens=strict.output_cap(body, "max_completion_tokens", "max_tokens"),
            stop=strict.stops(body, "stop"),
            params=strict.sampling(body),
        )
        cap_field = next(iter(strict.picked(body, "max_completion_tokens", "max_tokens")), None)
        return Incoming(
            request,
            tools.source("chat", body, cap_field=cap_field),
            optional(body, "model", str),
            strict.picked(body, "reasoning_effort", "verbosity"),
            strict.settings_in(body, "messages"),
            strict.named(body, "web_search_options", "logprobs")
            + strict.unread(body, request, wanted),
        )

    def write(self, reply: Outgoing, body: Body) -> Body:
        """The text and the calls are always as we read them, since servers' own forms vary."""
        text, calls = reply.completion.text, reply.completion.calls
        choice = next(iter(as_objects(reply.native.get("choices"))), {})
        said = as_object(choice.get("message"))
        is_null = calls and not text and said.get("content") != ""
        message = said | {"role": "assistant", "content": None if is_null else text}
        if calls:
            given = as_objects(said.get("tool_calls")) or [{}] * len(calls)
            message["tool_calls"] = [
                native | tool_call(call, call.as_function, reply.declarations)
                for native, call in zip(given, calls, strict=True)
            ]
        finish_reason = "tool_calls" if calls else "length" if reply.is_cut_off else "stop"
        choice = {"index": 0} | choice | {"message": message, "finish_reason": finish_reason}
        head = {
            "id": f"chatcmpl-{reply.id}",
            "object": "chat.completion",
            "created": CREATED_AT,
            "model": reply.model,
            "usage": _usage(reply.usage),
        }
        return head | stated(reply.native) | {"choices": [choice]}

    def events(self, written: Body, body: Body) -> Iterator[Event]:
        head = written | {"object": "chat.completion.chunk", "usage": None}
        [choice] = written["choices"]

        def chunk(delta: Body, **fields: Any) -> Event:
            part = {"index": 0, "delta": delta, "finish_reason": None} | fields
            return None, head | {"choices": [part]}

        said = dict(choice["message"])
        calls = said.pop("tool_calls", None) or ()
        yield chunk(said, **strict.picked(choice, "logprobs"))
        for index, call in enumerate(calls):
            yield chunk({"tool_calls": [{"index": index, **call}]})
        yield chunk({}, finish_reason=choice["finish_reason"])
        if section(body, "stream_options").get("include_usage"):
            yield None, head | {"choices": [], "usage": written["usage"]}
        yield None, "[DONE]"


def _message(given: Body) -> Message:
    role, parts = strict.role_of(given), map(_part, strict.blocks(given, "content"))
    if role == "tool":
        return Message(role, strict.content_of(parts), call_id=required(given, "tool_call_id", str))
    calls = [
        strict.call_of(required(call, "id", str), function_in(call))
        for call in objects(given, "tool_calls")
    ]
    return Message(role, strict.content_of(parts), optional(given, "name", str), tuple(calls))


def _part(block: Body) -> Part:
    match kind := required(block, "type", str):
        case "text" | "refusal":
            return TextPart(required(block, kind, str))
        case "image_url":
            required(section(block, kind), "url", str)
        case "file" | "input_audio":
            required(block, kind, dict)
        case _:
            return OtherPart(block)
    return OtherPart({"type": kind, kind: block[kind]})


def _tools(body: Body) -> strict.Tools:
    tools = strict.Tools()
    for tool in objects(body, "tools"):
        match kind := optional(tool, "type", str) or "function":
            case "function":
                tools.declare(required(tool, kind, dict))
            case "custom":
                custom = required(tool, kind, dict)
                tools.declare(custom, kind=kind, parameters=custom_parameters(custom))
            case _:
                tools.hosted[kind] = tool
    return tools


def _usage(usage: Usage) -> Body | None:
    if usage.total is None:
        return None
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.total,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens or 0},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens or 0},
    }
