"""Calls a provider over the Messages API."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from sweepbench.protocols.common import native, passing
from sweepbench.protocols.common.lenient import as_count, as_object, as_objects, as_text, stated
from sweepbench.protocols.common.openai_style import repaired_name
from sweepbench.protocols.common.replies import checked, no_message_in, read_calls, reported_cost
from sweepbench.protocols.common.thinking import join_thinking
from sweepbench.protocols.common.tool_schemas import for_claudes_grammar, tools_for
from sweepbench.protocols.completion import Completion, RequestedCall, Usage, parse_arguments
from sweepbench.protocols.messages import Message, Part, TextPart
from sweepbench.protocols.request import Request, ToolChoice, ToolSet, encode
from sweepbench.protocols.wire import Json, Stream, Wire, with_tools
from sweepbench.spec.model import ModelSpec

# A longer reply may take over ten minutes, which the provider allows only for a stream.
_LARGEST_PLAIN_CAP = 21_333
# Keys in `Completion.echo`: the reply's blocks, and a hash of the conversation that led to them.
_BLOCKS, _BOUND_TO = "content_blocks", "bound_to"
# The protocol requires a cap. This one is within every current model's, and needs no streaming.
_DEFAULT_OUTPUT_CAP = 16_384

_THINKING = ("thinking", "redacted_thinking")
_MARKER = "cache_control"
_LEAST_BUDGET = 1024
# The provider compiles a grammar for at most this many tools.
_MOST_STRICT = 20
# The protocol can ask for a schema, but not for any object.
_ASK_FOR_JSON = "Reply with one JSON object, without a code fence or any other text."
_IN_PIECES = {"text", "thinking", "signature", "partial_json", "content", "encrypted_content"}


class MessagesWire(Wire):
    # The later version refuses `temperature` for every model, and other servers do not know it.
    headers: Mapping[str, str] = {"anthropic-version": "2023-06-01"}

    def path(self, model: ModelSpec) -> str:
        return "/messages"

    def must_stream(self, model: ModelSpec, request: Request) -> bool:
        return _output_cap(model, request) > _LARGEST_PLAIN_CAP

    def stream(self, model: ModelSpec) -> Stream:
        return MessagesStream(self.path(model), {"stream": True})

    def settings(self, model: ModelSpec, request: Request) -> Json:
        settings = native.settings_of(model, request)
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
        return settings

    def encode(self, model: ModelSpec, request: Request) -> bytes:
        start, cap = native.count_system_messages(request.messages), _output_cap(model, request)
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
            settings, tools = self.settings(model, request), offered.encoded_by(_encode_tools)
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

    def _completion(self, body: Json, id_stem: str, request: Request | None) -> Completion:
        if not isinstance(body.get("content"), list):
            raise no_message_in(body)
        blocks = as_objects(body["content"])
        uses = [b | {"arguments": b.get("input")} for b in blocks if b.get("type") == "tool_use"]
        echo: Json = {_BLOCKS: blocks}
        if request is not None:
            echo[_BOUND_TO] = request.history_hashes[-1]
        stop_reason = as_text(body.get("stop_reason"))
        why = as_text(as_object(body.get("stop_details")).get("explanation"))
        completion = Completion(
            text=as_text([block for block in blocks if block.get("type") == "text"]),
            calls=read_calls(uses, "id", id_stem),
            refusal=why if why and stop_reason == "refusal" else None,
            finish_reason=stop_reason or None,
            echo=echo,
            thinking=join_thinking(*(as_text(block.get("thinking")) for block in blocks)),
        )
        # The client of a hosted tool or of compaction knows how to go on from these.
        is_paused = stop_reason in ("pause_turn", "compaction") and request and request.source
        return completion if is_paused else checked(completion, why)

    def usage(self, body: Any) -> Usage:
        """Here `input_tokens` leaves out what was read from the cache or written to it."""
        usage = as_object(as_object(body).get("usage"))
        read = as_count(usage.get("cache_read_input_tokens"))
        written = as_count(usage.get("cache_creation_input_tokens"))
        output_tokens = as_count(usage.get("output_tokens"))
        input_tokens = (as_count(usage.get("input_tokens")) or 0) + (read or 0) + (written or 0)
        if not input_tokens:
            return Usage(output_tokens=output_tokens or None)
        for_an_hour = as_object(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")
        tier = "fast" if usage.get("speed") == "fast" else as_text(usage.get("service_tier"))
        return Usage(
            input_tokens,
            output_tokens,
            read,
            written,
            as_count(as_object(usage.get("output_tokens_details")).get("thinking_tokens")),
            long_cache_write_tokens=as_count(for_an_hour),
            service_tier=tier or None,
            reported_cost_usd=reported_cost(usage),
            region=as_text(usage.get("inference_geo")) or None,
            used_hosted_tool=bool(
                as_object(usage.get("server_tool_use")).get("web_search_requests")
            ),
        )


def _output_cap(model: ModelSpec, request: Request) -> int:
    budget = _thinking_budget(native.settings_of(model, request))
    cap = request.output_cap(model) or _DEFAULT_OUTPUT_CAP + budget
    if cap <= _thinking_budget(model.params):
        # The caller chose its cap for a model that does not think, and the spec has this one think.
        return min(cap + budget, model.max_output_tokens or cap + budget)
    return cap


def has_room_to_think(model: ModelSpec, request: Request) -> bool:
    """The budget must be below the cap. A caller whose own cap breaks that rule knows better."""
    cap = _output_cap(model, request)
    return cap == request.own_output_cap or _thinking_budget(request.params) < cap


def has_strict_tools(tools: ToolSet) -> bool:
    return 0 < sum(bool(function.get("strict")) for function in tools.functions) <= _MOST_STRICT


def _thinking_budget(settings: Mapping[str, Any]) -> int:
    return as_count(as_object(settings.get("thinking")).get("budget_tokens")) or 0


def _tool_choice(choice: ToolChoice) -> Json:
    if choice.name is not None:
        return {"type": "tool", "name": choice.name}
    return {"type": "any" if choice.mode == "required" else choice.mode}


def _encode_tools(tools: ToolSet) -> bytes:
    declare = _strictly_declared if has_strict_tools(tools) else _declared
    return ToolSet(map(declare, tools.functions)).as_json


def _declared(function: Json) -> Json:
    named = {name: function[name] for name in ("name", "description") if function.get(name)}
    return named | {"input_schema": function.get("parameters") or {"type": "object"}}


def _strictly_declared(function: Json) -> Json:
    tool = _declared(function)
    strict = {"strict": True, "input_schema": for_claudes_grammar(tool["input_schema"])}
    return tool | strict if function.get("strict") else tool


def _breakpoints(request: Request, system: list[Json], turns: list[Json]) -> list[Json]:
    """With the tools' own, these are the four that a request may have.

    The latest turn is marked for the next request to read. The turn before is marked because the
    provider looks back only 20 blocks, which a turn with many calls would exceed.
    """
    asked = [turn["content"][-1] for turn in turns if turn["role"] == "user"]
    is_forced = request.tool_choice is not None and request.tool_choice.name is not None
    # Writing costs extra, which a lone question would never earn back.
    may_go_on = len(asked) > 1 or request.stop or (request.tools and not is_forced)
    return [*system[-1:], *(asked[-2:] if may_go_on else ())]


def _turns(request: Request, start: int) -> list[Json]:
    turns = []
    for place, message in enumerate(request.messages[start:], start):
        turn = _turn(message)
        # Thinking is signed over all that came before it. After a hand-off or an edit has
        # changed that, the provider would refuse it, so it is left out.
        bound_to = message.echo.get(_BOUND_TO)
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


def _assistant_turn(message: Message) -> Iterator[Json]:
    """An assistant's turn in the order that the model wrote it, unless the agent has edited it."""
    echoed = as_objects(message.echo.get(_BLOCKS))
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


def _tool_use(call: RequestedCall) -> Json:
    name, arguments = repaired_name(call.name), call.arguments or {}
    return {"type": "tool_use", "id": _call_id(call.id), "name": name, "input": arguments}


def _result(message: Message) -> Json:
    result: Json = {"type": "tool_result", "tool_use_id": _call_id(message.call_id or "")}
    if content := _content(message):
        result["content"] = message.content if isinstance(message.content, str) else content
    # A breakpoint belongs on the result itself, and not on a part of it.
    if markers := [block.pop(_MARKER) for block in content if _MARKER in block]:
        result[_MARKER] = markers[-1]
    return result | {"is_error": True} if message.is_error and content else result


def _call_id(given: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", given) or "call"


def _content(message: Message) -> list[Json]:
    return [*map(_block, native.parts_of(message))]


def _block(part: Part) -> Json:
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


@dataclass
class MessagesStream(Stream):
    _blocks: dict[int | None, Json] = field(default_factory=dict)

    def _add(self, event: Json) -> None:
        index, delta = as_count(event.get("index")), as_object(event.get("delta"))
        match event.get("type"):
            case "message_start":
                self._body = as_object(event.get("message"))
            case "content_block_start":
                self._blocks[index] = as_object(event.get("content_block"))
                self.has_output = True
            case "content_block_delta":
                self._is_damaged |= index not in self._blocks
                block = self._blocks.get(index, {})
                for name in delta.keys() & _IN_PIECES:
                    block[name] = as_text(block.get(name)) + as_text(delta[name])
                if "citation" in delta:
                    block["citations"] = [*as_objects(block.get("citations")), delta["citation"]]
            case "message_delta":
                # Its counts are totals so far, and it may leave out those that have not changed.
                usage = as_object(self._body.get("usage")) | stated(as_object(event.get("usage")))
                rest = {k: v for k, v in stated(event).items() if k not in ("type", "delta")}
                self._body |= delta | rest | {"usage": usage}
            case "message_stop":
                self._has_ended = bool(self._body.get("stop_reason"))
                self.is_closed = True

    def _whole(self) -> Json:
        for block in self._blocks.values():
            if written := as_text(block.pop("partial_json", None)):
                # Broken arguments stay text, so that the call is read as malformed.
                arguments = parse_arguments(written)
                block["input"] = written if arguments is None else arguments
        return self._body | {"content": list(self._blocks.values())}
