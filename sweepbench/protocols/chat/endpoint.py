"""Answers a client over Chat Completions."""

from collections.abc import Iterator

from sweepbench.protocols.common import openai_style, strict
from sweepbench.protocols.common.strict import objects, optional, required, section, unsupported
from sweepbench.protocols.completion import Usage
from sweepbench.protocols.endpoint import (
    CREATED_AT,
    Body,
    Event,
    Incoming,
    Outgoing,
    RequestError,
)
from sweepbench.protocols.messages import Message, OtherPart, Part, TextPart
from sweepbench.protocols.request import Request, ToolChoice

_UNSUPPORTED = {
    "functions": "Use `tools`.",
    "web_search_options": "Give the agent a function tool in its place.",
    "audio": "Replies are text.",
    "logprobs": "Not every provider reports them.",
}


class ChatEndpoint:
    path = "/chat/completions"
    error = staticmethod(openai_style.error_body)

    def check_settings(self, body: Body) -> None:
        strict.refuse_settings(body, _UNSUPPORTED)
        if body.get("n") not in (None, 1):
            raise unsupported("`n` above 1", "Send one request for each sample.")

    def read(self, body: Body) -> Incoming:
        if not (messages := objects(body, "messages")):
            raise RequestError("`messages` must hold at least one message.")
        wanted = section(body, "response_format")
        section(body, "stream_options")
        request = Request(
            [*map(_message, messages)],
            strict.tools_of(map(_function, objects(body, "tools"))),
            tool_choice=_tool_choice(body) if body.get("tools") else None,
            response_format=strict.format_of(section(wanted, "json_schema") | wanted),
            max_output_tokens=strict.output_cap(body, "max_completion_tokens", "max_tokens"),
            stop=strict.stops(body, "stop"),
            params=strict.sampling(body),
        )
        tuning = strict.picked(body, "reasoning_effort", "verbosity")
        return Incoming(request, optional(body, "model", str), tuning)

    def write(self, reply: Outgoing, body: Body) -> Body:
        text, calls = reply.completion.text, reply.completion.calls
        message: Body = {"role": "assistant", "content": text or (None if calls else "")}
        if calls:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.raw_arguments or "{}"},
                }
                for call in calls
            ]
        finish_reason = "tool_calls" if calls else "length" if reply.is_cut_off else "stop"
        return {
            "id": f"chatcmpl-{reply.id}",
            "object": "chat.completion",
            "created": CREATED_AT,
            "model": reply.model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": _usage(reply.usage),
        }

    def events(self, written: Body, body: Body) -> Iterator[Event]:
        head = written | {"object": "chat.completion.chunk", "usage": None}
        [choice] = written["choices"]

        def chunk(delta: Body, finish_reason: str | None = None) -> Event:
            part = {"index": 0, "delta": delta, "finish_reason": finish_reason}
            return None, head | {"choices": [part]}

        yield chunk({"role": "assistant", "content": choice["message"]["content"]})
        for index, call in enumerate(choice["message"].get("tool_calls", ())):
            yield chunk({"tool_calls": [{"index": index, **call}]})
        yield chunk({}, choice["finish_reason"])
        if section(body, "stream_options").get("include_usage"):
            yield None, head | {"choices": [], "usage": written["usage"]}
        yield None, "[DONE]"


def _message(given: Body) -> Message:
    role, parts = strict.role_of(given), map(_part, strict.blocks(given, "content"))
    if role == "tool":
        return Message(role, strict.content_of(parts), call_id=required(given, "tool_call_id", str))
    calls = [
        strict.call_of(required(call, "id", str), _function(call))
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
            raise unsupported(f"content of type {kind!r}")
    return OtherPart({"type": kind, kind: block[kind]})


def _function(tool: Body) -> Body:
    if tool.get("type", "function") != "function":
        raise strict.hosted_tool(tool)
    return required(tool, "function", dict)


def _tool_choice(body: Body) -> ToolChoice | None:
    written = body.get("tool_choice")
    if (choice := ToolChoice.read(written)) is None and written is not None:
        raise unsupported(f"the tool_choice {written!r}")
    return choice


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
