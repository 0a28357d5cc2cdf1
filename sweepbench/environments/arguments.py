"""Checks a call's arguments against the schema that the model was shown."""

import logging
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import extend, validator_for
from referencing import Registry

from sweepbench.json_schema.tool_schema import current_schema
from sweepbench.spec.domain_set import DomainSet
from sweepbench.system.regex_search import PatternTooSlow, is_found

log = logging.getLogger(__name__)

_LONGEST_ERROR = 500


def argument_error(domain_set: DomainSet, name: str, arguments: dict[str, Any]) -> str | None:
    """What is wrong with the arguments, in words for the model; None if they are valid."""
    error = best_match(_validator(domain_set, name).iter_errors(arguments))
    if error is None:
        return None
    where = ".".join(map(str, error.absolute_path))
    return (f"{where}: {error.message}" if where else error.message)[:_LONGEST_ERROR]


@lru_cache(maxsize=1024)
def _validator(domain_set: DomainSet, name: str) -> Any:
    _, tool = domain_set.tools[name]
    schema = current_schema(tool.parameters)
    kind = _with_our_patterns(validator_for(schema, default=Draft202012Validator))
    # jsonschema would go back to its own class on meeting `$schema` again through a `$ref`.
    schema = {key: value for key, value in schema.items() if key != "$schema"}
    # With an empty registry, a `$ref` is never fetched from the network.
    return kind(schema, registry=Registry())


@cache
def _with_our_patterns(kind: Any) -> Any:
    """jsonschema matches with `re`, which has no Unicode classes and no time limit."""

    def additional_properties(validator: Any, allowed: Any, value: Any, schema: Any) -> Any:
        if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
            matched = [key for key in value if any(_matches(one, key) for one in patterns)]
            schema = {"properties": [*schema.get("properties", ()), *matched]}
        return kind.VALIDATORS["additionalProperties"](validator, allowed, value, schema)

    keywords = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": additional_properties,
    }
    return extend(kind, keywords)  # type: ignore[no-untyped-call]


def _matches(pattern: str, text: str) -> bool:
    try:
        return is_found(pattern, text)
    except PatternTooSlow as error:
        # A slow pattern is no fault of the model's, so the tool gets the value and decides.
        log.warning("a value passed unchecked: %s", error)
        return True


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(
    validator: Any, patterns: dict[str, Any], value: Any, schema: Any
) -> Iterator[ValidationError]:
    for pattern, part in patterns.items():
        for key in value if isinstance(value, dict) else ():
            if _matches(pattern, key):
                yield from validator.descend(value[key], part, path=key, schema_path=pattern)
