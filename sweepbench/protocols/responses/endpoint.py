"""Answers a client over the Responses API."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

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
    event,
)
from sweepbench.protocols.messages import Message, OtherPart, Part, TextPart
from sweepbench.protocols.request import Request, ToolChoice

_UNSUPPORTED = {
    "conversation": "Send the history, or use `previous_response_id`.",
    "prompt": "A stored prompt is known only to OpenAI. Send its text as `instructions`.",
    "background": "Wait for the response instead.",
}


class ResponsesEndpoint:
    path = "/responses"
    error = staticmethod(openai_style.error_body)

    def __init__(self) -> None:
        # What OpenAI would have stored, by id: each response's conversation, and each output item.
        self._conversations: dict[str, list[Body]] = {}
        self._outputs: dict[str, Body] = {}

    def check_settings(self, body: Body) -> None:
        strict.refuse_settings(body, _UNSUPPORTED)

    def read(self, body: Body) -> Incoming:
        instructions, text = optional(body, "instructions", str), section(body, "text")
        system = [Message("system", instructions)] if instructions else []
        if not (messages := [*system, *_messages(self._conversation(body))]):
            raise RequestError("`input` must hold at least one message.")
        request = Request(
            messages,
            strict.tools_of(map(_function, objects(body, "tools"))),
            tool_choice=_tool_choice(body) if body.get("tools") else None,
            response_format=strict.format_of(section(text, "format")),
            max_output_tokens=strict.output_cap(body, "max_output_tokens"),
            params=strict.sampling(body),
        )
        effort = section(body, "reasoning").get("effort")
        tuning = strict.picked({"reasoning_effort": effort, "verbosity": text.get("verbosity")})
        return Incoming(request, optional(body, "model", str), tuning)

    def write(self, reply: Outgoing, body: Body) -> Body:
        response_id, output = f"resp_{reply.id}", [*_output(reply)]
        self._conversations[response_id] = [*self._conversation(body), *output]
        self._outputs |= {item["id"]: item for item in output}
        return {
            "id": response_id,
            "object": "response",
            "created_at": CREATED_AT,
            "model": reply.model,
            "status": "incomplete" if reply.is_cut_off else "completed",
            "error": None,
            "incomplete_details": {"reason": "max_output_tokens"} if reply.is_cut_off else None,
            "output": output,
            "parallel_tool_calls": body.get("parallel_tool_calls") is not False,
            "tool_choice": body.get("tool_choice") or "auto",
            "tools": body.get("tools") or [],
            "usage": _usage(reply.usage),
        }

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


def _messages(items: Iterable[Body]) -> list[Message]:
    messages: list[Message] = []
    for item in items:
        # The run's own record of the model's reasoning is sent in place of the client's.
        if item.get("type") == "reasoning":
            continue
        message = _message(item)
        last = messages[-1] if messages else None
        # One turn of the model is several items here: its text, and each of its calls.
        if last and last.role == message.role == "assistant" and (last.calls or message.calls):
            calls = last.calls + message.calls
            messages[-1] = replace(last, content=last.text + message.text, calls=calls)
        else:
            messages.append(message)
    return messages


def _message(item: Body) -> Message:
    match kind := item.get("type") or "message":
        case "message":
            return Message(strict.role_of(item), _content(item, "content"))
        case "function_call":
            call = strict.call_of(required(item, "call_id", str), item)
            return Message("assistant", "", calls=(call,))
        case "function_call_output":
            return Message("tool", _content(item, "output"), call_id=required(item, "call_id", str))
    raise unsupported(f"an input item of type {kind!r}")


def _content(item: Body, name: str) -> str | tuple[Part, ...]:
    return strict.content_of(map(_part, strict.blocks(item, name)))


def _part(block: Body) -> Part:
    match block:
        case {"type": "text" | "input_text" | "output_text", "text": str(text)}:
            return TextPart(text)
        case {"type": "refusal", "refusal": str(text)}:
            return TextPart(text)
        case {"type": "input_image", "image_url": str(url)}:
            image = {"url": url} | strict.picked(block, "detail")
            return OtherPart({"type": "image_url", "image_url": image})
        case {"type": "input_file", "file_data": str()}:
            file = strict.picked(block, "file_data", "filename")
            return OtherPart({"type": "file", "file": file})
    raise unsupported(f"this content of type {block.get('type')!r}", "Send a file's own data.")


def _function(tool: Body) -> Body:
    if tool.get("type") != "function":
        raise strict.hosted_tool(tool)
    return tool


def _tool_choice(body: Body) -> ToolChoice | None:
    match choice := body.get("tool_choice"):
        case None:
            return None
        case "auto" | "none" | "required":
            return ToolChoice(choice)
        case {"type": "function", "name": str(name)}:
            return ToolChoice("required", name)
    raise unsupported(f"the tool_choice {choice!r}")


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
        yield {
            "type": "function_call",
            "id": f"fc_{reply.id}_{place}",
            "status": "completed",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.raw_arguments or "{}",
        }


def _item_events(item: Body, index: int) -> Iterator[Event]:
    is_text = item["type"] == "message"
    empty: Body = {"content": []} if is_text else {"arguments": ""}
    begun = item | empty | {"status": "in_progress"}
    at = {"item_id": item["id"], "output_index": index}
    yield event("response.output_item.added", output_index=index, item=begun)
    if is_text:
        [part] = item["content"]
        at["content_index"] = 0
        yield event("response.content_part.added", **at, part=part | {"text": ""})
        yield event("response.output_text.delta", **at, delta=part["text"], logprobs=[])
        yield event("response.output_text.done", **at, text=part["text"], logprobs=[])
        yield event("response.content_part.done", **at, part=part)
    else:
        whole = strict.picked(item, "name", "arguments")
        yield event("response.function_call_arguments.delta", **at, delta=item["arguments"])
        yield event("response.function_call_arguments.done", **at, **whole)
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
