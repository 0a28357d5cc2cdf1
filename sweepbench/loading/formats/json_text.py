"""Python's JSON decoder, made to refuse repeated keys, NaN and lone surrogates."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping
from datetime import date, time
from pathlib import PurePath
from typing import Any

from sweepbench.diagnostics import Place, Unreadable, shown
from sweepbench.loading.formats.files import MAX_NESTING, TOO_DEEP

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {shown(key)} is given twice. Keep one of the two.")
    return mapping


def _finite(written: str) -> float:
    if not math.isfinite(number := float(written)):
        raise ValueError(f"{written[:40]} is not a JSON number. Write null, or quote it.")
    return number


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite)


def parse_json(text: str, place: Place) -> Any:
    """The one value that the text holds."""
    value, end = parse_json_at(text, len(text) - len(text.lstrip()), place)
    if text[end:].strip():
        raise Unreadable(place, f"{shown(text[end:].strip())} follows the JSON value. Remove it.")
    return value


def parse_json_at(text: str, start: int, place: Place) -> tuple[Any, int]:
    """The value that starts at an index, and where it ends. The place is that of the start."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise _syntax_error(text, start, error, place) from None
    except ValueError as error:
        raise Unreadable(place, str(error)) from None
    except RecursionError:
        raise Unreadable(place, TOO_DEEP) from None
    # Walking every value is slow, so it is done only where the text could be at fault.
    brackets = text.count("{", start, end) + text.count("[", start, end)
    if brackets > MAX_NESTING or _SURROGATE_ESCAPE.search(text, start, end):
        value = json_data(value, place)
    return value, end


def _syntax_error(text: str, start: int, error: json.JSONDecodeError, place: Place) -> Unreadable:
    # What is missing at the end of a line is only noticed on the next one.
    before = text[start : error.pos].rstrip()
    found = text[error.pos : error.pos + 1]
    cut_short = bool(before) and (not found or (found == "{" and error.colno == 1))
    end = start + len(before) if cut_short else error.pos
    line = (place.line or 1) + text.count("\n", start, end)
    if cut_short:
        what = "the JSON stops before it is complete. Close its brackets."
    else:
        fix = "Check its commas, brackets and backslashes."
        if found in "'\u2018\u2019\u201c\u201d":
            fix = 'JSON takes straight double quotes (").'
        elif found in "]}" and before.endswith(","):
            fix = "Remove the comma before the bracket."
        elif text.startswith(("True", "False", "None"), error.pos):
            fix = "JSON writes true, false and null."
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        what = f"this is not valid JSON: {cause} at column {error.colno}. {fix}"
    return Unreadable(place._replace(line=line), what)


def json_data(value: Any, place: Place, depth: int = 0) -> Any:
    """A copy of Python data that holds only what JSON can, and so is stored unchanged."""
    if depth > MAX_NESTING:
        raise Unreadable(place._replace(path=place.path[:-depth]), TOO_DEEP)
    if isinstance(value, str):
        if _SURROGATE.search(value):
            raise Unreadable(place, "the text has half of a surrogate pair. Complete or remove it.")
        return value
    if isinstance(value, Mapping):
        return {
            json_data(str(key), place): json_data(item, place / str(key), depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple | range):
        return [json_data(item, place / index, depth + 1) for index, item in enumerate(value)]
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    found = value if isinstance(value, float) else f"a {type(value).__name__}"
    raise Unreadable(place, f"{found} is not JSON data. Use text, numbers, lists and dicts.")
