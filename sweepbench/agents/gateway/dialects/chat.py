"""OpenAI's Chat Completions, as an agent speaks it."""

from collections.abc import Iterator

from sweepbench.agents.gateway.dialects import common
from sweepbench.agents.gateway.dialects.common import (
    Body,
    Event,
    Incoming,
    Outgoing,
    Refusal,
    objects,
    optional,
    required,
    section,
    unsupported,
)
from sweepbench.db.journal import JournalEntry
from sweepbench.llm.messages import Message, OtherPart, Part, TextPart
from sweepbench.llm.request import Request, ToolChoice

_UNSUPPORTED = {
    "functions": "Use `tools`.",
    "web_search_options": "Give the agent a function tool in its place.",
    "audio": "Replies are text.",
    "logprobs": "Not every provider reports them.",
}


class ChatDialect:
    def read(self, body: Body) -> Incoming:
        for name, advice in _UNSUPPORTED.items():
            if body.get(name) not in (None, False, []):
                raise unsupported(f"`{name}`", advice)
        if body.get("n") not in (None, 1):
            raise unsupported("`n` above 1", "Send one request for each sample.")
        if not (messages := objects(body, "messages")):
            raise Refusal("`messages` must hold at least one message.")
        wanted = section(body, "response_format")
        section(body, "stream_options")
        request = Request(
            [*map(_message, messages)],
            common.tools_of(map(_function, objects(body, "tools"))),
            tool_choice=_tool_choice(body) if body.get("tools") else None,
            response_format=common.format_of(section(wanted, "json_schema") | wanted),
            max_output_tokens=common.output_cap(body, "max_completion_tokens", "max_tokens"),
            stop=common.stops(body, "stop"),
            params=common.sampling(body),
        )
        tuning = common.picked(body, "reasoning_effort", "verbosity")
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
            "created": common.CREATED_AT,
            "model": reply.model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": _usage(reply.entry),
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
    role, parts = common.role_of(given), map(_part, common.blocks(given, "content"))
    if role == "tool":
        return Message(role, common.content_of(parts), call_id=required(given, "tool_call_id", str))
    calls = [
        common.call_of(required(call, "id", str), _function(call))
        for call in objects(given, "tool_calls")
    ]
    return Message(role, common.content_of(parts), optional(given, "name", str), tuple(calls))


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
        raise common.hosted_tool(tool)
    return required(tool, "function", dict)


def _tool_choice(body: Body) -> ToolChoice | None:
    match choice := body.get("tool_choice"):
        case None:
            return None
        case "auto" | "none" | "required":
            return ToolChoice(choice)
        case {"type": "function", "function": {"name": str(name)}}:
            return ToolChoice("required", name)
    raise unsupported(f"the tool_choice {choice!r}")


def _usage(entry: JournalEntry) -> Body | None:
    if entry.input_tokens is None or entry.output_tokens is None:
        return None
    return {
        "prompt_tokens": entry.input_tokens,
        "completion_tokens": entry.output_tokens,
        "total_tokens": entry.input_tokens + entry.output_tokens,
        "prompt_tokens_details": {"cached_tokens": entry.cached_tokens or 0},
        "completion_tokens_details": {"reasoning_tokens": entry.reasoning_tokens or 0},
    }
