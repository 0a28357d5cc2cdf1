"""OpenAI's Chat Completions, which most other providers and servers speak too."""

import re
from collections.abc import Mapping
from typing import Any

from sweepbench.llm.completion import Completion, ErrorInBody, RequestedCall
from sweepbench.llm.faults import Blocked, Fault
from sweepbench.llm.messages import Message
from sweepbench.llm.request import Request
from sweepbench.llm.wire import openai_style
from sweepbench.llm.wire.classify import WrongApi, classify
from sweepbench.llm.wire.lenient import as_object, as_objects, as_text
from sweepbench.spec.model import ModelSpec

# Reasoning that the provider wants back on the next turn.
_ECHOED_FIELDS = ("reasoning_details", "reasoning_content", "extra_content")
_SERVER_GAVE_UP = ("error", "abort")
_NEEDS_RESPONSES = WrongApi(
    re.compile("v1/responses", re.IGNORECASE),
    "Chat Completions cannot serve it ({message}). Set `api: responses`.",
)


class ChatWire:
    auth_headers = staticmethod(openai_style.auth_headers)
    usage = staticmethod(openai_style.read_usage)
    served_model = staticmethod(openai_style.read_served_model)

    def path(self, model: ModelSpec) -> str:
        return "/chat/completions"

    def encode(self, model: ModelSpec, request: Request) -> bytes:
        named = model.preset.accepts_message_names
        messages = [chat_message(message, named=named) for message in request.messages]
        fields = openai_style.chat_fields(model, request, messages)
        if cap := request.output_cap(model):
            fields[model.preset.output_cap_field] = cap
        return openai_style.with_tools(fields, request.tools.as_json)

    def decode(self, body: Any, id_stem: str) -> Completion:
        if not isinstance(body, dict) or body.get("error"):
            raise ErrorInBody(body)
        choice = next(iter(as_objects(body.get("choices"))), {})
        message = choice.get("message")
        finish_reason = as_text(choice.get("finish_reason")) or None
        if choice.get("error") or finish_reason in _SERVER_GAVE_UP:
            cause = as_text(choice.get("native_finish_reason")) or finish_reason
            raise ErrorInBody(choice.get("error") or f"the generation ended in {cause}")
        if not isinstance(message, dict) and not Completion(finish_reason=finish_reason).ending:
            raise openai_style.no_message_in(body)
        message = as_object(message)
        calls = [as_object(c.get("function")) | c for c in as_objects(message.get("tool_calls"))]
        return Completion(
            text=as_text(message.get("content")),
            calls=openai_style.read_calls(calls, "id", id_stem),
            refusal=as_text(message.get("refusal")) or None,
            finish_reason=finish_reason,
            echo={name: message[name] for name in _ECHOED_FIELDS if message.get(name)},
        )

    def classify(
        self, model: ModelSpec, status: int, headers: Mapping[str, str], body: Any
    ) -> Fault | Blocked:
        return classify(model, status, headers, openai_style.unwrap_error(body), _NEEDS_RESPONSES)


def chat_message(message: Message, *, named: bool = True) -> dict[str, Any]:
    content = message.content
    sent: dict[str, Any] = {
        "content": content if isinstance(content, str) else [*map(openai_style.chat_part, content)]
    }
    if named and message.name is not None:
        sent["name"] = message.name
    sent["role"] = message.role
    if message.calls:
        sent["content"] = sent["content"] or None
        sent["tool_calls"] = [_tool_call(call) for call in message.calls]
    if message.call_id is not None:
        sent["tool_call_id"] = message.call_id
    return sent | {name: message.echo[name] for name in _ECHOED_FIELDS if name in message.echo}


def _tool_call(call: RequestedCall) -> dict[str, Any]:
    sent = {"type": "function", "id": call.id, "function": openai_style.function_of(call)}
    return sent | {"extra_content": call.echo} if call.echo else sent
