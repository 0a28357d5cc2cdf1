"""BFCL's allowed values as matchers.

Its checker compares text loosely in a parameter, in a list's items and in a dictionary's values,
and exactly anywhere deeper. An allowed value of "" lets a parameter be left out.
"""

from dataclasses import dataclass
from typing import Any

from sweepbench.integrations.bfcl.schema import Schema, admit, is_of_type, type_of
from sweepbench.integrations.bfcl.source import LeftOut

_ABSENT = {"$absent": True}


@dataclass(frozen=True)
class AllowedCall:
    matcher: Any
    # A value that matches, for the oracle.
    literal: Any


_OMITTED = AllowedCall(_ABSENT, None)


def expected_arguments(allowed: dict[str, Any], schema: Schema) -> AllowedCall:
    """One call's arguments. Widens the tool's schema wherever it forbids an allowed value."""
    properties, required = schema["properties"], schema.get("required", ())
    for name in required:
        if name not in allowed:
            raise LeftOut(f"its function requires {name}, which its answer does not allow.")
    fields = {}
    for name, written in allowed.items():
        values = _as_list(written)
        choices = _parameter_choices(values, properties[name]) if name in properties else []
        if "" in values and name not in required:
            choices.insert(0, _OMITTED)
        if not choices:
            why = "allows no value for" if name in properties else "needs the undeclared parameter"
            raise LeftOut(f"its answer {why} {name}.")
        if name in properties:
            fields[name] = choices
    return _object(fields)


def _parameter_choices(values: list[Any], schema: Schema) -> list[AllowedCall]:
    given = [value for value in values if value != ""]
    declared = schema.get("type", "string")
    declared = declared[0] if isinstance(declared, list) else declared
    # BFCL takes a first value of another type for a variable, which must be spelled exactly.
    is_variable = bool(given) and not is_of_type(given[0], declared)
    choices = [
        _value(value, schema, loose=not is_variable, loose_items=not is_variable)
        for value in given
        if is_of_type(value, declared) or is_of_type(value, type_of(given[0]))
    ]
    # Its checker also reads "" as an empty text or list.
    if "" in values and declared == "string":
        choices.append(_value("", schema, loose=not is_variable))
    if "" in values and declared == "array" and not is_variable:
        choices.append(AllowedCall([], []))
    return choices


def _value(value: Any, schema: Schema, *, loose: bool, loose_items: bool = False) -> AllowedCall:
    admit(schema, value)
    if isinstance(value, dict):
        return _dictionary(value, schema)
    if isinstance(value, list):
        items = [_value(item, schema.get("items", {}), loose=loose_items) for item in value]
        return AllowedCall([item.matcher for item in items], [item.literal for item in items])
    return AllowedCall({"$loose_text": value} if loose and isinstance(value, str) else value, value)


def _dictionary(allowed: dict[str, Any], schema: Schema) -> AllowedCall:
    fields = {}
    for key, written in allowed.items():
        values, part = _as_list(written), schema.get("properties", {}).get(key, {})
        fields[key] = [_value(value, part, loose=True) for value in values if value != ""]
        if "" in values:
            fields[key].insert(0, _OMITTED)
            if part.get("type", "string") == "string":
                fields[key].append(_value("", part, loose=True))
        if not fields[key]:
            raise LeftOut(f"its answer allows no value for the key {key}.")
    if "required" in schema:
        # Below the top level, BFCL does not look at `required`.
        needed = [key for key, choices in fields.items() if _OMITTED not in choices]
        schema["required"] = [key for key in schema["required"] if key in needed]
    return _object(fields)


def _object(fields: dict[str, list[AllowedCall]]) -> AllowedCall:
    """The oracle takes each field's first choice, which for an optional one is to leave it out."""
    matchers = {key: _any_of(choices) for key, choices in fields.items()}
    literals = {key: first.literal for key, (first, *_) in fields.items() if first != _OMITTED}
    return AllowedCall({"$fields": matchers}, literals)


def _any_of(choices: list[AllowedCall]) -> Any:
    matchers = [choice.matcher for choice in choices]
    return matchers[0] if len(matchers) == 1 else {"$any_of": matchers}


def _as_list(written: Any) -> list[Any]:
    """A few answers give a lone value where a list of them belongs."""
    return written if isinstance(written, list) else [written]
