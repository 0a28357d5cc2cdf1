"""Finds the header and the rows of a CSV file or a workbook."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, Unreadable, listing, looks_like_key, place_of, shown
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


def spreadsheet_rows(text: str, place: Place, layout: Layout | None = None) -> _Rows:
    """The rows of CSV or TSV text."""
    layout = layout or Layout()
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DATASET_BYTES))
    candidates = [
        (number, delimiter, _split(line, delimiter))
        for number, line in enumerate(islice(io.StringIO(text), _ROWS_ABOVE_HEADER), start=1)
        for delimiter in _DELIMITERS
    ]
    lines = [(number, cells) for number, _, cells in candidates]
    found = _find_header(lines, layout)
    if found is None:
        found = _find_foreign_header(lines)
    if found is None:
        raise _no_header(lines, place)
    header_line, delimiter, _ = candidates[found]
    *above, table = text.split("\n", header_line - 1)
    for number, line in enumerate(above, start=1):
        if line.strip(f' "{delimiter}'):
            place._replace(line=number).notice("passed over a row above the header.")
    records = (
        ({index: cell for index, cell in enumerate(cells) if cell.strip()}, at)
        for cells, at in _records(table, delimiter, place._replace(line=header_line))
    )
    return _table_rows(records, layout, delimiter)


def workbook_rows(path: Path, layout: Layout) -> _Rows:
    place, sheets = place_of(path), read_sheets(path)
    sheet, header_row = _choose_sheet(sheets, place, layout)
    if layout.sheet is None and (others := [s.name for s in sheets if s.rows and s is not sheet]):
        place.notice(f"read the sheet {shown(sheet.name)}, and not {listing(map(shown, others))}.")
    records = []
    for number, cells in sheet.rows.items():
        if number < header_row:
            place._replace(line=number).notice("passed over a row above the header.")
        else:
            records.append((cells, place._replace(line=number)))
    return _table_rows(iter(records), layout)


def _choose_sheet(sheets: list[Sheet], place: Place, layout: Layout) -> tuple[Sheet, int]:
    """The one sheet that holds tasks, and the number of its header row."""
    names = listing(shown(sheet.name) for sheet in sheets)
    if layout.sheet is None:
        sheets = [sheet for sheet in sheets if not sheet.is_hidden]
    elif not (sheets := [s for s in sheets if s.name.strip() == layout.sheet.strip()]):
        raise Unreadable(place, f"there is no sheet {shown(layout.sheet)}. Name one of {names}.")
    tops = [
        [(n, list(cells.values())) for n, cells in islice(sheet.rows.items(), _ROWS_ABOVE_HEADER)]
        for sheet in sheets
    ]
    indexes = [_find_header(top, layout) for top in tops]
    if all(index is None for index in indexes):
        indexes = [_find_foreign_header(top) for top in tops]
    found = [
        (sheet, *top[index])
        for sheet, top, index in zip(sheets, tops, indexes, strict=True)
        if index is not None
    ]
    if not found:
        raise _no_header([line for top in tops for line in top], place)
    # A sheet of notes may name one field in a row, as it explains the columns.
    found = [one for one in found if sum(bool(layout.field_of(c)) for c in one[2]) > 1] or found
    if len(found) > 1:
        names = listing(shown(sheet.name) for sheet, _, _ in found)
        fix = "Add `sheet: NAME` to the dataset's entry; for several, write an entry for each."
        raise Unreadable(place, f"the sheets {names} all hold tasks. {fix}")
    return found[0][:2]


def _table_rows(records: Iterator[_Record], layout: Layout, delimiter: str = "") -> _Rows:
    """The first record is the header."""
    header, header_place = next(records)
    columns = {index: key for index, heading in header.items() if (key := plain_key(heading))}
    for column, count in Counter(columns.values()).items():
        if count > 1:
            raise Unreadable(header_place, f"two columns are called {shown(column)}. Rename one.")
    width = max(columns) + 1

    for cells, at in records:
        if not cells:
            continue
        if all(
            index < width and plain_key(cell[:100]) == columns.get(index, "")
            for index, cell in cells.items()
        ):
            at.notice("passed over a repeat of the header.")
        elif delimiter and max(cells) >= width:
            what = f"the row has {max(cells) + 1} cells, but the header has {width}."
            at.report(f"{what} Put quotes around a cell that holds {delimiter!r}.")
        else:
            try:
                row = _row(cells, columns, layout, (header_place, at))
            except Unreadable as error:
                error.place.report(error.what)
                continue
            if row:
                yield row, at


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])


def _find_header(lines: list[tuple[int, list[str]]], layout: Layout) -> int | None:
    """The index of the line that gives the most task fields, the id or prompt among them."""
    best, most = None, 0
    for index, (number, cells) in enumerate(lines):
        if best is not None and most > 1 and number > lines[best][0]:
            break
        fields = {layout.field_of(cell) or misspelt_field(cell) for cell in cells} - {None}
        if len(fields) > most and fields & {"task_id", "prompt"}:
            best, most = index, len(fields)
    return best


def _find_foreign_header(lines: list[tuple[int, list[str]]]) -> int | None:
    """A header with other tools' column names, for the error that proposes a mapping."""
    known = {*PROMPT_COLUMNS, *ANSWER_COLUMNS}
    counts = [len(known.intersection(plain_key(c[:100]) for c in cells)) for _, cells in lines]
    return counts.index(max(counts)) if any(counts) else None


def _no_header(lines: Iterable[tuple[int, list[str]]], place: Place) -> Unreadable:
    filled = ([cell.strip() for cell in cells if cell.strip()] for _, cells in lines)
    # A title is narrower than the header, and a long cell is not a heading.
    likely = max((row for row in filled if all(len(c) <= 40 for c in row)), key=len, default=[])
    what = "no header row was found. Add one with task_id and prompt"
    found = listing(shown(cell) for cell in likely if not looks_like_key(cell))
    fix = "or map your own columns to task fields with `fields` in the spec's entry"
    return Unreadable(place, f"{what}, {fix}." + (found and f" They seem to be {found}."))


def _records(table: str, delimiter: str, place: Place) -> Iterator[tuple[list[str], Place]]:
    first_line = line = place.line or 1
    # In `id, prompt` the space belongs to the delimiter, and a quote may follow it.
    spaced = f"{delimiter} " in table.partition("\n")[0]
    reader = csv.reader(
        io.StringIO(table), delimiter=delimiter, strict=True, skipinitialspace=spaced
    )
    try:
        for cells in reader:
            yield cells, place._replace(line=line)
            line = first_line + reader.line_num
    except csv.Error:
        what = 'a quoted cell is not closed properly. Inside one, write each " twice.'
        raise Unreadable(place._replace(line=line), what) from None


def _row(
    cells: dict[int, str], columns: dict[int, str], layout: Layout, places: tuple[Place, Place]
) -> dict[str, Any]:
    row, (header, place) = {}, places
    for index, cell in cells.items():
        if (column := columns.get(index)) is None:
            header.notice(f"passed over column {index + 1}, which has no heading.")
            continue
        field = layout.field_of(column)
        if field == "task_id" and (whole := _WHOLE_NUMBER.fullmatch(cell.strip())):
            header.notice("ids such as 7.0 were read as whole numbers.")
            cell = whole[1]
        row[column] = cell_value(field, cell, place / column)
    return row
