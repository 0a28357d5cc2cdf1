"""OpenTelemetry's spans: Jaeger's export, OTLP JSON as Tempo has it too, and the console exporter.

Their attributes follow the GenAI conventions, OpenInference, OpenLLMetry or Google ADK.
"""

from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from sweepbench.integrations.traces.readers.messages import (
    add_model_call,
    add_tool_run,
    as_list,
    first,
    parsed,
    seconds,
)
from sweepbench.integrations.traces.span import Json, Span
from sweepbench.protocols.common.lenient import as_object

_ADK = "gcp.vertex.agent."
_KINDS = ("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind")
_MODEL_CALLS = ("chat", "generate_content", "text_completion", "llm", "completion")
_SESSIONS = ("gen_ai.conversation.id", "session.id", f"{_ADK}session_id")
# OpenInference puts each of these around an item of a list.
_WRAPPERS = ("message", "message_content", "tool_call", "tool", "json_schema")


def is_jaeger(record: Json) -> bool:
    return "spanID" in record and "traceID" in record


def read_jaeger(record: Json) -> Iterator[Span]:
    lists = (record.get("tags"), *(log.get("fields") for log in as_list(record.get("logs"))))
    tags, *logs = ({pair["key"]: pair.get("value") for pair in pairs or ()} for pairs in lists)
    span = Span(record["traceID"], started=seconds(record.get("startTime")) / 1e6)
    if tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR":
        span.error = tags.get("otel.status_description") or "an error"
    events = [(str(fields.get("event", "")), fields) for fields in logs]
    yield _with_attributes(span, tags, events, is_root=not record.get("references"))


def is_otlp(record: Json) -> bool:
    fields = as_object(record.get("context")) or record
    return "spanId" in fields or ("span_id" in fields and "attributes" in record)


def read_otlp(record: Json) -> Iterator[Span]:
    trace_id = first(as_object(record.get("context")) | record, "traceId", "trace_id") or ""
    if trace_id.endswith("=="):
        trace_id = b64decode(trace_id).hex()
    nanoseconds = first(record, "startTimeUnixNano", "start_time_unix_nano")
    span = Span(trace_id, started=seconds(nanoseconds) / 1e9 or seconds(record.get("start_time")))
    status = record | as_object(record.get("status"))
    if first(status, "code", "status_code") in (2, "STATUS_CODE_ERROR", "ERROR"):
        span.error = first(status, "message", "description", "status_message") or "an error"
    events = [
        (e.get("name", ""), _mapping(e.get("attributes"))) for e in as_list(record.get("events"))
    ]
    is_root = not first(record, "parentSpanId", "parent_span_id", "parent_id")
    yield _with_attributes(span, _mapping(record.get("attributes")), events, is_root=is_root)


def _mapping(pairs: Any) -> Json:
    if isinstance(pairs, dict):
        return pairs
    return {pair["key"]: _value(pair.get("value") or {}) for pair in pairs or ()}


def _value(typed: Json) -> Any:
    for kind, value in typed.items():
        if kind.startswith("array"):
            return [_value(item) for item in value.get("values", ())]
        if kind.startswith("kvlist"):
            return _mapping(value.get("values"))
        return int(value) if kind.startswith("int") else value
    return None


def _with_attributes(
    span: Span, attributes: Json, events: list[tuple[str, Json]], *, is_root: bool
) -> Span:
    for name, fields in events:
        if name == "gen_ai.client.inference.operation.details":
            attributes = attributes | fields
    for fields in (attributes, *(fields for _, fields in events)):
        value = first(fields, "gen_ai.evaluation.score.value", "gen_ai.evaluation.score.label")
        if value is not None:
            span.scores.append((str(fields.get("gen_ai.evaluation.name", "evaluation")), value))
    span.session_id = str(first(attributes, *_SESSIONS) or "")
    span.error = span.error or str(attributes.get("error.type") or "")
    kind = str(first(attributes, *_KINDS, "llm.request.type") or "").lower()
    if kind in ("execute_tool", "tool"):
        return _tool_run(span, attributes)
    if call := _model_call(attributes, events, kind):
        return add_model_call(span, *call)
    if kind in _MODEL_CALLS or (not kind and "gen_ai.request.model" in attributes):
        span.kind = "model"
    elif not (kind or is_root):
        # Programs expect some of their requests to fail, such as the look-up of a new session.
        span.error = ""
    return span


def _tool_run(span: Span, attributes: Json) -> Span:
    name = first(attributes, "gen_ai.tool.name", "tool.name", "traceloop.entity.name")
    arguments = ("gen_ai.tool.call.arguments", f"{_ADK}tool_call_args", "tool_arguments")
    results = ("gen_ai.tool.call.result", f"{_ADK}tool_response", "tool_response")
    return add_tool_run(
        span,
        first(attributes, "gen_ai.tool.call.id", "tool.id"),
        name,
        first(attributes, *arguments, "input.value"),
        first(attributes, *results, "output.value"),
    )


def _model_call(
    attributes: Json, events: list[tuple[str, Json]], kind: str
) -> tuple[Any, Any, Any] | None:
    """The request, the response and the tools, if the span has their content."""
    tools = attributes.get("gen_ai.tool.definitions")
    if messages := parsed(attributes.get("gen_ai.input.messages")):
        if isinstance(messages, str):
            raise ValueError("its messages are cut off. Raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT")
        request = {"messages": messages, "system": attributes.get("gen_ai.system_instructions")}
        # Each output message is a candidate of its own.
        return request, as_list(parsed(attributes.get("gen_ai.output.messages")))[:1], tools
    if request := as_object(parsed(attributes.get(f"{_ADK}llm_request"))):
        # ADK retells what other agents did in messages that only seem to be the user's.
        contents = [c for c in as_list(request.get("contents")) if not _is_retold(c)]
        response = as_object(parsed(attributes.get(f"{_ADK}llm_response")))
        return request | {"contents": contents}, response if "content" in response else None, None
    if kind == "llm":
        tools = _listed(attributes, "llm.tools.")
        # The whole request is there even when the limit on attributes has dropped some messages.
        request = as_object(parsed(attributes.get("input.value")))
        response = as_object(parsed(attributes.get("output.value")))
        if not request.keys() & {"messages", "input"}:
            request = {"messages": _listed(attributes, "llm.input_messages.")}
        if not response.keys() & {"choices", "stop_reason", "object"}:
            response = {"messages": _listed(attributes, "llm.output_messages.")}
        texts = (as_object(one).get("content") for one in as_list(request.get("messages")))
        is_hidden = "__REDACTED__" in (attributes.get("input.value"), *texts)
        return None if is_hidden or not any(request.values()) else (request, response, tools)
    if "gen_ai.prompt.0.role" in attributes or "gen_ai.prompt.0.content" in attributes:
        tools = tools or _listed(attributes, "llm.request.functions.")
        replies = _listed(attributes, "gen_ai.completion.")
        return _listed(attributes, "gen_ai.prompt."), replies, tools
    # Before version 1.37, the conventions had an event for each message.
    sent = [{"role": n.split(".")[1]} | fields for n, fields in events if n.endswith(".message")]
    choices = [{"content": f.get("message")} for name, f in events if name == "gen_ai.choice"]
    return (sent, choices[:1], tools) if sent and kind in _MODEL_CALLS else None


def _is_retold(content: Json) -> bool:
    return any(part.get("text") == "For context:" for part in as_list(content.get("parts"))[:1])


def _listed(attributes: Json, prefix: str) -> list[Any]:
    """The list that was flattened into keys such as `PREFIX0.message.role`."""
    tree: Json = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and key[len(prefix) : len(prefix) + 1].isdigit():
            *path, last = key.removeprefix(prefix).split(".")
            branch = tree
            for step in path:
                branch = branch.setdefault(step, {})
            branch[last] = value
    return as_list(_unflattened(tree) or None)


def _unflattened(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if all(map(str.isdigit, tree)):
        return [_unflattened(tree[index]) for index in sorted(tree, key=int)]
    if len(tree) == 1 and (key := next(iter(tree))) in _WRAPPERS:
        return _unflattened(tree[key])
    return {"parts" if key == "contents" else key: _unflattened(v) for key, v in tree.items()}
