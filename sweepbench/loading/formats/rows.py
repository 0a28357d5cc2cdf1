"""A dataset's rows, from JSON Lines, a JSON array, YAML, CSV or a workbook."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Diagnostics, Place, Unreadable, place_of
from sweepbench.loading.formats.files import MAX_DATASET_BYTES, read_text
from sweepbench.loading.formats.json_text import parse_json_at
from sweepbench.loading.formats.spreadsheet import Layout, spreadsheet_rows, workbook_rows
from sweepbench.loading.formats.yaml_file import parse_yaml

SUFFIXES = (".jsonl", ".json", ".ndjson", ".yaml", ".yml", ".csv", ".tsv", ".xlsx", ".xlsm")
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")

Row = tuple[Any, Place]

# Files that were joined with `cat` have a byte-order mark where each one starts.
_GAP = re.compile(r"[\s\ufeff]*")
_NEXT_OBJECT = re.compile(r"\n(?=[{\ufeff])")


def read_rows(path: Path, diagnostics: Diagnostics, layout: Layout | None = None) -> Iterator[Row]:
    layout = layout or Layout(path.name)
    place, suffix = place_of(path), path.suffix.lower()
    if suffix in _OTHER_WORKBOOKS:
        raise Unreadable(place, f"{suffix} workbooks cannot be read. Save it as .xlsx or as CSV.")
    if suffix in (".xlsx", ".xlsm"):
        yield from workbook_rows(path, layout, diagnostics)
        return
    if layout.sheet is not None:
        raise Unreadable(place, "only a workbook has sheets. Remove `sheet` from its entry.")
    text = read_text(path, diagnostics, MAX_DATASET_BYTES)
    start = _skip_gap(text, 0)
    if start == len(text):
        return
    if suffix in (".yaml", ".yml"):
        for document, document_place in parse_yaml(text, place, diagnostics):
            yield from _unwrap(document, document_place)
    elif suffix in (".csv", ".tsv") or (suffix not in SUFFIXES and text[start] not in "[{"):
        yield from spreadsheet_rows(text, place, diagnostics, layout)
    else:
        yield from _JsonRows(text, place, diagnostics).rows()


def _unwrap(value: Any, place: Place) -> Iterator[Row]:
    """A task, a list of them, or such a list under the key `tasks`."""
    if isinstance(value, dict) and list(value) == ["tasks"]:
        value, place = value["tasks"], place / "tasks"
    if isinstance(value, list):
        yield from ((item, place / index) for index, item in enumerate(value))
    else:
        yield value, place


def _skip_gap(text: str, index: int) -> int:
    gap = _GAP.match(text, index)
    return gap.end() if gap else index


class _JsonRows:
    """Steps from one row to the next. Python's own decoder parses each of them.

    No library gives each row's line, carries on after a bad row, and accepts all that datasets
    hold: rows over several lines, comment lines, trailing commas and files joined end to end.
    """

    def __init__(self, text: str, place: Place, diagnostics: Diagnostics) -> None:
        self._text, self._source, self._diagnostics = text, place.source, diagnostics
        self._index, self._line = 0, 1

    def rows(self) -> Iterator[Row]:
        self._advance(0)
        while self._index < len(self._text) and not self._diagnostics.is_full(self._place):
            if self._at("["):
                yield from self._array()
            elif self._at(("#", "//")):
                self._diagnostics.notice(self._place, "passed over a comment line.")
                self._advance((self._text.find("\n", self._index) + 1) or len(self._text))
            else:
                yield from self._object()

    def _object(self) -> Iterator[Row]:
        place = self._place
        try:
            value, end = parse_json_at(self._text, self._index, place)
        except Unreadable as error:
            self._diagnostics.unreadable(error)
            following = _NEXT_OBJECT.search(self._text, self._index)
            self._advance(following.end() if following else len(self._text))
            return
        yield from _unwrap(value, place)
        self._advance(end)
        if self._at(","):
            self._advance(self._index + 1)

    def _array(self) -> Iterator[Row]:
        self._advance(self._index + 1)
        while not self._at("]"):
            if self._index == len(self._text):
                raise Unreadable(self._place, "the JSON array is never closed. Add the last `]`.")
            value, end = parse_json_at(self._text, self._index, self._place)
            yield value, self._place
            self._advance(end)
            if self._at(","):
                self._advance(self._index + 1)
            elif self._index < len(self._text) and not self._at("]"):
                raise Unreadable(self._place, "this is not valid JSON. Add a comma before it.")
        self._advance(self._index + 1)

    @property
    def _place(self) -> Place:
        return Place(self._source, line=self._line)

    def _at(self, start: str | tuple[str, ...]) -> bool:
        return self._text.startswith(start, self._index)

    def _advance(self, index: int) -> None:
        index = _skip_gap(self._text, index)
        self._line += self._text.count("\n", self._index, index)
        self._index = index
