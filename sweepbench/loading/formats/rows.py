"""A dataset's rows, from JSON Lines, a JSON array, YAML, CSV or a workbook."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, Unreadable, place_of
from sweepbench.loading.formats.files import MAX_DATASET_BYTES, MAX_FILE_BYTES, MEGABYTE, read_text
from sweepbench.loading.formats.json_text import parse_json_at
from sweepbench.loading.formats.spreadsheet import (
    PLAIN_LAYOUT,
    Layout,
    spreadsheet_rows,
    workbook_rows,
)
from sweepbench.loading.formats.yaml_file import parse_yaml

SUFFIXES = (".jsonl", ".json", ".ndjson", ".yaml", ".yml", ".csv", ".tsv", ".xlsx", ".xlsm")
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")

Row = tuple[Any, Place]

# Files that were joined with `cat` have a byte-order mark where each one starts.
_CONTENT = re.compile(r"(?P<comment>(?:#|//).*)|[^\s\ufeff,]")
_NEXT_OBJECT = re.compile(r"\n(?=[{\ufeff])")


def read_rows(path: Path, layout: Layout = PLAIN_LAYOUT) -> Iterator[Row]:
    place, suffix = place_of(path), path.suffix.lower()
    if suffix in _OTHER_WORKBOOKS:
        raise Unreadable(place, f"{suffix} workbooks cannot be read. Save it as .xlsx or as CSV.")
    if suffix in (".xlsx", ".xlsm"):
        yield from workbook_rows(path, layout)
        return
    if layout.sheet is not None:
        raise Unreadable(place, "only a workbook has sheets. Remove `sheet` from its entry.")
    text = read_text(path, MAX_DATASET_BYTES)
    if (first := _CONTENT.search(text)) is None:
        return
    if suffix in (".yaml", ".yml"):
        for document, document_place in parse_yaml(text, place):
            yield from _unwrap(document, document_place)
    elif suffix in (".csv", ".tsv") or (suffix not in SUFFIXES and first[0] not in "[{"):
        yield from spreadsheet_rows(text, place, layout)
    else:
        yield from _json_rows(text, place)


def within_limit(rows: Iterator[Row]) -> Iterator[Row]:
    """Refuses a task that is too large before anything slower looks at it."""
    for row, place in rows:
        if (size := _characters(row)) > MAX_FILE_BYTES:
            sizes = f"{size / MEGABYTE:,.0f} MB, and the limit is {MAX_FILE_BYTES // MEGABYTE} MB"
            raise Unreadable(place, f"the task has {sizes}. Shorten it.")
        yield row, place


def _characters(value: Any) -> int:
    if isinstance(value, dict | list):
        return sum(map(_characters, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str) else 1


def _unwrap(value: Any, place: Place) -> Iterator[Row]:
    """A task, a list of them, or such a list under the key `tasks`."""
    if isinstance(value, dict) and list(value) == ["tasks"]:
        value, place = value["tasks"], place / "tasks"
    if isinstance(value, list):
        yield from ((item, place / index) for index, item in enumerate(value))
    else:
        yield value, place


def _json_rows(text: str, place: Place) -> Iterator[Row]:
    """Steps from one row to the next, so that each has its line. Python's decoder parses them."""
    index, counted, line, in_array = 0, 0, 1, False
    while (found := _CONTENT.search(text, index)) and not place.has_too_many_problems:
        line += text.count("\n", counted, found.start())
        counted, index, place = found.start(), found.end(), place._replace(line=line)
        if found[0] == ("]" if in_array else "["):
            in_array = not in_array
        elif found["comment"]:
            place.notice("passed over a comment line.")
        elif in_array:
            value, index = parse_json_at(text, found.start(), place)
            yield value, place
        else:
            try:
                value, index = parse_json_at(text, found.start(), place)
                yield from _unwrap(value, place)
            except Unreadable as error:
                error.place.report(error.what)
                following = _NEXT_OBJECT.search(text, index)
                index = following.end() if following else len(text)
    if in_array and not found:
        raise Unreadable(place, "the JSON array is never closed. Add the last `]`.")
