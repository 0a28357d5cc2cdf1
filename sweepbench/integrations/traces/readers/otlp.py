"""OTLP JSON, which Tempo exports too, and spans as the SDK's console exporter prints them."""

from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from sweepbench.integrations.traces.readers.attributes import read_attributes
from sweepbench.integrations.traces.readers.messages import as_list, first, seconds
from sweepbench.integrations.traces.span import Json, Span
from sweepbench.protocols.common.lenient import as_object


def fits(record: Json) -> bool:
    fields = as_object(record.get("context")) or record
    return "spanId" in fields or ("span_id" in fields and "attributes" in record)


def read(record: Json) -> Iterator[Span]:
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
    yield read_attributes(span, _mapping(record.get("attributes")), events, is_root=is_root)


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
