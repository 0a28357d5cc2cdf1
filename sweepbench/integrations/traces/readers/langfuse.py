"""Langfuse's traces, observations and scores, from its API, its pages or its storage exports."""

from collections.abc import Iterator

from sweepbench.integrations.traces.readers.messages import (
    add_model_call,
    add_tool_run,
    first,
    parsed,
    seconds,
)
from sweepbench.integrations.traces.span import Json, Span
from sweepbench.protocols.common.lenient import as_object, as_objects

_TRACE_ID = ("traceId", "trace_id")
_SESSION_ID = ("sessionId", "session_id")
_OTHER_LISTS = ("tags", "comments", "observations", "scores", "input", "output")


def fits(record: Json) -> bool:
    is_observation = "type" in record and not record.keys().isdisjoint(_TRACE_ID)
    return is_observation or _is_score(record) or _is_trace(record)


def read(record: Json, trace: Span | None = None) -> Iterator[Span]:
    trace_id = record.get("id") if _is_trace(record) else first(record, *_TRACE_ID)
    span = Span(
        str(trace_id or (trace.trace_id if trace else "")),
        started=seconds(first(record, "startTime", "start_time")),
        session_id=str(first(record, *_SESSION_ID) or (trace.session_id if trace else "")),
        scores=list(_scores(record)),
    )
    if record.get("level") == "ERROR":
        span.error = first(record, "statusMessage", "status_message") or "an error"
    kind, given, made = str(record.get("type")).upper(), record.get("input"), record.get("output")
    if kind == "GENERATION":
        metadata = as_object(parsed(record.get("metadata")))
        settings = as_object(parsed(first(record, "modelParameters", "model_parameters")))
        add_model_call(span, given, made, first(metadata | settings, "tools"))
    elif kind == "TOOL":
        add_tool_run(span, None, record.get("name"), given, made)
    yield span
    for observation in as_objects(record.get("observations")):
        yield from read(observation, span)


def _is_trace(record: Json) -> bool:
    has_trace_keys = "observations" in record or {"timestamp", "input", "tags"} <= record.keys()
    return has_trace_keys and "id" in record and record.keys().isdisjoint(_TRACE_ID)


def _is_score(record: Json) -> bool:
    is_linked = not record.keys().isdisjoint((*_TRACE_ID, *_SESSION_ID))
    return is_linked and "name" in record and "value" in record


def _scores(record: Json) -> Iterator[tuple[str, object]]:
    for score in [record] if _is_score(record) else as_objects(record.get("scores")):
        kind, value = first(score, "dataType", "data_type"), score.get("value")
        if kind == "CATEGORICAL":
            value = first(score, "stringValue", "string_value") or value
        elif kind == "BOOLEAN" and value in (0, 1):
            value = bool(value)
        yield str(score.get("name")), value
    # The export of a table has a column for each score, which lists its values.
    for name, values in record.items():
        if isinstance(values, list) and name not in _OTHER_LISTS and not name.startswith("tool"):
            yield from ((name, v) for v in values if isinstance(v, str | int | float))
