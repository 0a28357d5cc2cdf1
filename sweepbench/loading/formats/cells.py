"""Turns the text of a spreadsheet's cell into what the same task holds as JSON."""

import ast
import re
import warnings
from contextlib import suppress
from decimal import Decimal
from typing import Any

from sweepbench.diagnostics import Place, Unreadable, place_of
from sweepbench.loading.fields import shapes_of
from sweepbench.loading.formats.json_text import json_data, parse_json
from sweepbench.loading.formats.workbook import UNCALCULATED
from sweepbench.loading.tasks.field_names import NAME_LISTS
from sweepbench.spec.record import bare_field
from sweepbench.spec.task import Task

_STARTS_AS_JSON = re.compile(r"""\[\s*[\[\]{"'\u201c\d]|\{\s*[}"'\u201c]""")
_SHARE = re.compile(r"(\d*[.,]?\d+)\s*(%?)")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d*[1-9])?")
_FORMULA_ERROR = re.compile(r"#(?:NAME\?|REF!|VALUE!|DIV/0!|N/A|NUM!|NULL!|SPILL!|CALC!|ERROR!)")
_LONGEST_PYTHON = 1_000_000
_PYTHON_TOKEN = re.compile(
    r"""(?P<value>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d[\d.]*(?:e[-+]?\d+)?|True|False|None)"""
    r"|(?P<numpy>,\s*dtype=[^)]*|array(?=\()|np\.\w+(?=\())|(?P<other>\S)"
)


def cell_value(field: str | None, cell: str, place: Place) -> Any:
    """A cell's value, read according to the type of the column's field."""
    text = cell.strip()
    if text == UNCALCULATED:
        fix = "Open the file in a spreadsheet program, and save it again."
        raise Unreadable(place, f"this formula has never been calculated. {fix}")
    if field is None:
        return _metadata(text, place)
    if _FORMULA_ERROR.fullmatch(text):
        fix = "Format the cell as text; retype it."
        raise Unreadable(place, f"{text} is a spreadsheet's error. {fix}")
    if field in ("prompt", "reference_reply"):
        return cell
    shape = shapes_of(Task)[field]
    if field in ("acceptance_criteria", "scorers") or (shape.is_list and not shape.record):
        return _parsed(text, place) if _STARTS_AS_JSON.match(text) else _items(field, text)
    may_be_text = shape.record and bare_field(shape.record) and not shape.is_list
    if shape.item is Any or may_be_text or field == "attachments":
        return _parsed(text, place) if _STARTS_AS_JSON.match(text) else text
    if shape.item is dict or shape.record:
        return _parsed(text, place)
    if field == "min_overlap" and (share := _SHARE.fullmatch(text)):
        # A share has no thousands separator, so a comma here is a decimal comma.
        return float(Decimal(share[1].replace(",", ".")) / (100 if share[2] else 1))
    return text


def structured(value: Any) -> Any:
    """The list or mapping that a text holds. Any other value stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{", "(", "array(")):
        with suppress(Unreadable):
            return _parsed(value.strip(), place_of("a cell"))
    return value


def _parsed(text: str, place: Place) -> Any:
    try:
        return parse_json(text, place)
    except Unreadable:
        if (value := parse_python(text)) is None:
            raise
        return json_data(value, place)


def parse_python(text: str) -> Any:
    """A list or a mapping as Python or NumPy prints it, which is how pandas saves one; or None."""
    if len(text) > _LONGEST_PYTHON or not text.lstrip().startswith(("[", "(", "{", "array(")):
        return None
    source, has_item = [], False
    for token in _PYTHON_TOKEN.finditer(text):
        if not token["numpy"]:
            # NumPy puts no commas between items, and Python would join `'oak' 'tin'` into one.
            source += [","] if has_item and (token["value"] or token[0] in "[{") else []
            source.append(token[0])
            has_item = bool(token["value"]) or token[0] in "]})"
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval("".join(source))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    if isinstance(value, list | tuple):
        return list(value)
    return value if isinstance(value, dict) else None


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
        with suppress(Unreadable):
            return parse_json(text, place)
    return text
