"""Reads requests and replies as tracing tools record them.

They keep whatever the client sent, often as JSON text, and one record may mix several forms: those
of Chat Completions, Responses, Anthropic, Gemini, LangChain and OpenTelemetry's GenAI conventions.
So a value is told by its keys, and not by the file that it is in.
"""

import json
import marshal
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from sweepbench.integrations.traces.span import Call, Json, Message, Span
from sweepbench.protocols.common.lenient import as_object, stated

MESSAGE_KEYS = ("messages", "contents", "conversation", "conversations")
_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_CALLS = ("tool_call", "tool_use", "function_call", "tool-call")
_RESULTS = ("tool_call_response", "tool_result", "function_call_output", "tool-result")
_MEDIA = ("image", "audio", "video", "file", "document", "blob", "uri", "binary", "inline")
_CANONICAL = json.JSONEncoder(sort_keys=True, ensure_ascii=False, check_circular=False)
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 2048, 20_000
_remembered: dict[tuple[bytes, str], list[Message]] = {}
_ALTERNATIVES = ("choices", "candidates", "generations")
_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "content_filter", "safety", "error")


def first(fields: Json, *keys: str) -> Any:
    """The value of the first of these keys that is not null."""
    for key in keys:
        if (value := fields.get(key)) is not None:
            return value
    return None


def parsed(value: Any) -> Any:
    """The object or list that a text holds as JSON. Any other value stays as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except ValueError:
            return value
    return value


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def seconds(time: Any) -> float:
    """Of a time in ISO 8601, or of a number in any one unit."""
    with suppress(TypeError, ValueError):
        return float(time)
    with suppress(TypeError, ValueError):
        moment = datetime.fromisoformat(time)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return 0


def add_model_call(span: Span, request: Any, response: Any, tools: Any = None) -> Span:
    """Fills the span in. A request may be only its messages, and a response only its text."""
    request = parsed(request)
    body = request if isinstance(request, dict) and "role" not in request else {"input": request}
    if "input" in body and not isinstance(parsed(body.get("conversation") or []), list):
        # In the Responses API, this is the id of a history that the provider keeps.
        body = body | {"conversation": None}
        span.error = span.error or "the history is in the provider's `conversation`, not in the log"
    settings = as_object(body.get("config")) | body
    system = first(settings, "system", "instructions", "system_instruction")
    sent = as_list(parsed_parts(first(body, *MESSAGE_KEYS, "input", "prompt")))
    # Langfuse's handler for LangChain lists each tool's definition as a message.
    listed = [m for m in sent if isinstance(m, dict) and "function" in as_object(m.get("content"))]
    span.kind = "model"
    span.tools = _tools_in(tools) if isinstance(tools, str) else list(_tools(tools))
    span.tools = span.tools or list(_tools(first(settings, "tools", "functions")))
    span.tools = span.tools or list(_tools([message["content"] for message in listed]))
    span.messages = [Message("system", _text(parsed_parts(system)))] if system else []
    span.messages += _messages([message for message in sent if message not in listed], "user")
    span.previous_response_id = str(body.get("previous_response_id") or "")
    if reply := _reply(response, span):
        span.messages.append(reply)
    return span


def add_tool_run(span: Span, call_id: Any, name: Any, arguments: Any, result: Any) -> Span:
    # LangChain records the whole tool message.
    wrapped = as_object(parsed(result))
    wrapped = as_object(first(wrapped, "kwargs", "data") or wrapped)
    if "tool_call_id" in wrapped:
        call_id, result = wrapped["tool_call_id"], wrapped.get("content")
    call = _call({"id": call_id, "name": name or "", "arguments": arguments})
    span.kind = "tool"
    span.messages = [Message("assistant", calls=(call,))]
    span.messages += [] if result is None else [_result({"id": call.id, "result": result})]
    return span


def parsed_parts(value: Any) -> Any:
    """A list of parts or messages that was recorded as JSON text. Other JSON is somebody's text."""
    if not isinstance(value, str):
        return value
    items = parsed(value)
    are_parts = isinstance(items, list) and items and all(map(_is_part, items))
    return items if are_parts else value


def _is_part(value: Any) -> bool:
    part = as_object(value)
    kinds = ("text", "input_text", "output_text", "message", "reasoning", "thinking", "image_url")
    return "role" in part or part.get("type") in (*kinds, *_CALLS, *_RESULTS)


def _reply(response: Any, span: Span) -> Message | None:
    if not (body := _opened(parsed(response), span)):
        return None
    keys = {"role", "content", "parts", "tool_calls", "lc", "text"}
    if not any(_is_part(item) or keys & as_object(item).keys() for item in as_list(body)):
        # The reply is text, or the structured output that the model was asked for.
        return Message("assistant", _text(body if isinstance(body, str) else response))
    said = [message for message in _messages(body, "assistant") if message.role == "assistant"]
    text, calls = "".join(m.text for m in said), tuple(c for m in said for c in m.calls)
    return Message("assistant", text, calls) if text or calls else None


def _opened(body: Any, span: Span) -> Any:
    """The message inside a response's wrappers. Its id and how it ended go into the span."""
    if isinstance(body, list) and len(body) == 1 and isinstance(body[0], dict | list):
        return _opened(body[0], span)
    fields = as_object(body)
    ending = first(fields, "finish_reason", "stop_reason", "finishReason")
    ending = ending or as_object(fields.get("incomplete_details")).get("reason")
    if str(ending).lower() in _CUT_OFF:
        span.error = span.error or f"the reply ended with {ending}"
    if "output" in fields:
        span.response_id = str(fields.get("id") or "")
    if not fields.keys().isdisjoint(_ALTERNATIVES):
        return _opened(as_list(first(fields, *_ALTERNATIVES))[:1], span)
    inner = first(fields, "message", "messages", "output")
    if isinstance(inner, dict | list) or list(fields) == ["output"]:
        return _opened(inner, span)
    return fields["content"] if "parts" in as_object(fields.get("content")) else body


def _messages(items: Any, default_role: str) -> list[Message]:
    messages: list[Message] = []
    for item in as_list(items):
        if isinstance(item, list):
            messages += _messages(item, default_role)
        elif isinstance(item, dict):
            # Each call repeats the messages of those before it. `marshal` gives the cheapest key.
            key = marshal.dumps(item, 2), default_role
            if (read := _remembered.get(key)) is None:
                if len(_remembered) == _MOST_REMEMBERED:
                    _remembered.clear()
                read = list(_message(item, default_role))
                if len(key[0]) < _LONGEST_REMEMBERED:
                    _remembered[key] = read
            messages += read
        elif item:
            messages.append(Message(default_role, str(item)))
    return messages


def _message(item: Json, default_role: str) -> Iterator[Message]:
    """Results come out as messages of their own, before the rest."""
    role, item = _unwrapped(item, default_role)
    content = first(item, "parts", "content", "text", "value", "refusal")
    texts, calls, results, has_media = [], [], [], False
    for part in as_list(parsed_parts(content)):
        if isinstance(part, str):
            texts.append(part)
        elif not isinstance(part, dict):
            continue
        elif (kind := part.get("type")) in _CALLS:
            calls.append(_call(part))
        elif kind in _RESULTS:
            results.append(_result(part))
        elif _is_text(part):
            texts.append(_words(part))
        elif call := first(part, "function_call", "functionCall", "toolUse"):
            calls.append(_call(call))
        elif result := first(part, "function_response", "functionResponse", "toolResult"):
            results.append(_result(result))
        else:
            has_media |= any(word in str(kind or list(stated(part))) for word in _MEDIA)
    yield from results
    if role == "tool":
        yield from [] if results else [_result({"result": content} | item)]
        return
    # LangChain repeats an Anthropic model's calls in the content.
    calls = _listed_calls(item) or calls if role == "assistant" else []
    if texts or calls or has_media:
        text = ("" if role == "assistant" else "\n").join(texts)
        yield Message(role, text, tuple(calls), has_media=has_media)


def _unwrapped(item: Json, default_role: str) -> tuple[str, Json]:
    """A message's role and its fields."""
    kind = item.get("type")
    if "lc" in item:
        kind, item = item["id"][-1].lower().partition("message")[0], item["kwargs"]
    elif kind in _ROLES and "data" in item:
        item = item["data"]
    if more := item.get("additional_kwargs"):
        item = more | {key: value for key, value in item.items() if value or key not in more}
    role = _ROLES.get(str(item.get("role") or item.get("from") or kind).lower())
    if item.get("tool_call_id"):
        return "tool", item
    if role is None and kind not in (None, "message", "chat"):
        # The Responses API lists calls and results beside the messages.
        return "assistant" if kind in _CALLS else default_role, {"parts": [item]}
    return role or default_role, item


def _listed_calls(item: Json) -> list[Call]:
    listed = parsed(item.get("tool_calls")) or item.get("function_call") or None
    return [_call(call) for call in (*as_list(listed), *as_list(item.get("invalid_tool_calls")))]


def _words(part: Json) -> str:
    return str(first(part, "text", "content", "refusal") or "")


def _is_text(part: Json) -> bool:
    is_typed = part.get("type") in ("text", "input_text", "output_text", "refusal")
    return is_typed or ("type" not in part and bool(part.get("text")) and not part.get("thought"))


def _text(value: Any) -> str:
    if isinstance(value, dict) and isinstance(value.get("parts"), list):
        value = value["parts"]
    if isinstance(value, list) and value and all(_is_text(as_object(part)) for part in value):
        return "\n".join(map(_words, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _call_id(fields: Json) -> str:
    keys = ("call_id", "tool_call_id", "tool_use_id", "toolCallId", "toolUseId", "id")
    return str(first(fields, *keys) or "")


def _call(fields: Json) -> Call:
    function = as_object(fields.get("function")) or fields
    arguments = first(function, "arguments", "args", "input")
    if isinstance(arguments := parsed(arguments) or {}, dict | list):
        arguments = _CANONICAL.encode(arguments)
    return Call(_call_id(fields), str(first(function, "name", "toolName") or ""), str(arguments))


def _result(fields: Json) -> Message:
    value = first(fields, "result", "response", "output", "content")
    failed = bool(fields.get("is_error")) or fields.get("status") == "error"
    return Message("tool", "" if value is None else _text(value), (), _call_id(fields), failed)


@lru_cache(maxsize=16)
def _tools_in(text: str) -> list[Json]:
    """Nearly every call of a file repeats the same text."""
    return list(_tools(parsed(text)))


def _tools(listed: Any) -> Iterator[Json]:
    """The provider's own tools, such as its web search, are left out."""
    for tool in map(as_object, map(parsed, as_list(listed))):
        function = as_object(first(tool, "function", "toolSpec")) or tool
        schema = parsed(first(function, "parameters", "input_schema", "parameters_json_schema"))
        if declarations := first(tool, "function_declarations", "functionDeclarations"):
            yield from _tools(declarations)
        elif function.get("name") and (schema or tool.get("type") in (None, "function")):
            description = str(function.get("description") or "")
            yield {"name": str(function["name"]), "description": description, "parameters": schema}
