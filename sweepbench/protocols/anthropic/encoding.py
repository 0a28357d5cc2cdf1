"""Writes a request for Anthropic's Messages API."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sweepbench.protocols.common import native, passing
from sweepbench.protocols.common.lenient import as_count, as_object, as_objects, as_text
from sweepbench.protocols.common.openai_style import repaired_name, with_tools
from sweepbench.protocols.common.tool_schemas import for_claudes_grammar, tools_for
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
_LEAST_BUDGET = 1024
# The provider compiles a grammar for at most this many tools.
_MOST_STRICT = 20
# The protocol can ask for a schema, but not for any object.
_ASK_FOR_JSON = "Reply with one JSON object, without a code fence or any other text."
Block = dict[str, Any]


def output_cap(model: ModelSpec, request: Request) -> int:
    budget = _thinking_budget(native.settings_of(model, request))
    cap = request.output_cap(model) or DEFAULT_OUTPUT_CAP + budget
    if cap <= _thinking_budget(model.params):
        # The caller chose its cap for a model that does not think, and the spec has this one think.
        return min(cap + budget, model.max_output_tokens or cap + budget)
    return cap


def has_room_to_think(model: ModelSpec, request: Request) -> bool:
    """The budget must be below the cap. A caller whose own cap breaks that rule knows better."""
    cap = output_cap(model, request)
    return cap == request.own_output_cap or _thinking_budget(request.params) < cap


def has_strict_tools(tools: ToolSet) -> bool:
    return 0 < sum(bool(function.get("strict")) for function in tools.functions) <= _MOST_STRICT


def _thinking_budget(settings: Mapping[str, Any]) -> int:
    return as_count(as_object(settings.get("thinking")).get("budget_tokens")) or 0


def settings_for(model: ModelSpec, request: Request) -> Block:
    settings = native.settings_of(model, request)
    _translate(settings, request)
    return settings


def encode_request(model: ModelSpec, request: Request) -> bytes:
    start, cap = native.count_system_messages(request.messages), output_cap(model, request)
    offered, turns = tools_for(model, request.tools), _turns(request, start)
    prompts = [_turn(message)["content"] for message in request.messages[:start]]
    system: Any = [block for prompt in prompts for block in passing.as_blocks(prompt)]
    if source := request.passes_to(model):
        settings = dict(request.params)
        tools = ToolSet(passing.tools(source, offered, _declared)).as_json
        turns = passing.with_edited_tools(turns, source, offered)
        is_alone = len(prompts) == 1 and not source.preamble
        system = prompts[0] if is_alone else [*source.preamble, *system]
    else:
        settings, tools = settings_for(model, request), offered.encoded_by(_encode_tools)
        if request.response_format and not request.response_format.json_schema:
            system.append({"type": "text", "text": _ASK_FOR_JSON})
        marker = settings.pop(_MARKER, {"type": "ephemeral"})
        blocks = [*system, *(block for turn in turns for block in turn["content"])]
        # An agent that places its own breakpoints is measured with them alone.
        if marker and not any(_MARKER in block for block in blocks):
            for block in _breakpoints(request, system, turns):
                block[_MARKER] = marker
            if tools:
                # The tools come first in the cache, so prompts that differ still share them.
                tools = b"".join((tools[:-2], b",", encode({_MARKER: marker})[1:], b"]"))
    if not has_room_to_think(model, request):
        # Half of the cap is left for the reply.
        thinking = settings.pop("thinking") | {"budget_tokens": max(_LEAST_BUDGET, cap // 2)}
        settings |= {"thinking": thinking} if cap > _LEAST_BUDGET else {}
    fields = {"model": model.model, "max_tokens": cap, **settings}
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
        schema = for_claudes_grammar(wanted.json_schema.get("schema") or {})
        output["format"] = {"type": "json_schema", "schema": schema}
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
    declare = _strictly_declared if has_strict_tools(tools) else _declared
    return ToolSet(map(declare, tools.functions)).as_json


def _declared(function: Block) -> Block:
    named = {name: function[name] for name in ("name", "description") if function.get(name)}
    return named | {"input_schema": function.get("parameters") or {"type": "object"}}


def _strictly_declared(function: Block) -> Block:
    tool = _declared(function)
    strict = {"strict": True, "input_schema": for_claudes_grammar(tool["input_schema"])}
    return tool | strict if function.get("strict") else tool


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
    turns = []
    for place, message in enumerate(request.messages[start:], start):
        turn = _turn(message)
        # Thinking is signed over all that came before it. After a hand-off or an edit has
        # changed that, the provider would refuse it, so it is left out.
        bound_to = message.echo.get(BOUND_TO)
        if bound_to is not None and bound_to != request.history_hashes[place]:
            turn = {**turn, "content": [b for b in turn["content"] if b["type"] not in _THINKING]}
        turns.append((message, turn))
    return passing.join_turns(turns, "content")


def _turn(message: Message) -> Mapping[str, Any]:
    if verbatim := message.verbatim:
        return verbatim[0]
    if message.role == "assistant":
        return {"role": "assistant", "content": [*_assistant_turn(message)]}
    if message.written is None:
        blocks = [_result(message)] if message.role == "tool" else _content(message)
        return {"role": "user", "content": blocks}
    [turn] = message.written.items
    if message.role != "tool":
        return {**turn, "content": passing.edited_content(message, turn["content"], _block)}
    [result] = turn["content"]
    content = passing.edited_content(message, result.get("content"), _block)
    return {**turn, "content": [result | {"content": content, "is_error": bool(message.is_error)}]}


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
