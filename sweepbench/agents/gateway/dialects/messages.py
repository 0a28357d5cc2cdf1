"""Anthropic's Messages API, as an agent speaks it."""

from collections.abc import Iterable, Iterator

from sweepbench.agents.gateway.dialects import common
from sweepbench.agents.gateway.dialects.common import (
    Body,
    Event,
    Incoming,
    Outgoing,
    Refusal,
    named,
    objects,
    optional,
    required,
    section,
    unsupported,
)
from sweepbench.db.journal import JournalEntry
from sweepbench.llm.completion import RequestedCall
from sweepbench.llm.messages import Message, OtherPart, Part, TextPart
from sweepbench.llm.request import Request, ToolChoice, encode

# The run's own record of the model's thinking is sent in place of the client's.
_THINKING = ("thinking", "redacted_thinking")
_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 413: "request_too_large"}


class MessagesDialect:
    def read(self, body: Body) -> Incoming:
        for name in ("mcp_servers", "container"):
            if body.get(name):
                raise unsupported(f"`{name}`", "Only Anthropic could run it.")
        if not (turns := objects(body, "messages")):
            raise Refusal("`messages` must hold at least one message.")
        system = _content(common.blocks(body, "system"))
        messages = [Message("system", system)] if system else []
        messages += [message for turn in turns for message in _messages(turn)]
        choice, config = section(body, "tool_choice"), section(body, "output_config")
        parallel = {"parallel_tool_calls": not choice.get("disable_parallel_tool_use")}
        wanted = section(config, "format") or section(body, "output_format")
        request = Request(
            messages,
            common.tools_of(map(_function, objects(body, "tools")), "input_schema"),
            tool_choice=_tool_choice(choice) if body.get("tools") else None,
            response_format=common.format_of(wanted),
            max_output_tokens=common.output_cap(body, "max_tokens"),
            stop=common.stops(body, "stop_sequences"),
            params=common.sampling(body | parallel),
        )
        tuning = {"thinking": body.get("thinking"), "reasoning_effort": config.get("effort")}
        return Incoming(request, optional(body, "model", str), common.picked(tuning))

    def write(self, reply: Outgoing, body: Body) -> Body:
        text, calls = reply.completion.text, reply.completion.calls
        said = [{"type": "text", "text": text}] if text or not calls else []
        stop_reason = "tool_use" if calls else "max_tokens" if reply.is_cut_off else "end_turn"
        return {
            "id": f"msg_{reply.id}",
            "type": "message",
            "role": "assistant",
            "model": reply.model,
            "content": [*said, *map(_tool_use, calls)],
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "usage": _usage(reply.entry),
        }

    def events(self, written: Body, body: Body) -> Iterator[Event]:
        usage = written["usage"]
        begun = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
        yield named("message_start", message=written | begun)
        for index, block in enumerate(written["content"]):
            if block["type"] == "text":
                empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                empty = block | {"input": {}}
                delta = {"type": "input_json_delta", "partial_json": _as_json(block["input"])}
            yield named("content_block_start", index=index, content_block=empty)
            yield named("content_block_delta", index=index, delta=delta)
            yield named("content_block_stop", index=index)
        ending = {"stop_reason": written["stop_reason"], "stop_sequence": None}
        yield named("message_delta", delta=ending, usage=usage)
        yield named("message_stop")


def error(refusal: Refusal) -> Body:
    kind = _ERROR_TYPES.get(refusal.status, "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": str(refusal)}}


def _messages(turn: Body) -> Iterator[Message]:
    """A user's turn holds the results of calls too, each of which is a message of its own to us."""
    role, calls, said = common.role_of(turn), [], []
    for block in common.blocks(turn, "content"):
        if block.get("type") == "tool_result":
            yield Message(
                "tool",
                _content(common.blocks(block, "content")),
                call_id=required(block, "tool_use_id", str),
                is_error=bool(block.get("is_error")),
            )
        elif block.get("type") == "tool_use":
            function = block | {"arguments": _as_json(section(block, "input"))}
            calls.append(common.call_of(required(block, "id", str), function))
        elif block.get("type") not in _THINKING:
            said.append(block)
    if said or calls:
        yield Message(role, _content(said), calls=tuple(calls))


def _content(blocks: Iterable[Body]) -> str | tuple[Part, ...]:
    return common.content_of(map(_part, blocks))


def _part(block: Body) -> Part:
    kind = block.get("type")
    match kind, section(block, "source"):
        case "text", _:
            return TextPart(required(block, "text", str))
        case "document", {"type": "text", "data": str(text)}:
            return TextPart(text)
        case "image", {"type": "url", "url": str(url)}:
            return OtherPart({"type": "image_url", "image_url": {"url": url}})
        case "image" | "document", {"type": "base64", "media_type": str(media), "data": str(data)}:
            url = f"data:{media};base64,{data}"
            if kind == "image":
                return OtherPart({"type": "image_url", "image_url": {"url": url}})
            file = {"file_data": url, "filename": "document.pdf"}
            return OtherPart({"type": "file", "file": file})
    raise unsupported(f"this content of type {kind!r}", "Send text, an image or a file's own data.")


def _function(tool: Body) -> Body:
    if tool.get("type") not in (None, "custom"):
        raise common.hosted_tool(tool)
    return tool


def _tool_choice(choice: Body) -> ToolChoice | None:
    match kind := choice.get("type"):
        case None:
            return None
        case "auto" | "none":
            return ToolChoice(kind)
        case "any":
            return ToolChoice("required")
        case "tool":
            return ToolChoice("required", required(choice, "name", str))
    raise unsupported(f"the tool_choice {kind!r}")


def _tool_use(call: RequestedCall) -> Body:
    # This protocol has no way to show arguments that are not an object.
    given = {"unreadable": call.raw_arguments} if call.arguments is None else call.arguments
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": given}


def _as_json(value: Body) -> str:
    return encode(value).decode()


def _usage(entry: JournalEntry) -> Body:
    read, written = entry.cached_tokens or 0, entry.cache_write_tokens or 0
    return {
        # Anthropic counts what was read from the cache, or written to it, apart from the rest.
        "input_tokens": max(0, (entry.input_tokens or 0) - read - written),
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": entry.output_tokens or 0,
    }
