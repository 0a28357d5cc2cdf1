"""Rows of a CSV or TSV file, with each cell turned into what the same task holds as JSON."""

import csv
import io
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from sweepbench.loading.diagnostics import Diagnostics, Place, Unreadable, shown
from sweepbench.loading.formats.files import MAX_DATASET_BYTES
from sweepbench.loading.formats.json_text import parse_json
from sweepbench.loading.readers.fields import shapes_of
from sweepbench.loading.readers.task_fields import NAME_LISTS, field_of, misspelt_field, plain_key
from sweepbench.spec.record import bare_field
from sweepbench.spec.task import Task

_DELIMITERS = (",", ";", "\t", "|")
_ROWS_ABOVE_HEADER = 50
_STARTS_AS_JSON = re.compile(r"""\[\s*[\[\]{"'\u201c\d]|\{\s*[}"'\u201c]""")
_SHARE = re.compile(r"(\d*[.,]?\d+)\s*(%?)")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d*[1-9])?")
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0")
_FORMULA_ERROR = re.compile(r"#(?:NAME\?|REF!|VALUE!|DIV/0!|N/A|NUM!|ERROR!)")


def spreadsheet_rows(
    text: str, place: Place, diagnostics: Diagnostics
) -> Iterator[tuple[dict[str, Any], Place]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DATASET_BYTES))
    delimiter, header_line = _find_header(text, place)
    *above, table = text.split("\n", header_line - 1)
    for number, line in enumerate(above, start=1):
        if line.strip(f' "{delimiter}'):
            diagnostics.notice(place._replace(line=number), "passed over a row above the header.")
    records = _records(table, delimiter, place._replace(line=header_line))
    header, header_place = next(records)
    columns = [plain_key(heading) for heading in header]
    for column in {column for column in columns if column and columns.count(column) > 1}:
        raise Unreadable(header_place, f"two columns are called {shown(column)}. Rename one.")
    width = max(index for index, column in enumerate(columns) if column) + 1

    for cells, at in records:
        filled = {index: cell for index, cell in enumerate(cells) if cell.strip()}
        if not filled:
            continue
        if all(i < width and plain_key(cell[:100]) == columns[i] for i, cell in filled.items()):
            diagnostics.notice(at, "passed over a repeat of the header.")
        elif max(filled) >= width:
            what = f"the row has {max(filled) + 1} cells, but the header has {width}."
            diagnostics.problem(at, f"{what} Put quotes around a cell that holds {delimiter!r}.")
        else:
            try:
                yield _row(filled, columns, header_place, at, diagnostics), at
            except Unreadable as error:
                diagnostics.unreadable(error)


def _find_header(text: str, place: Place) -> tuple[str, int]:
    """The delimiter and line that give the most task fields, the id or prompt among them."""
    best, most = None, 0
    for number, line in enumerate(islice(io.StringIO(text), _ROWS_ABOVE_HEADER), start=1):
        for delimiter in _DELIMITERS:
            cells = next(
                csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            fields = {field_of(cell) or misspelt_field(cell) for cell in cells} - {None}
            if len(fields) > most and fields & {"task_id", "prompt"}:
                best, most = (delimiter, number), len(fields)
        if best and most > 1:
            break
    if best is None:
        raise Unreadable(place, "no header row was found. Add one with task_id and prompt.")
    return best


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
    cells: dict[int, str], columns: list[str], header: Place, place: Place, diagnostics: Diagnostics
) -> dict[str, Any]:
    row = {}
    for index, cell in cells.items():
        if column := columns[index]:
            field = field_of(column)
            if field == "task_id" and (whole := _WHOLE_NUMBER.fullmatch(cell.strip())):
                diagnostics.notice(header, "ids such as 7.0 were read as whole numbers.")
                cell = whole[1]
            row[column] = _value(field, cell, place / column)
        else:
            diagnostics.notice(header, f"passed over column {index + 1}, which has no heading.")
    return row


def _value(field: str | None, cell: str, place: Place) -> Any:
    """A cell's value, read according to the type of the column's field."""
    text = cell.strip()
    if field is None:
        return _metadata(text, place)
    if _FORMULA_ERROR.fullmatch(text):
        raise Unreadable(
            place, f"{text} is a spreadsheet's error. Format the cell as text; retype it."
        )
    if field in ("prompt", "reference_reply"):
        return cell
    shape = shapes_of(Task)[field]
    if field == "acceptance_criteria" or (shape.is_list and not shape.record):
        return parse_json(text, place) if _STARTS_AS_JSON.match(text) else _items(field, text)
    if shape.item is Any or (shape.record and bare_field(shape.record) and not shape.is_list):
        return parse_json(text, place) if _STARTS_AS_JSON.match(text) else text
    if shape.item is dict or shape.record:
        return parse_json(text, place)
    if field == "min_overlap" and (share := _SHARE.fullmatch(text)):
        # A share has no thousands separator, so a comma here is a decimal comma.
        return float(Decimal(share[1].replace(",", ".")) / (100 if share[2] else 1))
    return text


def _items(field: str, text: str) -> list[str]:
    """Sentences go one to a line. Names may also be separated by commas, semicolons or bars."""
    if field in NAME_LISTS:
        items = re.split(r"[,;|\n]", text.removeprefix("[").removesuffix("]"))
    else:
        items = text.split("\n")
    return [item.strip() for item in items if item.strip()]


def _metadata(text: str, place: Place) -> Any:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if _NUMBER.fullmatch(text) or _STARTS_AS_JSON.match(text):
        try:
            return parse_json(text, place)
        except Unreadable:
            pass
    return text
