"""Calls a provider over Chat Completions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from sweepbench.protocols.common import openai_style, passing
from sweepbench.protocols.common.client_tools import custom_input
from sweepbench.protocols.common.lenient import as_object, as_objects, as_text, stated
from sweepbench.protocols.common.replies import checked, no_message_in, read_calls
from sweepbench.protocols.common.thinking import AS_WRITTEN, join_thinking, split_thinking
from sweepbench.protocols.common.tool_schemas import tools_for
from sweepbench.protocols.completion import Completion, ErrorInBody, RequestedCall, parse_arguments
from sweepbench.protocols.messages import Message, Part
from sweepbench.protocols.request import Request, ToolSet
from sweepbench.protocols.source import Declarations
from sweepbench.protocols.wire import Json, Stream, Wire, with_tools
from sweepbench.spec.model import ModelSpec

# Reasoning that the provider wants back on the next turn.
_ECHOED_FIELDS = ("reasoning_details", "reasoning_content", "extra_content")
_THINKING_PARTS = ("thinking", "reasoning")
# These come in pieces. Any other text, such as an id or a role, is whole and may be repeated.
_IN_PIECES = {"content", "refusal", "reasoning", "reasoning_content", "arguments", "text"}
_IN_PIECES |= {"summary", "input"}


class ChatWire(Wire):
    def path(self, model: ModelSpec) -> str:
        return "/chat/completions"

    def stream(self, model: ModelSpec) -> Stream:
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
        fields = {"model": model.model, **fields, "messages": _fit(messages, model)}
        if "seed" in fields:
            fields.setdefault(preset.seed_field, fields.pop("seed"))
        if cap := request.output_cap(model):
            fields[cap_field] = cap
        return with_tools(fields, tools.as_json)

    def _completion(self, body: Json, id_stem: str, request: Request | None) -> Completion:
        choice = next(iter(as_objects(body.get("choices"))), {})
        message = choice.get("message")
        finish_reason = as_text(choice.get("finish_reason")) or None
        if choice.get("error"):
            raise ErrorInBody(choice["error"])
        if not isinstance(message, dict) and finish_reason in (None, "stop"):
            raise no_message_in(body)
        message = as_object(message)
        calls = [function_in(c) | c for c in as_objects(message.get("tool_calls"))]
        completion = Completion(
            text=_text(message),
            calls=read_calls(calls, "id", id_stem),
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


def _fit(messages: list[Mapping[str, Any]], model: ModelSpec) -> list[Mapping[str, Any]]:
    preset = model.preset
    if model.provider and not preset.is_openais:
        # Other providers refuse OpenAI's newer name for the system, or ignore what it says.
        messages = [{**m, "role": "system"} if m["role"] == "developer" else m for m in messages]
    if not preset.accepts_message_names:
        messages = [{key: m[key] for key in m if key != "name"} for m in messages]
    return messages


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


@dataclass
class ChatStream(Stream):
    _choice: Json = field(default_factory=lambda: {"index": 0})
    _message: Json = field(default_factory=lambda: {"role": "assistant", "content": None})

    def _add(self, event: Json) -> None:
        self._body |= stated(event, but="choices")
        for choice in as_objects(event.get("choices")):
            if not choice.get("index"):
                delta = as_object(choice.get("delta"))
                logprobs = as_object(choice.pop("logprobs", None))
                for name, tokens in logprobs.items():
                    held = self._choice.setdefault("logprobs", {}).setdefault(name, [])
                    held.extend(as_objects(tokens))
                self._choice |= {k: v for k, v in stated(choice, but="delta").items() if v}
                self._merge(self._message, delta)
                self.has_output |= any(value for name, value in delta.items() if name != "role")
        # Usage comes last, and not every server closes with [DONE].
        self._has_ended |= bool(event.get("usage") and self._choice.get("finish_reason"))

    def _done(self) -> None:
        self._has_ended = self.is_closed = True

    def _whole(self) -> Json | None:
        # A gateway may close a stream neatly after its own upstream has broken off.
        if not self._choice.get("finish_reason"):
            return None
        choice = self._choice | {"message": self._message}
        return self._body | {"object": "chat.completion", "choices": [choice]}

    def _merge(self, whole: Json, delta: Json) -> None:
        for name, value in stated(delta).items():
            held = whole.get(name)
            if name == "content" and list in (type(value), type(held)):
                whole[name] = [*_as_parts(held), *_as_parts(value)]
            elif isinstance(value, list):
                whole[name] = items = as_objects(held)
                for item in as_objects(value):
                    self._merge(_item_for(items, item), item)
            elif isinstance(value, dict):
                whole[name] = as_object(held)
                self._merge(whole[name], value)
            elif name in _IN_PIECES and isinstance(value, str):
                whole[name] = as_text(held) + value
            elif not held:
                whole[name] = value


def _as_parts(content: Any) -> list[Json]:
    is_text = content and isinstance(content, str)
    return [{"type": "text", "text": content}] if is_text else as_objects(content)


def _item_for(items: list[Json], piece: Json) -> Json:
    """The call or reasoning item that a piece continues, or else a new one.

    Some servers give every call the same index, or none, so a new id also starts a new item. So
    does a named call with arguments that follows a whole one, since some give no ids either.
    """
    for item in reversed(items):
        differs = (piece.get(k) and item.get(k) and piece[k] != item[k] for k in ("id", "type"))
        if item.get("index") == piece.get("index") and not any(differs):
            if _begins_another_call(piece, item):
                break
            return item
    items.append({})
    return items[-1]


def _begins_another_call(piece: Json, item: Json) -> bool:
    new, held = as_object(piece.get("function")), as_object(item.get("function"))
    if not (new.get("name") and as_text(new.get("arguments")).startswith("{")):
        return False
    written = as_text(held.get("arguments")).strip()
    return bool(written) and parse_arguments(written) is not None
