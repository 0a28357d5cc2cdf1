"""Tells each record's format by its keys, so that one file may hold several."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import shown_path
from sweepbench.errors import SweepbenchError
from sweepbench.integrations.traces.readers import langfuse, langsmith, opentelemetry, request_log
from sweepbench.integrations.traces.readers.json_stream import (
    ENVELOPE_KEYS,
    OTLP_KEYS,
    Damage,
    read_objects,
)
from sweepbench.integrations.traces.span import Json, Span

_READERS: dict[Callable[[Json], bool], Callable[[Json], Iterator[Span]]] = {
    opentelemetry.is_jaeger: opentelemetry.read_jaeger,
    opentelemetry.is_otlp: opentelemetry.read_otlp,
    langsmith.fits: langsmith.read,
    langfuse.fits: langfuse.read,
    request_log.fits: request_log.read,
}
# Jaeger's and Tempo's APIs and Langfuse's trace page put one more object around their answer.
_KEYS = (*ENVELOPE_KEYS, "result", "trace")
_FORMATS = (
    "OTLP JSON, an export of Jaeger, Tempo, Langfuse or LangSmith as JSON or JSON Lines, or a log "
    'with {"request": ..., "response": ...} on each line'
)


def read_file(path: Path) -> Iterator[tuple[str, Span | Damage]]:
    """Each with its file and line."""
    name, spans, last, damage = shown_path(path), 0, 0, ""
    try:
        for line, record in read_objects(path):
            for found in [record] if isinstance(record, Damage) else _spans(record):
                if isinstance(found, Damage):
                    damage = damage or f" At line {line}, {found.what}."
                else:
                    spans += 1
                    # A log has no trace ids, so each of its records is named by its place.
                    if not found.trace_id and found.kind == "model":
                        found.trace_id = f"{name}:{line}" + (f"#{spans}" if line == last else "")
                    last = line
                yield f"{name}:{line}", found
    except (OSError, UnicodeError) as error:
        why = getattr(error, "strerror", None) or error
        raise SweepbenchError(f"{name}: it cannot be read: {why}. Check the path.") from None
    if not spans and path.stat().st_size:
        raise SweepbenchError(f"{name}: it holds no traces.{damage} Give {_FORMATS}.")


def _spans(outermost: Json) -> Iterator[Span | Damage]:
    waiting: list[Any] = [outermost]
    while waiting:
        if isinstance(record := waiting.pop(), list):
            waiting += reversed(record)
        elif not isinstance(record, dict):
            continue
        elif key := next(filter(record.__contains__, OTLP_KEYS), None):
            waiting.append(record[key])
        elif read := next((read for fits, read in _READERS.items() if fits(record)), None):
            try:
                yield from read(record)
            except ValueError as error:
                yield Damage(str(error))
            except (LookupError, TypeError, AttributeError, RecursionError):
                yield Damage("one of its fields is missing or of the wrong type")
        elif inner := [record[key] for key in _KEYS if isinstance(record.get(key), dict | list)]:
            waiting.append(inner)
        else:
            yield Damage("it is in no format of traces that is known")
