"""Writes a query's rows as CSV, JSON, JSON Lines or a table. All but the table stream."""

import csv
import io
import json
import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import fields, is_dataclass
from datetime import date, time
from decimal import Decimal
from itertools import chain, count
from pathlib import Path
from typing import Any, TextIO

from sweepbench.db.reading.query import Result
from sweepbench.errors import SweepbenchError
from sweepbench.render.numbers import counted
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.render.text import plain
from sweepbench.spec.grid.cell import Cell

# A spreadsheet runs a cell that starts like this, unless all of it is a number.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_TABLE_DECIMALS = 6


def write_result(result: Result, format_name: str, out: TextIO) -> int:
    """Returns the number of rows."""
    writers = {"csv": _write_csv, "json": _write_json, "jsonl": _write_jsonl, "table": _write_table}
    counter = count()
    # Most errors come before the first row, and should not leave half an answer behind.
    first = next(result.rows, None)
    rows = chain([] if first is None else [first], result.rows)
    numbered = (row for row, _ in zip(rows, counter, strict=False))
    writers[format_name](Result(result.columns, numbered), out)
    return next(counter)


def to_json(value: object, *, indent: int | None = None) -> str:
    """Strict JSON in ASCII, which is safe for a terminal. A cell is written as its columns."""
    return json.dumps(_jsonable(value), indent=indent)


@contextmanager
def destination(path: Path | None) -> Iterator[TextIO]:
    """Standard output, or a file that replaces any older one only once it is whole."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8")
        try:
            yield sys.stdout
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader, such as `head`, has had enough. Python would complain again on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    try:
        with _replacing(path) as file:
            yield file
    except OSError as error:
        raise SweepbenchError(
            f"Cannot write {path}: {error.strerror}. Name a file in a folder that you can write to."
        ) from None


@contextmanager
def _replacing(path: Path) -> Iterator[TextIO]:
    if path.exists() and not path.is_file():  # A pipe or a device must stay what it is.
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
        return
    target = path.resolve()
    partial = target.with_name(f".sweepbench-{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def spreadsheet_safe(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _write_csv(result: Result, out: TextIO) -> None:
    line = io.StringIO()
    # Older Pythons quote a CR or LF in a field only if it is part of the line ending. So the
    # writer keeps its CRLF ending, which is replaced by LF below.
    writer, on_terminal = csv.writer(line), out.isatty()
    for row in chain([result.columns], result.rows):
        writer.writerow([spreadsheet_safe(_as_text(value)) for value in row])
        text = line.getvalue().removesuffix("\r\n") + "\n"
        out.write(plain(text) if on_terminal else text)
        line.seek(0)
        line.truncate()


def _write_json(result: Result, out: TextIO) -> None:
    out.write("[")
    for index, record in enumerate(_records(result)):
        out.write(f"{',' if index else ''}\n{record}")
    out.write("\n]\n")


def _write_jsonl(result: Result, out: TextIO) -> None:
    out.writelines(f"{record}\n" for record in _records(result))


def _write_table(result: Result, out: TextIO) -> None:
    rows = [[_for_table(value) for value in row] for row in result.rows]
    with redirect_stdout(out):
        print_table(result.columns, rows)
        say(f"({counted(len(rows), 'row')})", style="dim")


def _records(result: Result) -> Iterator[str]:
    keys = _distinct(result.columns)
    return (to_json(dict(zip(keys, row, strict=True))) for row in result.rows)


def _distinct(names: Sequence[str]) -> list[str]:
    """Two columns named `count` become `count` and `count_2`, so that neither is lost."""
    keys: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in count(2))
        free = (key for key in numbered if key not in names and key not in keys)
        keys.append(next(free) if name in keys else name)
    return keys


def _jsonable(value: Any) -> Any:
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Decimal():
            is_whole = value.is_finite() and value == value.to_integral_value()
            return int(value) if is_whole else _jsonable(float(value))
        case Cell():
            return value.columns
        case _ if is_dataclass(value):
            return {field.name: _jsonable(getattr(value, field.name)) for field in fields(value)}
        case dict():
            return {key: _jsonable(item) for key, item in value.items()}
        case list() | tuple():
            return [_jsonable(item) for item in value]
    return _as_text(value)


def _as_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool() | dict() | list() | tuple():
            return json.dumps(_jsonable(value), ensure_ascii=False)
        case Decimal():
            return f"{value:f}"
        case date() | time():
            return value.isoformat()
        case bytes():
            return f"\\x{value.hex()}"
    return str(value)


def _for_table(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, float | Decimal | int | None):
        return _as_text(value)
    if isinstance(value, Decimal) and len(f"{value:f}".partition(".")[2]) > _TABLE_DECIMALS:
        value = float(value)
    if isinstance(value, float):
        return round(value, _TABLE_DECIMALS) if abs(value) >= 0.1 else float(f"{value:.6g}")
    return value
