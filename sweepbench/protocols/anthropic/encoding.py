"""Writes a request for Anthropic's Messages API."""

import re
from collections.abc import Iterator
from typing import Any

from sweepbench.protocols.common import native
from sweepbench.protocols.common.lenient import as_count, as_object, as_objects, as_text
from sweepbench.protocols.common.openai_style import repaired_name, with_tools
from sweepbench.protocols.common.tool_schemas import tools_for
from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.messages import Message, Part, TextPart
from sweepbench.protocols.request import Request, ToolChoice, ToolSet, encode
from sweepbench.spec.model import ModelSpec

# Keys in `Completion.echo`: the reply's blocks, and a hash of the conversation that led to them.
BLOCKS, BOUND_TO = "content_blocks", "bound_to"
# The protocol requires a cap. This one is within every current model's, and needs no streaming.
DEFAULT_OUTPUT_CAP = 16_384

_THINKING = ("thinking", "redacted_thinking")
_MARKER = "cache_control"
Block = dict[str, Any]


def output_cap(model: ModelSpec, request: Request) -> int:
    budget = as_object(native.settings_of(model, request).get("thinking")).get("budget_tokens")
    return request.output_cap(model) or DEFAULT_OUTPUT_CAP + (as_count(budget) or 0)


def encode_request(model: ModelSpec, request: Request) -> bytes:
    settings = native.settings_of(model, request)
    marker = settings.pop(_MARKER, {"type": "ephemeral"})
    _translate(settings, request)
    start = native.count_system_messages(request.messages)
    system = [block for message in request.messages[:start] for block in _content(message)]
    turns = _turns(request, start)
    tools = tools_for(model, request.tools).encoded_by(_encode_tools)
    blocks = [*system, *(block for turn in turns for block in turn["content"])]
    # An agent that places its own breakpoints is measured with them alone.
    if marker and not any(_MARKER in block for block in blocks):
        for block in _breakpoints(request, system, turns):
            block[_MARKER] = marker
        if tools:
            # The tools come first in the cache, so they are shared even where the prompt is not.
            tools = b"".join((tools[:-2], b",", encode({_MARKER: marker})[1:], b"]"))
    fields = {"model": model.model, "max_tokens": output_cap(model, request), **settings}
    if system:
        fields["system"] = system
    return with_tools(fields | {"messages": turns}, tools)


def _translate(settings: dict[str, Any], request: Request) -> None:
    if stop := native.take_stop(settings, request):
        settings["stop_sequences"] = [*settings.get("stop_sequences", ()), *stop]
    output = dict(as_object(settings.pop("output_config", None)))
    if effort := settings.pop("reasoning_effort", None):
        output.setdefault("effort", {"none": "low", "minimal": "low"}.get(effort, effort))
    if (wanted := native.take_response_format(settings, request)) and wanted.json_schema:
        output["format"] = {"type": "json_schema", "schema": wanted.json_schema.get("schema")}
    if output:
        settings["output_config"] = output
    if choice := native.take_tool_choice(settings, request):
        settings["tool_choice"] = _tool_choice(choice)
    if settings.pop("parallel_tool_calls", True) is False:
        chosen = settings.get("tool_choice", {"type": "auto"})
        if chosen != {"type": "none"}:
            settings["tool_choice"] = chosen | {"disable_parallel_tool_use": True}
    if not request.tools:
        settings.pop("tool_choice", None)


def _tool_choice(choice: ToolChoice) -> Block:
    if choice.name is not None:
        return {"type": "tool", "name": choice.name}
    return {"type": "any" if choice.mode == "required" else choice.mode}


def _encode_tools(tools: ToolSet) -> bytes:
    declared = [
        {name: function[name] for name in ("name", "description") if function.get(name)}
        | {"input_schema": function.get("parameters") or {"type": "object"}}
        for function in tools.functions
    ]
    return encode(declared) if declared else b""


def _breakpoints(request: Request, system: list[Block], turns: list[Block]) -> list[Block]:
    """With the tools' own, these are the four that a request may have.

    The latest turn is marked for the next request to read. The turn before is marked because the
    provider looks back only 20 blocks, which a turn with many calls would exceed.
    """
    asked = [turn["content"][-1] for turn in turns if turn["role"] == "user"]
    is_forced = request.tool_choice is not None and request.tool_choice.name is not None
    # Writing costs extra, which a lone question would never earn back.
    may_go_on = len(asked) > 1 or request.stop or (request.tools and not is_forced)
    return [*system[-1:], *(asked[-2:] if may_go_on else ())]


def _turns(request: Request, start: int) -> list[Block]:
    turns: list[Block] = []
    for place, message in enumerate(request.messages[start:], start):
        role = "assistant" if message.role == "assistant" else "user"
        if role == "user":
            blocks = [_result(message)] if message.role == "tool" else _content(message)
        else:
            # Thinking is signed over all that came before it. After a hand-off or an edit has
            # changed that, the provider would refuse it, so it is left out.
            bound_to = message.echo.get(BOUND_TO)
            is_stale = bound_to is not None and bound_to != request.history_hashes[place]
            blocks = [
                b for b in _assistant_turn(message) if not (is_stale and b["type"] in _THINKING)
            ]
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    for turn in turns:
        turn["content"].sort(key=lambda block: block.get("type") != "tool_result")
    return turns


def _assistant_turn(message: Message) -> Iterator[Block]:
    """An assistant's turn in the order that the model wrote it, unless the agent has edited it."""
    echoed = as_objects(message.echo.get(BLOCKS))
    texts = [block for block in echoed if block.get("type") == "text"]
    uses = [block for block in echoed if block.get("type") == "tool_use"]
    if not (echoed and native.is_unedited(message, as_text(texts), len(uses))):
        yield from (block for block in echoed if block.get("type") in _THINKING)
        yield from _content(message)
        yield from map(_tool_use, message.calls)
        return
    calls = iter(message.calls)
    for block in echoed:
        if block.get("type") == "tool_use":
            yield _tool_use(next(calls))
        elif block.get("type") in _THINKING:
            yield block
        elif block.get("type") == "text" and as_text(block.get("text")).strip():
            yield {"type": "text", "text": block["text"]}


def _tool_use(call: RequestedCall) -> Block:
    name, arguments = repaired_name(call.name), call.arguments or {}
    return {"type": "tool_use", "id": _call_id(call.id), "name": name, "input": arguments}


def _result(message: Message) -> Block:
    result: Block = {"type": "tool_result", "tool_use_id": _call_id(message.call_id or "")}
    if content := _content(message):
        result["content"] = message.content if isinstance(message.content, str) else content
    # A breakpoint belongs on the result itself, and not on a part of it.
    if markers := [block.pop(_MARKER) for block in content if _MARKER in block]:
        result[_MARKER] = markers[-1]
    return result | {"is_error": True} if message.is_error and content else result


def _call_id(given: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", given) or "call"


def _content(message: Message) -> list[Block]:
    return [*map(_block, native.parts_of(message))]


def _block(part: Part) -> Block:
    if isinstance(part, TextPart):
        marker = as_object(part.original).get(_MARKER)
        return {"type": "text", "text": part.text} | ({_MARKER: marker} if marker else {})
    if (attached := native.attachment_in(part.block)) is None:
        return dict(part.block)
    source = {"type": "base64", "media_type": attached.media_type, "data": attached.data}
    return {
        "type": "image" if attached.is_image else "document",
        "source": {"type": "url", "url": attached.url} if attached.url else source,
    }
