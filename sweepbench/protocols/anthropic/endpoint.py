"""Answers a client over the Messages API."""

import re
from collections.abc import Iterable, Iterator, Mapping

from sweepbench.protocols.common import strict
from sweepbench.protocols.common.client_tools import BUILT_IN
from sweepbench.protocols.common.lenient import as_object, as_objects, as_text, stated
from sweepbench.protocols.common.strict import objects, optional, required, section
from sweepbench.protocols.completion import Usage
from sweepbench.protocols.endpoint import (
    Body,
    Endpoint,
    Event,
    Incoming,
    Outgoing,
    RequestError,
    event,
)
from sweepbench.protocols.messages import Message, OtherPart, Part, TextPart
from sweepbench.protocols.request import Request, ToolChoice, encode

_THINKING = ("thinking", "redacted_thinking")
_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 413: "request_too_large"}
_CLIENT_TOOL = re.compile(r"(bash|text_editor|memory|computer)_\d+")
# Claude Code's first system block. The provider drops the whole of a block that starts so.
_BILLING = "x-anthropic-billing-header:"


class MessagesEndpoint(Endpoint):
    translated = frozenset(
        {*strict.SAMPLING, "tool_choice", "stop_sequences", "output_format"}
        | {"output_config.format", "output_config.effort"}
    )
    refused: Mapping[str, str] = {"thread": "Send the whole history."}

    def read(self, body: Body) -> Incoming:
        if not (turns := objects(body, "messages")):
            raise RequestError("`messages` must hold at least one message.")
        blocks, tools = strict.blocks(body, "system"), _tools(body)
        preamble = [b for b in blocks[:1] if as_text(b.get("text")).startswith(_BILLING)]
        messages = [message for turn in turns for message in _messages(turn)]
        if blocks[len(preamble) :]:
            system = {"role": "system", "content": blocks[1:] if preamble else body["system"]}
            messages[:0] = _messages(system)
        choice, config = section(body, "tool_choice"), section(body, "output_config")
        parallel = {"parallel_tool_calls": not choice.get("disable_parallel_tool_use")}
        wanted = section(config, "format") or section(body, "output_format")
        request = Request(
            messages,
            tools.as_functions(),
            tool_choice=_tool_choice(choice) if body.get("tools") else None,
            response_format=strict.format_of(wanted),
            max_output_tokens=strict.output_cap(body, "max_tokens"),
            stop=strict.stops(body, "stop_sequences"),
            params=strict.sampling(body | parallel),
        )
        return Incoming(
            request,
            tools.source("messages", body, preamble=preamble),
            optional(body, "model", str),
            strict.picked({"reasoning_effort": config.get("effort")}),
            strict.settings_in(body, "messages", "system"),
            strict.named(body, "mcp_servers", "container") + strict.unread(body, request, wanted),
        )

    def write(self, reply: Outgoing, body: Body) -> Body:
        text, calls = reply.completion.text, reply.completion.calls
        said = [{"type": "text", "text": text}] if text or not calls else []
        uses = [
            {"type": "tool_use", "id": c.id, "name": c.name, "input": c.as_object} for c in calls
        ]
        stop_reason = "tool_use" if calls else "max_tokens" if reply.is_cut_off else "end_turn"
        return {
            "id": f"msg_{reply.id}",
            "type": "message",
            "role": "assistant",
            "model": reply.model,
            "content": [*said, *uses],
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "usage": _usage(reply.usage),
        } | stated(reply.native)

    def events(self, written: Body, body: Body) -> Iterator[Event]:
        usage = as_object(written["usage"])
        begun: Body = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
        yield event("message_start", message=written | begun)
        for index, block in enumerate(as_objects(written["content"])):
            texts = [name for name in ("text", "thinking", "signature") if name in block]
            deltas = [{"type": f"{name}_delta", name: block[name]} for name in texts]
            empty = block | dict.fromkeys(texts, "")
            if "input" in block:
                empty["input"], text = {}, encode(block["input"]).decode()
                deltas.append({"type": "input_json_delta", "partial_json": text})
            yield event("content_block_start", index=index, content_block=empty)
            yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
            yield event("content_block_stop", index=index)
        ending = {name: written[name] for name in written if name.startswith("stop_")}
        yield event("message_delta", delta=ending, usage=usage)
        yield event("message_stop")

    @staticmethod
    def error(error: RequestError) -> Body:
        kind = _ERROR_TYPES.get(error.status, "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": str(error)}}


def _messages(turn: Body) -> Iterator[Message]:
    """A user's turn holds the results of calls too, each of which is a message of its own to us."""
    role, blocks = strict.role_of(turn), strict.blocks(turn, "content")
    results = [block for block in blocks if block.get("type") == "tool_result"]
    others = [block for block in blocks if block.get("type") != "tool_result"]
    for place, block in enumerate(results):
        result = Message(
            "tool",
            _content(strict.blocks(block, "content")),
            call_id=required(block, "tool_use_id", str),
            is_error=bool(block.get("is_error")),
        )
        yield result.written_as(turn | {"content": [block]}, continues=place > 0)
    if others:
        uses = [
            b | {"arguments": section(b, "input")} for b in others if b.get("type") == "tool_use"
        ]
        calls = tuple(strict.call_of(required(use, "id", str), use) for use in uses)
        said = [block for block in others if block.get("type") not in ("tool_use", *_THINKING)]
        # A reply's blocks are one text, which citations have cut up.
        content = strict.content_of(map(_part, said), "" if role == "assistant" else "\n\n")
        rest = turn | {"content": others} if results else turn
        yield Message(role, content, calls=calls).written_as(rest, continues=bool(results))


def _content(blocks: Iterable[Body]) -> str | tuple[Part, ...]:
    return strict.content_of(map(_part, blocks))


def _part(block: Body) -> Part:
    kind = required(block, "type", str)
    match kind, block.get("source"):
        case "tool_reference", _:
            return TextPart(f"Found: {required(block, 'tool_name', str)}")
        case "tool_addition" | "tool_removal", _:
            tool = section(block, "tool")
            name = (section(tool, "definition") or tool).get("name")
            return TextPart(f"{'Found' if kind == 'tool_addition' else 'Withdrawn'}: {name}")
        case "text", _:
            return TextPart(required(block, "text", str))
        case "document", {"type": "text", "data": str(text)}:
            return TextPart(text)
        case "image", {"type": "url", "url": str(url)}:
            return OtherPart({"type": "image_url", "image_url": {"url": url}})
        case "image" | "document", {"type": "base64", "media_type": str(media), "data": str(data)}:
            return strict.inline_part(media, data, is_image=kind == "image")
    return OtherPart(block)


def _tools(body: Body) -> strict.Tools:
    tools = strict.Tools()
    blocks = (b for turn in objects(body, "messages") for b in strict.blocks(turn, "content"))
    added = [section(b, "tool") for b in blocks if b.get("type") == "tool_addition"]
    definitions = filter(None, (section(tool, "definition") for tool in added))
    for tool in (*objects(body, "tools"), *definitions):
        kind = optional(tool, "type", str) or "custom"
        if kind == "custom":
            tools.declare(tool, "input_schema")
        elif known := _CLIENT_TOOL.fullmatch(kind):
            tools.declare(tool, "input_schema", kind=known[1], **BUILT_IN.get(known[1], {}))
        else:
            tools.hosted[kind] = tool
    return tools


def _tool_choice(choice: Body) -> ToolChoice | None:
    match kind := choice.get("type"):
        case "auto" | "none":
            return ToolChoice(kind)
        case "any":
            return ToolChoice("required")
        case "tool":
            return ToolChoice("required", required(choice, "name", str))
    return None


def _usage(usage: Usage) -> Body:
    read, written = usage.cached_tokens or 0, usage.cache_write_tokens or 0
    return {
        # Anthropic counts what was read from the cache, or written to it, apart from the rest.
        "input_tokens": max(0, (usage.input_tokens or 0) - read - written),
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": usage.output_tokens or 0,
    }
