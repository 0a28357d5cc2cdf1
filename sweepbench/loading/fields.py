"""Turns a mapping that a person wrote into a record, with a message for each invalid field."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sweepbench.diagnostics import Place, close_names, listing, looks_like_key, shown
from sweepbench.spec.domain import VARIABLE
from sweepbench.spec.record import R, Record, aliases_of, bare_field

# The longest task id of tau2-bench has 215 characters.
MAX_NAME_LENGTH = 240

_NEEDED = {
    "string_type": "text",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number, written with a decimal point and no unit",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "dict_type": "a mapping of keys to values",
    "model_type": "a mapping of keys to values",
    "tuple_type": "a list",
}


class Shape(NamedTuple):
    """A field's type, without None and constraints. For a list, `item` is the items' type."""

    item: Any
    is_list: bool

    @property
    def record(self) -> type[Record] | None:
        return self.item if isinstance(self.item, type) and issubclass(self.item, Record) else None


def read_record(kind: type[R], data: Any, place: Place) -> R | None:
    """The record, or None if it cannot be made. An unknown key is reported and passed over."""
    if not isinstance(data, dict):
        keys = listing(kind.model_fields, 4)
        place.report(f"found {shown(data)}, but it must be a mapping with keys ({keys}).")
        return None
    try:
        return kind.model_validate(_normalize(kind, data, place))
    except ValidationError as error:
        _report(error, place)
        return None


def read_valid_fields(
    kind: type[R], data: dict[str, Any], fallbacks: dict[str, Any], place: Place
) -> R:
    """The record with its bad fields reported and left out, so that checking can go on.

    `fallbacks` gives a value for each required field, in case it is missing or bad.
    """
    fields = _normalize(kind, data, place)
    try:
        return kind.model_validate(fallbacks | fields)
    except ValidationError as error:
        _report(error, place)
        for detail in error.errors():
            fields.pop(str(detail["loc"][0]), None)
    return kind.model_validate(fallbacks | fields)


def expand_shorthands(kind: type[Record], value: Any) -> Any:
    """The value as a mapping with the record's own keys, if it is bare text or uses aliases."""
    if isinstance(value, str) and (field := bare_field(kind)):
        return {field: value}
    if isinstance(value, dict) and (aliases := aliases_of(kind)):
        # An alias beside its own field is left alone, and is then reported as an unknown key.
        return {k if aliases.get(k) in value else aliases.get(k, k): v for k, v in value.items()}
    return value


def known_keys(data: Mapping[str, Any], known: Iterable[str], place: Place) -> dict[str, Any]:
    """The entries whose key is known and whose value is not null. Other keys are reported."""
    for key in data:
        if key not in known:
            fix = f"The keys here are {listing(known, 30)}."
            (place / key).report_unknown("there is no such key.", key, known, fix)
    return {key: value for key, value in data.items() if key in known and value is not None}


def as_list(value: Any) -> list[Any]:
    """One item may stand for a list of one."""
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


def items_of(value: Any, place: Place) -> list[tuple[Any, Place]]:
    """As `as_list`, with each item's place."""
    if isinstance(value, list | tuple):
        return [(item, place / index) for index, item in enumerate(value)]
    return [(item, place) for item in as_list(value)]


def as_text(value: Any, place: Place) -> Any:
    """A number or a boolean as it was written. Anything else is left for validation."""
    if not isinstance(value, int | float):
        return value
    if place.spelling:
        return place.spelling
    # Data frames save whole numbers as 7.0.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).lower()


def read_texts(value: Any, place: Place) -> list[tuple[str, Place]]:
    """The items of a list of names or paths, each with its place."""
    texts = []
    for item, at in items_of(value, place):
        if isinstance(text := as_text(item, at), str):
            texts.append((text, at))
        else:
            at.report(f"found {shown(item)}, but it must be text.")
    return texts


def check_name(name: str, place: Place) -> None:
    """Names become rows in Postgres, arguments of commands and cells of tables."""
    if not name.strip():
        place.report("it is empty. Give it a name.")
    elif len(name) > MAX_NAME_LENGTH:
        place.report(f"{shown(name)} is too long. Use {MAX_NAME_LENGTH} characters at most.")
    elif not name.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        place.report(f"{shown(name)} holds a control character. Remove it.")


def check_unique(names: Iterable[tuple[str, Place]], noun: str) -> None:
    first: dict[str, Place] = {}
    for name, place in names:
        if (earlier := first.setdefault(name, place)) is not place:
            place.report(f"the {noun} {shown(name)} is also used at {earlier}. Give each its own.")


def check_headers(headers: Mapping[str, str], place: Place) -> None:
    """No message quotes a value, since it may be a secret."""
    for header, text in headers.items():
        is_template = VARIABLE.search(text) and text.isascii() and text.isprintable()
        if not re.fullmatch(r"[A-Za-z0-9_.-]+", header):
            what = "a header's name has only letters, digits and hyphens. Correct it."
            (place / header).report(what)
        elif looks_like_key(text) or not (is_template or re.fullmatch("[A-Z_][A-Z0-9_]*", text)):
            (place / header).report(
                "this file is stored with the sweep, so keep the secret in a variable, and write "
                "its name, or text such as `Bearer ${TOKEN}`."
            )


@cache
def shapes_of(kind: type[Record]) -> dict[str, Shape]:
    return {name: _shape(field.annotation) for name, field in kind.model_fields.items()}


def _shape(annotation: Any) -> Shape:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType, Annotated):
        return _shape(next(argument for argument in arguments if argument is not NoneType))
    if origin is tuple:
        return Shape(_shape(arguments[0]).item, is_list=True)
    return Shape(origin or annotation, is_list=False)


def _normalize(kind: type[Record], data: dict[str, Any], place: Place) -> Any:
    """The known fields, each converted from what people write to what the record takes."""
    shapes = shapes_of(kind)
    fields = known_keys(data, shapes, place)
    for key, value in fields.items():
        shape, at = shapes[key], place / key
        if shape.is_list:
            fields[key] = [_normalize_value(shape, *item) for item in items_of(value, at)]
        else:
            fields[key] = _normalize_value(shape, value, at)
    return fields


def _normalize_value(shape: Shape, value: Any, place: Place) -> Any:
    if shape.item is str:
        return as_text(value, place)
    if shape.item in (int, float) and isinstance(value, bool):
        # As text it fails validation; as a boolean it would pass for 0 or 1.
        return shown(value)
    if (kind := shape.record) and isinstance(value := expand_shorthands(kind, value), dict):
        return _normalize(kind, value, place)
    return value


def _report(error: ValidationError, place: Place) -> None:
    for detail in error.errors():
        place.under(detail["loc"]).report(_explanation(detail))


def _explanation(detail: ErrorDetails) -> str:
    kind, value = detail["type"], detail["input"]
    if kind == "missing":
        return "this key is required. Add it."
    if kind == "too_short":
        return "the list is empty. Add an item, or leave the key out."
    if kind == "literal_error":
        choices = detail["ctx"]["expected"]
        hint = close_names(str(value), choices.split("'")[1::2])
        return f"found {shown(value)}, but it must be {choices}.{hint}"
    needed = _NEEDED.get(kind) or detail["msg"].removeprefix("Input should be ")
    fix = " Quote text that holds `: ` or starts with a bracket." if needed == "text" else ""
    return f"found {shown(value)}, but it must be {needed}.{fix}"
