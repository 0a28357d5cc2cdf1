"""Tools' JSON Schemas: made compact when derived from code, checked when written by hand."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from sweepbench.diagnostics import KeyPath, shown
from sweepbench.json_schema.drafts import upgraded
from sweepbench.system.regex_search import compiled

_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_HOLD_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
_DEFINITION = re.compile(r"^#/(?:\$defs|definitions)/")
_JSON_TYPES = "string, integer, number, boolean, array, object or null"


def compact_schema(
    schema: Mapping[str, Any], notes: Mapping[str, str], without: Collection[str] = ()
) -> dict[str, Any]:
    """An arguments schema with its definitions written in place and nothing a model cannot use."""
    definitions = {**schema.get("definitions", {}), **schema.get("$defs", {})}
    recursive: dict[str, Any] = {}

    def compact(part: Any, inside: tuple[str, ...]) -> Any:
        if isinstance(part, list):
            return [compact(item, inside) for item in part]
        if not isinstance(part, dict):
            return part
        if (name := _DEFINITION.sub("", part.get("$ref", ""))) in definitions:
            if name not in inside:
                rest = {key: value for key, value in part.items() if key != "$ref"}
                return compact(definitions[name] | rest, (*inside, name))
            if name not in recursive:
                recursive[name] = {}
                recursive[name] = compact(definitions[name], (name,))
            part = part | {"$ref": f"#/$defs/{name}"}
        result = {}
        for key, value in part.items():
            if key in ("title", "$defs", "discriminator") or (key, value) == ("default", None):
                continue
            if key in _HOLD_NAMED_SCHEMAS:
                value = {name: compact(item, inside) for name, item in value.items()}
            result[key] = compact(value, inside) if key in _HOLD_SCHEMAS else value
        return result

    properties = {}
    for name, part in schema.get("properties", {}).items():
        if name not in without:
            properties[name] = compact(part, ())
            if notes.get(name):
                properties[name].setdefault("description", notes[name])
    required = [name for name in schema.get("required", ()) if name in properties]
    return {
        "type": "object",
        "properties": properties,
        **({"required": required} if required else {}),
        "additionalProperties": schema.get("additionalProperties", False),
        **({"$defs": recursive} if recursive else {}),
    }


def current_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema as it is written, unless only an older draft allows that."""
    newer = upgraded(schema)
    return newer if newer != schema and _meta_schema_problem(json.dumps(schema)) else schema


def schema_problems(schema: dict[str, Any]) -> list[tuple[KeyPath, str]]:
    """Why providers or the argument check would reject a tool's parameters, and where."""
    if schema.get("type") != "object":
        return [((), "parameters must be a JSON Schema with `type: object` and `properties`.")]
    return validity_problems(schema)


def validity_problems(schema: dict[str, Any]) -> list[tuple[KeyPath, str]]:
    """Why a schema of any type could not be used, and where."""
    schema = current_schema(schema)
    if problem := _meta_schema_problem(json.dumps(schema)):
        return [problem]
    problems: list[tuple[KeyPath, str]] = []
    for path, part in _parts(schema, ()):
        if "$ref" in part and not _resolves(part["$ref"], schema):
            what = f"{shown(part['$ref'])} is not in this schema. Define it under $defs."
            problems.append(((*path, "$ref"), what))
        problems += _pattern_problems(part, path)
    if schema.get("additionalProperties") is False and "patternProperties" not in schema:
        for name in schema.get("required", ()):
            if name not in schema.get("properties", {}):
                what = f"{shown(name)} is not among the properties, so nothing could be valid."
                problems.append((("required",), f"{what} Add it there, or remove it here."))
    return problems


def _pattern_problems(part: dict[str, Any], path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    written = [("patternProperties", pattern) for pattern in part.get("patternProperties", ())]
    for keyword, pattern in (*written, ("pattern", part.get("pattern"))):
        try:
            if isinstance(pattern, str):
                compiled(pattern)
        except ValueError as error:
            what = f"{shown(pattern)} is not a regular expression: {error}. Correct it."
            yield (*path, keyword), what


def argument_names(schema: Mapping[str, Any]) -> Collection[str] | None:
    """The arguments that a tool takes; None if its schema leaves their names open."""
    open_ended = ("additionalProperties", "patternProperties", "$ref", "allOf", "anyOf", "oneOf")
    if any(schema.get(key, False) is not False for key in open_ended):
        return None
    return [*schema["properties"], *schema.get("required", ())] if "properties" in schema else None


@lru_cache(maxsize=8192)
def _meta_schema_problem(schema_json: str) -> tuple[KeyPath, str] | None:
    # Imported here: it takes a tenth of a second, which workers and `--help` need not spend.
    from jsonschema import Draft202012Validator, FormatChecker, SchemaError

    try:
        # Checking formats would refuse every pattern that Python's `re` does not know.
        Draft202012Validator.check_schema(
            json.loads(schema_json), format_checker=FormatChecker(formats=())
        )
    except SchemaError as error:
        path = tuple(error.absolute_path)
        if "type" in path[-2:] and isinstance(error.instance, str | None):
            return path, f'found {shown(error.instance)}, but it must be {_JSON_TYPES} (as "null").'
        return path, f"this is not valid JSON Schema: {error.message[:200]}. Correct it."
    return None


def _parts(schema: Any, path: KeyPath) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    if isinstance(schema, list):
        for index, item in enumerate(schema):
            yield from _parts(item, (*path, index))
    elif isinstance(schema, dict):
        yield path, schema
        for key, value in schema.items():
            if key in _HOLD_NAMED_SCHEMAS and isinstance(value, dict):
                for name, item in value.items():
                    yield from _parts(item, (*path, key, name))
            elif key not in ("default", "const", "enum", "examples", "example"):
                yield from _parts(value, (*path, key))


def _resolves(reference: Any, schema: Any) -> bool:
    if not isinstance(reference, str) or reference.partition("/")[0] != "#":
        return False
    for step in reference.split("/")[1:]:
        step = step.replace("~1", "/").replace("~0", "~")
        if isinstance(schema, list):
            schema = {str(index): item for index, item in enumerate(schema)}
        if not isinstance(schema, dict) or step not in schema:
            return False
        schema = schema[step]
    return True
