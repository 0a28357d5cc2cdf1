"""The sheets of an .xlsx workbook, with each cell as text.

openpyxl reads the file. Libraries that give only values, such as calamine, lose number formats and
so turn `007` into 7, and cannot tell an empty cell from a formula that was never calculated.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, Unreadable, place_of
from sweepbench.loading.formats.files import MEGABYTE, read_bytes
from sweepbench.system import extras

MAX_UNPACKED_BYTES = 100 * MEGABYTE
MAX_CELLS = 10_000_000
# Stands for a formula whose result is not in the file.
UNCALCULATED = "#UNCALCULATED!"

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_SAVE_AS = "Save it as .xlsx or as CSV."
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")
# Libraries that write formulas cannot calculate them, and set this flag beside a result of 0.
_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


@dataclass(frozen=True)
class Sheet:
    name: str
    is_hidden: bool
    # The text of each cell that has any, by row number and then by column index.
    rows: dict[int, dict[int, str]]


def read_sheets(path: Path) -> list[Sheet]:
    place, content = place_of(path), read_bytes(path, MAX_UNPACKED_BYTES)
    if content.startswith(_OLE_SIGNATURE):
        what = "it has a password, or is an old .xls workbook. Save it as .xlsx without one."
        raise Unreadable(place, what)
    try:
        extras.EXCEL.require()
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            # zipfile never unpacks more than the size that an entry declares.
            size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            sizes = f"{size / MEGABYTE:,.0f} MB, and the limit is {MAX_UNPACKED_BYTES // MEGABYTE}"
            raise Unreadable(place, f"it unpacks to {sizes} MB. Save its tasks as CSV.")
        with warnings.catch_warnings():
            # openpyxl warns of each feature that it could not save again.
            warnings.simplefilter("ignore")
            return list(_Workbook(content, place).sheets())
    except extras.MissingExtra as error:
        raise Unreadable(place, str(error)) from None
    except Unreadable:
        raise
    except Exception:  # openpyxl has no error class of its own for a damaged file.
        raise Unreadable(place, f"it is damaged, or not an Excel workbook. {_SAVE_AS}") from None


class _Workbook:
    """Streams the cells, since a formatted but empty sheet may claim a million rows."""

    def __init__(self, content: bytes, place: Place) -> None:
        # Imported here, since most commands read no workbook.
        from openpyxl import load_workbook
        from openpyxl.reader.excel import ExcelReader

        self._place = place
        self._reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True)
        self._reader.read()
        self._with_formulas = load_workbook(io.BytesIO(content), read_only=True)
        settings = self._reader.archive.read(self._reader.parser.workbook_part_name)
        self._no_result = (None, 0) if _NEVER_CALCULATED.search(settings) else (None,)
        self._cells_seen = 0

    def sheets(self) -> Iterator[Sheet]:
        files = {sheet.name: link.target for sheet, link in self._reader.parser.find_sheets()}
        for sheet in self._reader.wb.worksheets:
            xml = self._reader.archive.read(files[sheet.title])
            formulas = self._formulas(sheet.title) if _FORMULA.search(xml) else set()
            rows: dict[int, dict[int, str]] = {}
            for number, index, cell in self._cells(sheet):
                is_stale = cell.data_type == "n" and cell.value in self._no_result
                text = UNCALCULATED if is_stale and (number, index) in formulas else _text(cell)
                if text.strip():
                    rows.setdefault(number, {})[index] = text
            for reference in _MERGED.findall(xml):
                self._fill_down(rows, reference.decode())
            yield Sheet(sheet.title, sheet.sheet_state != "visible", rows)

    def _formulas(self, title: str) -> set[tuple[int, int]]:
        cells = self._cells(self._with_formulas[title])
        return {(number, index) for number, index, cell in cells if cell.data_type == "f"}

    def _cells(self, sheet: Any) -> Iterator[tuple[int, int, Any]]:
        # Some programs state a sheet's size wrongly, and rows would be lost.
        sheet.reset_dimensions()
        for number, row in enumerate(sheet.iter_rows(), start=1):
            self._count(len(row) or 1)
            yield from ((number, index, cell) for index, cell in enumerate(row))

    def _fill_down(self, rows: dict[int, dict[int, str]], reference: str) -> None:
        """A cell that is merged over several rows belongs to each of them."""
        from openpyxl.worksheet.cell_range import CellRange

        merged = CellRange(reference)
        index = merged.min_col - 1
        if text := rows.get(merged.min_row, {}).get(index):
            self._count(merged.max_row - merged.min_row)
            for number in range(merged.min_row + 1, merged.max_row + 1):
                # A row that is otherwise empty is not a task.
                if number in rows:
                    rows[number][index] = text

    def _count(self, cells: int) -> None:
        self._cells_seen += cells
        if self._cells_seen > MAX_CELLS:
            what = f"it has more than the limit of {MAX_CELLS:,} cells. Save its tasks as CSV."
            raise Unreadable(self._place, what)


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return _number(value, cell.number_format or "")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    text = _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), str(value))
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def _number(value: float, number_format: str) -> str:
    # Spreadsheets show 15 digits, which hides the error in 0.1 + 0.2.
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    if number_format.endswith("0%"):
        return f"{(number * 100).normalize():f}%"
    # The format 00000 is how people keep the zeros of an id or a postcode.
    return f"{number:f}".zfill(len(number_format) if set(number_format) == {"0"} else 0)
