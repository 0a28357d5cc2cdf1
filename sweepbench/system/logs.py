"""Logging for the services: each line says which sweep, job and attempt it is about."""

import io
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TextIO

from sweepbench.credentials.keys import redact, redact_bytes
from sweepbench.credentials.variables import guard_environment

_subject: ContextVar[str] = ContextVar("subject", default="")
_LONGEST_LINE_BYTES = 2**20
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@contextmanager
def about(**subject: object) -> Iterator[None]:
    token = _subject.set("".join(f"{name}={value} " for name, value in subject.items()))
    try:
        yield
    finally:
        _subject.reset(token)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.subject = _subject.get()
        # Providers' and tools' words reach the log, and must not drive the terminal that shows it.
        return _CONTROL_CHARACTER.sub("\ufffd", redact(super().format(record)))


class _RedactedLines(io.RawIOBase):
    """Passes on whole lines, since a secret may be printed in pieces."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._held = b""

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        held = self._held + bytes(data)
        end = len(held) if len(held) > _LONGEST_LINE_BYTES else held.rfind(b"\n") + 1
        self._held = held[end:]
        self._pass_on(held[:end])
        return len(data)

    def close(self) -> None:
        self._pass_on(self._held)
        self._held = b""
        super().close()

    def _pass_on(self, lines: bytes) -> None:
        guard_environment()
        lines = redact_bytes(lines)
        while lines:
            lines = lines[os.write(self._descriptor, lines) :]


def _redacting(stream: TextIO) -> TextIO:
    stream.flush()
    buffer = io.BufferedWriter(_RedactedLines(stream.fileno()))
    return io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True)


def log_to_stderr() -> None:
    """From here on, what users' code prints has its secrets struck too."""
    for name in ("stdout", "stderr"):
        # A stream that has been replaced already may have no descriptor.
        if (stream := getattr(sys, name)) and stream is getattr(sys, f"__{name}__"):
            setattr(sys, name, _redacting(stream))
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(subject)s%(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    level = os.environ.get("SWEEPBENCH_LOG_LEVEL", "").upper()
    logging.getLogger("sweepbench").setLevel(logging.getLevelNamesMapping().get(level, "INFO"))
