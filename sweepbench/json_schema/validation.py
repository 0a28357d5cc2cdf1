"""Checks a value against a schema, with no network and with a time limit on each pattern."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import extend, validator_for
from referencing import Registry

from sweepbench.json_schema.tool_schema import current_schema

_LONGEST_ERROR = 500
# Whether a pattern is found in a text.
Search = Callable[[str, str], bool]


def validator_of(schema: dict[str, Any], search: Search) -> Any:
    schema = current_schema(schema)
    kind = _with_our_patterns(validator_for(schema, default=Draft202012Validator), search)
    # jsonschema would go back to its own class on meeting `$schema` again through a `$ref`.
    schema = {key: value for key, value in schema.items() if key != "$schema"}
    # With an empty registry, a `$ref` is never fetched from the network.
    return kind(schema, registry=Registry())


def first_error(validator: Any, value: Any) -> str | None:
    """What is wrong with the value, in words; None if it is valid."""
    error = best_match(validator.iter_errors(value))
    if error is None:
        return None
    where = ".".join(map(str, error.absolute_path))
    return (f"{where}: {error.message}" if where else error.message)[:_LONGEST_ERROR]


@cache
def _with_our_patterns(kind: Any, search: Search) -> Any:
    """jsonschema matches with `re`, which has no Unicode classes and no time limit."""

    def pattern(validator: Any, wanted: str, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not search(wanted, value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def pattern_properties(validator: Any, parts: dict[str, Any], value: Any, schema: Any) -> Any:
        for wanted, part in parts.items():
            for key in value if isinstance(value, dict) else ():
                if search(wanted, key):
                    yield from validator.descend(value[key], part, path=key, schema_path=wanted)

    def additional_properties(validator: Any, allowed: Any, value: Any, schema: Any) -> Any:
        if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
            matched = [key for key in value if any(search(one, key) for one in patterns)]
            schema = {"properties": [*schema.get("properties", ()), *matched]}
        return kind.VALIDATORS["additionalProperties"](validator, allowed, value, schema)

    keywords = {
        "pattern": pattern,
        "patternProperties": pattern_properties,
        "additionalProperties": additional_properties,
    }
    return extend(kind, keywords)  # type: ignore[no-untyped-call]
