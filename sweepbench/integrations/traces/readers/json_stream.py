"""Yields the JSON objects of a file of any size: lines, an array, or an export's one object.

Python's decoder parses each. A streaming parser would not do, since it cannot go on after a fault.
"""

import codecs
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sweepbench.integrations.traces.span import Json

# Exports keep their records in lists under these keys.
OTLP_KEYS = (
    *("resourceSpans", "scopeSpans", "spans"),
    *("resource_spans", "scope_spans", "batches", "instrumentationLibrarySpans"),
)
ENVELOPE_KEYS = (*OTLP_KEYS, "data", "traces", "runs", "observations", "scores")
_CHUNK_BYTES = 1 << 20
# An envelope that is longer is not parsed whole. Its records are read one by one.
_LONGEST_ENVELOPE = 1 << 23
_ENVELOPE = re.compile(rf'(?s).{{,4000}}?"(?:{"|".join(ENVELOPE_KEYS)})"\s*:\s*\[')
# A record that a chunk's end has cut fails at most this far before that end, or in a string.
_LONGEST_TOKEN = 12
_OPENING = re.compile(r"\{")
_STRAY_LINE = re.compile(r'(?m)^[ \t]*[^\s"\[\]},\ufeff\x1a]')
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_DECODER = json.JSONDecoder()


class Damage(NamedTuple):
    what: str


_BROKEN = Damage("it is cut off, or is not valid JSON")


def read_objects(path: Path) -> Iterator[tuple[int, Json | Damage]]:
    """Each with its line. What stands before one on its line, such as a time, is passed over."""
    window = _Window(_chunks(path))
    try:
        yield from window.objects()
    except (zlib.error, gzip.BadGzipFile):
        yield window.line, Damage("the compressed file is damaged from here on")


class _Window:
    """The part of a file that is being read."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks
        self._text, self._at = "", 0
        self.line = 1
        # The column of the last object that began a line.
        self._indent = 0

    def objects(self) -> Iterator[tuple[int, Json | Damage]]:
        opening = _OPENING
        while True:
            found = opening.search(self._text, self._at)
            start = found.end() - 1 if found else len(self._text)
            if (newline := self._text.rfind("\n", self._at, start)) >= 0:
                if opening is _OPENING:
                    yield from self._stray_lines(newline)
                self._move_to(newline)
                self._indent = start - newline - 1
            if not found:
                if not self._read_more():
                    return
                continue
            self._move_to(start)
            line, value, opening = self.line, self._decode(), _OPENING
            if value is _BROKEN:
                # The next record starts in the same column, and the rest of this one does not.
                opening = re.compile(rf"\n(?:.{{{self._indent}}}|[ \t]{{,{self._indent}}})\{{")
            if value is not None:
                yield line, value

    def _decode(self) -> Json | Damage | None:
        """None for an envelope that is too long or is damaged, which is entered instead."""
        while True:
            text, at = self._text, self._at
            try:
                value, end = _DECODER.raw_decode(text, at)
            except (ValueError, RecursionError) as error:
                envelope = _ENVELOPE.match(text, at, getattr(error, "pos", at))
                is_too_long = envelope and len(text) - at > _LONGEST_ENVELOPE
                if not is_too_long and _is_cut(error, text) and self._read_more():
                    continue
                self._move_to(envelope.end() if envelope else at + 1)
                return None if envelope else _BROKEN
            self._move_to(end)
            is_text = text.isascii() or not _NOT_UTF8.search(text, at, end)
            return value if is_text else Damage("it is not UTF-8")

    def _stray_lines(self, end: int) -> Iterator[tuple[int, Damage]]:
        for stray in _STRAY_LINE.finditer(self._text, self._at, end):
            self._move_to(stray.start())
            yield self.line, Damage("it is not JSON")

    def _move_to(self, index: int) -> None:
        self.line += self._text.count("\n", self._at, index)
        self._at = index

    def _read_more(self) -> bool:
        """Doubles what is unread, which keeps the cost of a long record linear."""
        unread, more, size = self._text[self._at :], [], 0
        while size <= len(unread) and (chunk := next(self._chunks, None)) is not None:
            more.append(chunk)
            size += len(chunk)
        if more:
            self._text, self._at = "".join([unread, *more]), 0
        return bool(more)


def _is_cut(error: Exception, text: str) -> bool:
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or len(text) - error.pos <= _LONGEST_TOKEN
    )


def _chunks(path: Path) -> Iterator[str]:
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        # A compressed file that is still being written ends with an EOFError.
        with suppress(EOFError):
            chunk = file.read(4)
            decoder = codecs.getincrementaldecoder(json.detect_encoding(chunk))("surrogateescape")
            while chunk:
                yield decoder.decode(chunk)
                chunk = file.read1(_CHUNK_BYTES)
    yield "\n"
