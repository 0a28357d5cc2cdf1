"""Finds the header and the rows of a CSV file or a workbook."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from sweepbench.diagnostics import (
    Place,
    Unreadable,
    listing,
    looks_like_key,
    place_of,
    reporting_unreadable,
    shown,
)
from sweepbench.loading.formats.cells import cell_value
from sweepbench.loading.formats.files import MAX_DATASET_BYTES
from sweepbench.loading.formats.workbook import Sheet, read_sheets
from sweepbench.loading.mapping.field_map import (
    ANSWER_COLUMNS,
    PROMPT_COLUMNS,
    FieldMap,
    is_answer_column,
)
from sweepbench.loading.tasks.field_names import field_of, misspelt_field, plain_key

_DELIMITERS = (",", ";", "\t", "|")
_ROWS_ABOVE_HEADER = 50
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0")


# A row's filled cells by column index, and its place.
_Record = tuple[dict[int, str], Place]
_Rows = Iterator[tuple[dict[str, Any], Place]]


@dataclass(frozen=True)
class Layout:
    """What the spec says about where a file's tasks are."""

    field_map: FieldMap | None = None
    sheet: str | None = None

    def field_of(self, column: str) -> str | None:
        """The field whose type a column's cells have."""
        field = self.field_map.by_plain_key.get(plain_key(column)) if self.field_map else None
        if field == "acceptance_criteria" and is_answer_column(column):
            return "gold_end_state"
        return None if field == "metadata" else field or field_of(column)


PLAIN_LAYOUT = Layout()


class _Line(NamedTuple):
    """A line or a row that may be the header."""

    number: int
    cells: list[str]
    delimiter: str = ""


def spreadsheet_rows(text: str, place: Place, layout: Layout = PLAIN_LAYOUT) -> _Rows:
    """The rows of CSV or TSV text."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DATASET_BYTES))
    lines = [
        _Line(number, cells, delimiter)
        for number, line in enumerate(islice(io.StringIO(text), _ROWS_ABOVE_HEADER), start=1)
        for delimiter in _DELIMITERS
        for cells in csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True)
    ]
    if not (header := _find_header(lines, layout) or _find_foreign_header(lines)):
        raise _no_header(lines, place)
    *above, table = text.split("\n", header.number - 1)
    for number, line in enumerate(above, start=1):
        if line.strip(f' "{header.delimiter}'):
            place._replace(line=number).notice("passed over a row above the header.")
    records = _records(table, header.delimiter, place._replace(line=header.number))
    return _table_rows(records, layout, header.delimiter)


def workbook_rows(path: Path, layout: Layout) -> _Rows:
    place, sheets = place_of(path), read_sheets(path)
    sheet, header = _choose_sheet(sheets, place, layout)
    if layout.sheet is None and (others := [s.name for s in sheets if s.rows and s is not sheet]):
        place.notice(f"read the sheet {shown(sheet.name)}, and not {listing(map(shown, others))}.")
    records = []
    for number, cells in sheet.rows.items():
        if number < header.number:
            place._replace(line=number).notice("passed over a row above the header.")
        else:
            records.append((cells, place._replace(line=number)))
    return _table_rows(iter(records), layout)


def _choose_sheet(sheets: list[Sheet], place: Place, layout: Layout) -> tuple[Sheet, _Line]:
    """The one sheet that holds tasks, and its header."""
    names = listing(shown(sheet.name) for sheet in sheets)
    if layout.sheet is None:
        sheets = [sheet for sheet in sheets if not sheet.is_hidden]
    elif not (sheets := [s for s in sheets if s.name.strip() == layout.sheet.strip()]):
        raise Unreadable(place, f"there is no sheet {shown(layout.sheet)}. Name one of {names}.")
    found = [(s, header) for s in sheets if (header := _find_header(_top(s), layout))]
    found = found or [(s, header) for s in sheets if (header := _find_foreign_header(_top(s)))]
    if not found:
        raise _no_header([line for sheet in sheets for line in _top(sheet)], place)
    # A sheet of notes may name one field in a row, as it explains the columns.
    found = [(s, h) for s, h in found if sum(map(bool, map(layout.field_of, h.cells))) > 1] or found
    if len(found) > 1:
        names = listing(shown(sheet.name) for sheet, _ in found)
        fix = "Add `sheet: NAME` to the dataset's entry; for several, write an entry for each."
        raise Unreadable(place, f"the sheets {names} all hold tasks. {fix}")
    return found[0]


def _top(sheet: Sheet) -> list[_Line]:
    rows = islice(sheet.rows.items(), _ROWS_ABOVE_HEADER)
    return [_Line(number, list(cells.values())) for number, cells in rows]


def _table_rows(records: Iterator[_Record], layout: Layout, delimiter: str = "") -> _Rows:
    """The first record is the header."""
    header, header_place = next(records)
    columns = {index: key for index, heading in header.items() if (key := plain_key(heading))}
    for column, count in Counter(columns.values()).items():
        if count > 1:
            raise Unreadable(header_place, f"two columns are called {shown(column)}. Rename one.")
    width = max(columns) + 1

    def row_of(cells: dict[int, str], place: Place) -> Iterator[tuple[str, Any]]:
        for index, cell in cells.items():
            if (column := columns.get(index)) is None:
                header_place.notice(f"passed over column {index + 1}, which has no heading.")
                continue
            field = layout.field_of(column)
            if field == "task_id" and (whole := _WHOLE_NUMBER.fullmatch(cell.strip())):
                header_place.notice("ids such as 7.0 were read as whole numbers.")
                cell = whole[1]
            yield column, cell_value(field, cell, place / column)

    for cells, at in records:
        if all(i < width and plain_key(c[:100]) == columns.get(i, "") for i, c in cells.items()):
            at.notice("passed over a repeat of the header.")
        elif delimiter and max(cells) >= width:
            what = f"the row has {max(cells) + 1} cells, but the header has {width}."
            at.report(f"{what} Put quotes around a cell that holds {delimiter!r}.")
        else:
            row = {}
            with reporting_unreadable():
                row = dict(row_of(cells, at))
            if row:
                yield row, at


def _find_header(lines: list[_Line], layout: Layout) -> _Line | None:
    """The line that gives the most task fields, the id or prompt among them."""
    best, most = None, 0
    for line in lines:
        if best and most > 1 and line.number > best.number:
            break
        fields = {layout.field_of(cell) or misspelt_field(cell) for cell in line.cells} - {None}
        if len(fields) > most and fields & {"task_id", "prompt"}:
            best, most = line, len(fields)
    return best


def _find_foreign_header(lines: list[_Line]) -> _Line | None:
    """A header with other tools' column names, for the error that proposes a mapping."""
    known = {*PROMPT_COLUMNS, *ANSWER_COLUMNS}
    counts = [len(known.intersection(plain_key(c[:100]) for c in line.cells)) for line in lines]
    return lines[counts.index(max(counts))] if any(counts) else None


def _no_header(lines: list[_Line], place: Place) -> Unreadable:
    filled = ([cell.strip() for cell in line.cells if cell.strip()] for line in lines)
    # A title is narrower than the header, and a long cell is not a heading.
    likely = max((row for row in filled if all(len(c) <= 40 for c in row)), key=len, default=[])
    what = "no header row was found. Add one with task_id and prompt"
    found = listing(shown(cell) for cell in likely if not looks_like_key(cell))
    fix = "or map your own columns to task fields with `fields` in the spec's entry"
    return Unreadable(place, f"{what}, {fix}." + (found and f" They seem to be {found}."))


def _records(table: str, delimiter: str, place: Place) -> Iterator[_Record]:
    first_line = line = place.line or 1
    # In `id, prompt` the space belongs to the delimiter, and a quote may follow it.
    spaced = f"{delimiter} " in table.partition("\n")[0]
    reader = csv.reader(
        io.StringIO(table), delimiter=delimiter, strict=True, skipinitialspace=spaced
    )
    try:
        for cells in reader:
            if filled := {index: cell for index, cell in enumerate(cells) if cell.strip()}:
                yield filled, place._replace(line=line)
            line = first_line + reader.line_num
    except csv.Error:
        what = 'a quoted cell is not closed properly. Inside one, write each " twice.'
        raise Unreadable(place._replace(line=line), what) from None
