"""Calls a provider over Chat Completions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from sweepbench.protocols.chat.stream import ChatStream
from sweepbench.protocols.common import openai_style, passing
from sweepbench.protocols.common.client_tools import custom_input
from sweepbench.protocols.common.endings import checked
from sweepbench.protocols.common.lenient import as_object, as_objects, as_text
from sweepbench.protocols.common.thinking import AS_WRITTEN, join_thinking, split_thinking
from sweepbench.protocols.common.tool_schemas import tools_for
from sweepbench.protocols.completion import Completion, ErrorInBody, RequestedCall
from sweepbench.protocols.messages import Message, Part
from sweepbench.protocols.request import Request, ToolSet
from sweepbench.protocols.source import Declarations
from sweepbench.protocols.wire import Json
from sweepbench.spec.model import ModelSpec

# Reasoning that the provider wants back on the next turn.
_ECHOED_FIELDS = ("reasoning_details", "reasoning_content", "extra_content")
_THINKING_PARTS = ("thinking", "reasoning")


class ChatWire:
    headers: Mapping[str, str] = {}
    auth_headers = staticmethod(openai_style.auth_headers)
    usage = staticmethod(openai_style.read_usage)
    served_model = staticmethod(openai_style.read_served_model)

    def path(self, model: ModelSpec) -> str:
        return "/chat/completions"

    def must_stream(self, model: ModelSpec, request: Request) -> bool:
        return False

    def stream(self, model: ModelSpec) -> ChatStream:
        asked = {"stream_options": {"include_usage": True}}
        options = asked if model.preset.accepts_stream_options else {}
        return ChatStream(self.path(model), {"stream": True, **options})

    def settings(self, model: ModelSpec, request: Request) -> Json:
        return openai_style.chat_settings(model, request)

    def encode(self, model: ModelSpec, request: Request) -> bytes:
        preset, tools = model.preset, tools_for(model, request.tools)
        cap_field: str = preset.output_cap_field
        if source := request.passes_to(model):
            fields, declarations = dict(request.params), source.declarations
            declared = passing.tools(source, tools, lambda f: {"type": "function", "function": f})
            tools = ToolSet(declared)
            if not (model.provider or model.max_output_tokens):
                cap_field = source.cap_field or cap_field
        else:
            fields, declarations = self.settings(model, request), {}
        messages = [_sent(each, declarations) for each in _sendable(request.messages)]
        fields = {"model": model.model, **fields, "messages": [_fit(m, model) for m in messages]}
        if "seed" in fields:
            fields.setdefault(preset.seed_field, fields.pop("seed"))
        if cap := request.output_cap(model):
            fields[cap_field] = cap
        return openai_style.with_tools(fields, tools.as_json)

    def decode(self, body: Any, id_stem: str, request: Request | None = None) -> Completion:
        if not isinstance(body, dict) or body.get("error"):
            raise ErrorInBody(body)
        choice = next(iter(as_objects(body.get("choices"))), {})
        message = choice.get("message")
        finish_reason = as_text(choice.get("finish_reason")) or None
        if choice.get("error"):
            raise ErrorInBody(choice["error"])
        if not isinstance(message, dict) and finish_reason in (None, "stop"):
            raise openai_style.no_message_in(body)
        message = as_object(message)
        calls = [function_in(c) | c for c in as_objects(message.get("tool_calls"))]
        completion = Completion(
            text=_text(message),
            calls=openai_style.read_calls(calls, "id", id_stem),
            refusal=as_text(message.get("refusal")) or None,
            finish_reason=finish_reason,
            echo=_echo(message),
            thinking=_thinking(message),
        )
        completion = checked(completion, as_text(choice.get("native_finish_reason")))
        usage = as_object(body.get("usage"))
        is_unread = usage.get("prompt_tokens") == 0 == usage.get("completion_tokens")
        if is_unread and completion.is_empty and not (completion.ending or completion.thinking):
            raise ErrorInBody("the reply is empty, and the server counted no tokens")
        return completion


def _sendable(messages: Sequence[Message]) -> Iterator[Message]:
    """A tool's message may hold only text, so its images follow the turn's results."""
    for role, group in groupby(messages, lambda message: message.role):
        moved: list[Part] = []
        for message in group:
            parts = message.other_parts if role == "tool" and not message.written else []
            if parts and all(part.block.get("type") in ("image_url", "file") for part in parts):
                moved += parts
                yield replace(message, content=message.text or "See the next message.")
            else:
                yield message
        if moved:
            yield Message("user", tuple(moved))


def _sent(message: Message, declarations: Declarations) -> Mapping[str, Any]:
    if verbatim := message.verbatim:
        return verbatim[0]
    if message.written and message.role != "assistant":
        [item] = message.written.items
        content = passing.edited_content(message, item.get("content"), openai_style.chat_part)
        return {**item, "content": content}
    return chat_message(message, declarations)


def _fit(message: Mapping[str, Any], model: ModelSpec) -> Mapping[str, Any]:
    preset = model.preset
    # Other providers refuse OpenAI's newer name for the system, or ignore what it says.
    if message["role"] == "developer" and model.provider and not preset.is_openais:
        message = {**message, "role": "system"}
    if "name" in message and not preset.accepts_message_names:
        message = {key: value for key, value in message.items() if key != "name"}
    return message


def chat_message(message: Message, declarations: Declarations | None = None) -> dict[str, Any]:
    content = message.content
    written = as_text(message.echo.get(AS_WRITTEN))
    if written and split_thinking(written)[1] == content:
        content = written
    said = content if isinstance(content, str) else [*map(openai_style.chat_part, content)]
    sent: dict[str, Any] = {"role": message.role, "content": said}
    if message.name is not None:
        sent["name"] = message.name
    if message.calls:
        sent["content"] = sent["content"] or None
        sent["tool_calls"] = [
            tool_call(call, openai_style.function_of(call), declarations or {})
            | ({"extra_content": call.echo} if call.echo else {})
            for call in message.calls
        ]
    if message.call_id is not None:
        sent["tool_call_id"] = message.call_id
    echoed = (*_ECHOED_FIELDS, "reasoning")
    return sent | {name: message.echo[name] for name in echoed if name in message.echo}


def _echo(message: dict[str, Any]) -> dict[str, Any]:
    echo = {name: message[name] for name in _ECHOED_FIELDS if message.get(name)}
    # vLLM, Ollama and Groq say `reasoning`, and a model needs it to go on from its own calls.
    # Beside one of the other fields it only repeats that field.
    if not echo and message.get("reasoning") and message.get("tool_calls"):
        echo["reasoning"] = message["reasoning"]
    return echo


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    parts = [part for part in as_objects(content) if part.get("type") not in _THINKING_PARTS]
    return as_text(parts if isinstance(content, list) else content)


def _thinking(message: dict[str, Any]) -> str:
    """A server that gives it in several fields gives the same in each."""
    parts = [p for p in as_objects(message.get("content")) if p.get("type") in _THINKING_PARTS]
    details = as_objects(message.get("reasoning_details"))
    return join_thinking(
        as_text(message.get("reasoning_content"))
        or as_text(message.get("reasoning"))
        or "".join(as_text(detail.get("text") or detail.get("summary")) for detail in details)
        or "".join(as_text(part.get("thinking") or part.get("text")) for part in parts)
    )


def function_in(call: Json) -> Json:
    """The name and the arguments of a call to a function or a custom tool."""
    if custom := as_object(call.get("custom")):
        return {"name": custom.get("name"), "arguments": {"input": custom.get("input")}}
    return as_object(call.get("function"))


def tool_call(call: RequestedCall, function: Json, declarations: Declarations) -> Json:
    if call.name in declarations and declarations[call.name].kind == "custom":
        custom = {"name": call.name, "input": custom_input(call)}
        return {"type": "custom", "id": call.id, "custom": custom}
    return {"type": "function", "id": call.id, "function": function}
