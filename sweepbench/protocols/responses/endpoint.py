"""Answers a client over the Responses API."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile

from sweepbench.protocols.common import strict
from sweepbench.protocols.common.client_tools import BUILT_IN, custom_parameters
from sweepbench.protocols.common.lenient import as_objects, as_text, stated
from sweepbench.protocols.common.strict import objects, optional, required, section
from sweepbench.protocols.common.tool_schemas import can_be_strict
from sweepbench.protocols.completion import Usage
from sweepbench.protocols.endpoint import (
    CREATED_AT,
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
from sweepbench.protocols.responses.calls import (
    as_function_call,
    call_item,
    is_call,
    is_client_tool,
    is_result,
)
from sweepbench.protocols.responses.wire import is_commentary
from sweepbench.protocols.source import Declarations

_HOLD_TOOLS = ("additional_tools", "tool_search_output")


class ResponsesEndpoint(Endpoint):
    translated = frozenset(
        {*strict.SAMPLING, "tool_choice", "parallel_tool_calls", "store", "reasoning.effort"}
        | {"text.format", "text.verbosity"}
    )
    refused: Mapping[str, str] = {
        "conversation": "Send the history, or use `previous_response_id`.",
        "prompt": "A stored prompt is known only to OpenAI. Send its text as `instructions`.",
        "background": "Wait for the response instead.",
    }

    def __init__(self) -> None:
        # What OpenAI would have stored, by id: each response's conversation, and each output item.
        self._conversations: dict[str, list[Body]] = {}
        self._outputs: dict[str, Body] = {}

    def read(self, body: Body) -> Incoming:
        instructions, text = optional(body, "instructions", str), section(body, "text")
        items, tools = self._conversation(body), strict.Tools()
        # Items add tools too: `additional_tools`, and the result of a search for tools.
        for holder in (body, *(item for item in items if item.get("type") in _HOLD_TOOLS)):
            _read_tools(objects(holder, "tools"), tools)
        preamble = [*takewhile(lambda item: not _is_message(item), items)]
        messages = _messages(items[len(preamble) :], tools.declarations)
        if isinstance(body.get("input"), str) and len(items) == 1:
            messages = [messages[0].written_as({"input": body["input"]})]
        if instructions:
            system = Message("system", instructions)
            messages.insert(0, system.written_as({"instructions": instructions}))
        if not messages:
            raise RequestError("`input` must hold at least one message.")
        request = Request(
            messages,
            tools.as_functions(),
            tool_choice=_tool_choice(body) if tools.declarations else None,
            response_format=strict.format_of(section(text, "format")),
            max_output_tokens=strict.output_cap(body, "max_output_tokens"),
            params=strict.sampling(body | {"tools": tools.declarations}),
        )
        effort = section(body, "reasoning").get("effort")
        kinds = [item.get("type") for item in items if not _is_message(item)]
        return Incoming(
            request,
            tools.source("responses", body, preamble=preamble),
            optional(body, "model", str),
            strict.picked({"reasoning_effort": effort, "verbosity": text.get("verbosity")}),
            strict.settings_in(body, "input", "instructions", "previous_response_id"),
            [f"an item of type {k!r}" for k in kinds if k not in ("reasoning", *_HOLD_TOOLS)]
            + strict.unread(body, request, section(text, "format")),
        )

    def write(self, reply: Outgoing, body: Body) -> Body:
        written = {
            "id": f"resp_{reply.id}",
            "object": "response",
            "created_at": CREATED_AT,
            "model": reply.model,
            "status": "incomplete" if reply.is_cut_off else "completed",
            "error": None,
            "incomplete_details": {"reason": "max_output_tokens"} if reply.is_cut_off else None,
            "output": [*_output(reply)],
            "parallel_tool_calls": body.get("parallel_tool_calls") is not False,
            "tool_choice": body.get("tool_choice") or "auto",
            "usage": _usage(reply.usage),
        } | stated(reply.native)
        output = written["output"] = as_objects(written["output"])
        self._conversations[str(written["id"])] = [*self._conversation(body), *output]
        self._outputs |= {str(item.get("id")): item for item in output}
        # The provider repeats these as it got them, which is with the treatments.
        asked = strict.picked(body, "previous_response_id") | {"tools": body.get("tools") or []}
        return written | asked | {"instructions": body.get("instructions")}

    def events(self, written: Body, body: Body) -> Iterator[Event]:
        begun: Body = written | {"status": "in_progress", "output": [], "usage": None}
        events = [event(f"response.{name}", response=begun) for name in ("created", "in_progress")]
        for index, item in enumerate(written["output"]):
            events += _item_events(item, index)
        events.append(event(f"response.{written['status']}", response=written))
        for number, (name, data) in enumerate(events):
            assert isinstance(data, dict)
            yield name, data | {"sequence_number": number}

    def _conversation(self, body: Body) -> list[Body]:
        """The request's items, with those that it only refers to."""
        previous = optional(body, "previous_response_id", str)
        if previous and previous not in self._conversations:
            raise _not_stored(previous)
        given = body.get("input")
        new = [{"role": "user", "content": given}] if isinstance(given, str) else None
        items = map(self._resolved, new or objects(body, "input"))
        return [*self._conversations.get(previous or "", ()), *items]

    def _resolved(self, item: Body) -> Body:
        if item.get("type") != "item_reference":
            return item
        if (item_id := required(item, "id", str)) not in self._outputs:
            raise _not_stored(item_id)
        return self._outputs[item_id]


def _not_stored(name: str) -> RequestError:
    return RequestError(f"Nothing in this run has the id {name[:100]!r}.", code="not_found")


def _is_message(item: Body) -> bool:
    return (item.get("type") or "message") == "message" or is_call(item) or is_result(item)


def _messages(items: Iterable[Body], declarations: Declarations) -> list[Message]:
    """One turn of the model is several items here: its reasoning, its text and each call."""
    groups: list[list[Body]] = []
    for item in items:
        last = groups[-1] if groups else []
        # Two answers in a row are two turns, which the client has written itself.
        is_second = _is_answer(item) and any(map(_is_answer, last)) and not any(map(is_call, last))
        goes_on = last and _is_models(last[0]) and _is_models(item) and not is_second
        if goes_on or item.get("type") == "additional_tools":
            last.append(item)
        else:
            groups.append([item])
    return [_message(group, declarations).written_as(*group) for group in groups]


def _is_models(item: Body) -> bool:
    is_said = (item.get("type") or "message") == "message"
    return strict.role_of(item) == "assistant" if is_said else not is_result(item)


def _is_answer(item: Body) -> bool:
    return item.get("role") == "assistant" and not is_commentary(item)


def _message(items: list[Body], declarations: Declarations) -> Message:
    first = items[0]
    if is_result(first):
        call_id = optional(first, "call_id", str) or required(first, "id", str)
        failed = first.get("status") == "failed" or None
        return Message("tool", _result(first), call_id=call_id, is_error=failed)
    if not _is_models(first):
        return Message(strict.role_of(first), _content(first, "content"))
    said = [part for item in items if _is_answer(item) for part in strict.blocks(item, "content")]
    calls = [
        strict.call_of(required(item, "call_id", str), as_function_call(item, declarations))
        for item in items
        if is_call(item)
    ]
    return Message("assistant", strict.content_of(map(_part, said), ""), calls=tuple(calls))


def _result(item: Body) -> str | tuple[Part, ...]:
    match item["type"]:
        case "computer_call_output":
            return (_part(section(item, "output")),)
        case "shell_call_output":
            return encode(item.get("output")).decode()
        case "tool_search_output":
            names = (str(tool.get("name")) for tool in objects(item, "tools"))
            return f"Found: {', '.join(names) or 'no tool'}"
    return _content(item, "output") or as_text(item.get("status"))


def _content(item: Body, name: str) -> str | tuple[Part, ...]:
    return strict.content_of(map(_part, strict.blocks(item, name)))


def _part(block: Body) -> Part:
    match block:
        case {"type": "text" | "input_text" | "output_text", "text": str(text)}:
            return TextPart(text)
        case {"type": "refusal", "refusal": str(text)}:
            return TextPart(text)
        case {"type": "input_image" | "computer_screenshot", "image_url": str(url)}:
            image = {"url": url} | strict.picked(block, "detail")
            return OtherPart({"type": "image_url", "image_url": image})
        case {"type": "input_file", "file_data": str()}:
            file = strict.picked(block, "file_data", "filename")
            return OtherPart({"type": "file", "file": file})
    return OtherPart({**block, "type": required(block, "type", str)})


def _read_tools(written: list[Body], tools: strict.Tools, namespace: str | None = None) -> None:
    for tool in written:
        kind = required(tool, "type", str)
        if kind == "namespace" and namespace is None:
            _read_tools(objects(tool, "tools"), tools, required(tool, "name", str))
        elif not is_client_tool(tool):
            tools.hosted[kind] = tool
        elif kind == "function":
            # Left unset, `strict` is on wherever it can be.
            is_strict = tool.get("strict", can_be_strict(tool.get("parameters")))
            tools.declare(tool, namespace=namespace, strict=is_strict)
        elif kind == "custom":
            tools.declare(tool, kind=kind, namespace=namespace, parameters=custom_parameters(tool))
        else:
            implied: Body = {"name": kind, **BUILT_IN.get(kind, {})}
            tools.declare(tool, kind=kind, **implied)


def _tool_choice(body: Body) -> ToolChoice | None:
    match choice := body.get("tool_choice"):
        case "auto" | "none" | "required":
            return ToolChoice(choice)
        case {"type": "function" | "custom", "name": str(name)}:
            return ToolChoice("required", name)
        case {"type": "apply_patch" | "shell" as name}:
            return ToolChoice("required", name)
    return None


def _output(reply: Outgoing) -> Iterator[Body]:
    text, calls = reply.completion.text, reply.completion.calls
    if text or not calls:
        yield {
            "type": "message",
            "id": f"msg_{reply.id}",
            "status": "completed",
            "role": "assistant",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }
    for place, call in enumerate(calls):
        item = call_item(call, call.as_function, reply.declarations)
        yield item | {"id": f"fc_{reply.id}_{place}", "status": "completed"}


def _item_events(item: Body, index: int) -> Iterator[Event]:
    kind, at = as_text(item.get("type")), {"item_id": item.get("id"), "output_index": index}
    field = {"function_call": "arguments", "custom_tool_call": "input"}.get(kind)
    empty: Body = {"content": []} if kind == "message" else {field: ""} if field else {}
    begun = item | empty | ({"status": "in_progress"} if empty else {})
    yield event("response.output_item.added", output_index=index, item=begun)
    if field:
        whole = strict.picked(item, "name", field)
        yield event(f"response.{kind}_{field}.delta", **at, delta=item.get(field))
        yield event(f"response.{kind}_{field}.done", **at, **whole)
    for place, part in enumerate(as_objects(item.get("content")) if kind == "message" else ()):
        at["content_index"], text = place, as_text(part.get("text"))
        yield event("response.content_part.added", **at, part=part | {"text": ""})
        yield event("response.output_text.delta", **at, delta=text, logprobs=[])
        yield event("response.output_text.done", **at, text=text, logprobs=[])
        yield event("response.content_part.done", **at, part=part)
    yield event("response.output_item.done", output_index=index, item=item)


def _usage(usage: Usage) -> Body | None:
    if usage.total is None:
        return None
    return {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "total_tokens": usage.total,
        "input_tokens_details": {
            "cached_tokens": usage.cached_tokens or 0,
            "cache_write_tokens": usage.cache_write_tokens or 0,
        },
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens or 0},
    }
