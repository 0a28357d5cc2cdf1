"""A log of a provider's requests with their replies, or of whole chats."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sweepbench.integrations.traces.readers.messages import (
    MESSAGE_KEYS,
    add_model_call,
    first,
    parsed,
    seconds,
)
from sweepbench.integrations.traces.span import Json, Span
from sweepbench.protocols.anthropic.wire import MessagesStream
from sweepbench.protocols.chat.wire import ChatStream
from sweepbench.protocols.common.lenient import as_object, as_objects
from sweepbench.protocols.responses.wire import ResponsesStream

_REQUESTS = ("request", "request_body", "requestBody", "req", "body", "kwargs", "input")
_RESPONSES = ("response", "response_body", "responseBody", "res", "reply", "completion", "output")
_FEEDBACK = ("feedback", "user_feedback", "rating", "score", "thumbs_up", "thumbs")
# Gateways open a stream with comments, which keep the connection alive.
_EVENT_STREAM = re.compile(r"\s*+(:.*+\s*+)*+(data|event):")


def fits(record: Json) -> bool:
    return _request(record) is not None


def read(record: Json) -> Iterator[Span]:
    span = Span(
        str(first(record, "trace_id", "traceId") or ""),
        started=seconds(first(record, "timestamp", "time", "ts", "start_time", "startTime")),
        session_id=str(first(record, "conversation_id", "session_id", "thread_id") or ""),
    )
    sent_back = parsed(first(record, *_RESPONSES))
    response = _whole(_body(sent_back))
    outer = record | as_object(sent_back)
    error = record.get("error") or outer.get("error") or as_object(response).get("error")
    if error or str(first(outer, "status_code", "status")).startswith(("4", "5", "fail", "error")):
        span.error, response = str(as_object(error).get("message") or error or "an error"), None
    for name in _FEEDBACK:
        given = record.get(name)
        span.scores += given.items() if isinstance(given, dict) else [(name, given)]
    yield add_model_call(span, _request(record), response)


def _request(record: Json) -> Json | None:
    for candidate in (record, *(_body(record.get(key)) for key in _REQUESTS)):
        fields = as_object(candidate)
        has_input = "input" in fields and (candidate is not record or "model" in fields)
        if has_input or isinstance(parsed(first(fields, *MESSAGE_KEYS, "input")), list):
            return fields
    return None


def _body(value: Any) -> Any:
    """A log may keep the body alone, or beside the address and the headers."""
    value = parsed(value)
    return parsed(value.get("body", value)) if isinstance(value, dict) else value


def _whole(response: Any) -> Any:
    """The reply that a stream's events add up to. Any other stays as it is."""
    if isinstance(response, list) and all(isinstance(line, str) for line in response):
        response = "\n".join(response)
    if isinstance(response, str) and _EVENT_STREAM.match(response):
        response = [parsed(line[5:]) for line in response.split("\n") if line.startswith("data:")]
    if not (events := [event for event in as_objects(response) if event.get("type") != "ping"]):
        return response
    kind = str(events[0].get("type"))
    if kind == "message_start":
        stream: Any = MessagesStream("", {})
    elif kind.startswith("response."):
        stream = ResponsesStream("", {})
    elif "choices" in events[0]:
        stream = ChatStream("", {})
    else:
        return response
    for event in (*map(json.dumps, events), "[DONE]"):
        stream.receive(event)
    return stream.body()
