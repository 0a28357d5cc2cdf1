"""The spans in Jaeger's export."""

from collections.abc import Iterator
from typing import Any

from sweepbench.integrations.traces.readers.attributes import read_attributes
from sweepbench.integrations.traces.readers.messages import as_list, seconds
from sweepbench.integrations.traces.span import Json, Span


def fits(record: Json) -> bool:
    return "spanID" in record and "traceID" in record


def read(record: Json) -> Iterator[Span]:
    tags = _mapping(record.get("tags"))
    span = Span(record["traceID"], started=seconds(record.get("startTime")) / 1e6)
    if tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR":
        span.error = tags.get("otel.status_description") or "an error"
    logs = [_mapping(log.get("fields")) for log in as_list(record.get("logs"))]
    events = [(str(fields.get("event", "")), fields) for fields in logs]
    yield read_attributes(span, tags, events, is_root=not record.get("references"))


def _mapping(pairs: Any) -> Json:
    return {pair["key"]: pair.get("value") for pair in pairs or ()}
