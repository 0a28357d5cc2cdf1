"""Answers a client over the Messages API."""

from collections.abc import Iterable, Iterator

from sweepbench.protocols.common import strict
from sweepbench.protocols.common.strict import objects, optional, required, section, unsupported
from sweepbench.protocols.completion import RequestedCall, Usage
from sweepbench.protocols.endpoint import (
    Body,
    Event,
    Incoming,
    Outgoing,
    RequestError,
    event,
)
from sweepbench.protocols.messages import Message, OtherPart, Part, TextPart
from sweepbench.protocols.request import Request, ToolChoice, encode

# The run's own record of the model's thinking is sent in place of the client's.
_THINKING = ("thinking", "redacted_thinking")
_UNSUPPORTED = dict.fromkeys(("mcp_servers", "container"), "Only Anthropic could run it.")
_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 413: "request_too_large"}


class MessagesEndpoint:
    path = "/messages"

    def check_settings(self, body: Body) -> None:
        strict.refuse_settings(body, _UNSUPPORTED)

    def read(self, body: Body) -> Incoming:
        if not (turns := objects(body, "messages")):
            raise RequestError("`messages` must hold at least one message.")
        system = _content(strict.blocks(body, "system"))
        messages = [Message("system", system)] if system else []
        messages += [message for turn in turns for message in _messages(turn)]
        choice, config = section(body, "tool_choice"), section(body, "output_config")
        parallel = {"parallel_tool_calls": not choice.get("disable_parallel_tool_use")}
        wanted = section(config, "format") or section(body, "output_format")
        request = Request(
            messages,
            strict.tools_of(map(_function, objects(body, "tools")), "input_schema"),
            tool_choice=_tool_choice(choice) if body.get("tools") else None,
            response_format=strict.format_of(wanted),
            max_output_tokens=strict.output_cap(body, "max_tokens"),
            stop=strict.stops(body, "stop_sequences"),
            params=strict.sampling(body | parallel),
        )
        tuning = {"thinking": body.get("thinking"), "reasoning_effort": config.get("effort")}
        return Incoming(request, optional(body, "model", str), strict.picked(tuning))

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
            "usage": _usage(reply.usage),
        }

    def events(self, written: Body, body: Body) -> Iterator[Event]:
        usage = written["usage"]
        begun = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
        yield event("message_start", message=written | begun)
        for index, block in enumerate(written["content"]):
            if block["type"] == "text":
                empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                empty = block | {"input": {}}
                delta = {"type": "input_json_delta", "partial_json": _as_json(block["input"])}
            yield event("content_block_start", index=index, content_block=empty)
            yield event("content_block_delta", index=index, delta=delta)
            yield event("content_block_stop", index=index)
        ending = {"stop_reason": written["stop_reason"], "stop_sequence": None}
        yield event("message_delta", delta=ending, usage=usage)
        yield event("message_stop")

    def error(self, error: RequestError) -> Body:
        kind = _ERROR_TYPES.get(error.status, "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": str(error)}}


def _messages(turn: Body) -> Iterator[Message]:
    """A user's turn holds the results of calls too, each of which is a message of its own to us."""
    role, calls, said = strict.role_of(turn), [], []
    for block in strict.blocks(turn, "content"):
        if block.get("type") == "tool_result":
            yield Message(
                "tool",
                _content(strict.blocks(block, "content")),
                call_id=required(block, "tool_use_id", str),
                is_error=bool(block.get("is_error")),
            )
        elif block.get("type") == "tool_use":
            function = block | {"arguments": _as_json(section(block, "input"))}
            calls.append(strict.call_of(required(block, "id", str), function))
        elif block.get("type") not in _THINKING:
            said.append(block)
    if said or calls:
        yield Message(role, _content(said), calls=tuple(calls))


def _content(blocks: Iterable[Body]) -> str | tuple[Part, ...]:
    return strict.content_of(map(_part, blocks))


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
        raise strict.hosted_tool(tool)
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


def _usage(usage: Usage) -> Body:
    read, written = usage.cached_tokens or 0, usage.cache_write_tokens or 0
    return {
        # Anthropic counts what was read from the cache, or written to it, apart from the rest.
        "input_tokens": max(0, (usage.input_tokens or 0) - read - written),
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": usage.output_tokens or 0,
    }
