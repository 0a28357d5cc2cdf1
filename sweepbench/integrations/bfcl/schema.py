"""BFCL's parameters as JSON Schema.

A call that breaks its tool's schema fails here, while BFCL goes by the allowed values alone.
So the schema must not forbid anything that BFCL would accept.
"""

import json
from typing import Any

from sweepbench.integrations.bfcl.source import LeftOut

Schema = dict[str, Any]

# Python's names, then Java's and JavaScript's. BFCL offers `any` as text.
_NAMES_OF_TYPES = {
    "string": ("string", "str", "any", "", "char"),
    "integer": ("integer", "int", "byte", "short", "long", "bigint"),
    "number": ("float", "number", "double"),
    "boolean": ("boolean", "bool"),
    "array": ("array", "tuple", "list", "arraylist", "set", "queue", "stack"),
    "object": ("dict", "object", "hashmap", "hashtable"),
}
_TYPES = {name: kind for kind, names in _NAMES_OF_TYPES.items() for name in names}
_TYPE_OF_VALUE: dict[type, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}
# These go into the description. As an `enum`, "celsius" would forbid "Celsius", which BFCL accepts.
_UNENFORCED = {
    "enum": "One of",
    "minimum": "At least",
    "maximum": "At most",
    "minItems": "Fewest items",
    "maxItems": "Most items",
    "minLength": "Fewest characters",
    "maxLength": "Most characters",
    "pattern": "Pattern",
}


def json_schema(written: Any) -> Schema:
    if not isinstance(written, dict) or not isinstance(written.get("properties", {}), dict):
        raise LeftOut("a function's parameters are not a schema.")
    schema: Schema = {}
    if "type" in written:
        if (kind := _TYPES.get(str(written["type"]).lower())) is None:
            raise LeftOut(f"a parameter has the unknown type {written['type']!r}.")
        schema["type"] = kind
    limits = [
        f"{words}: {json.dumps(written[key], ensure_ascii=False)}."
        for key, words in _UNENFORCED.items()
        if key in written
    ]
    if description := " ".join([str(written.get("description") or ""), *limits]).strip():
        schema["description"] = description
    schema |= {key: written[key] for key in ("default", "format") if key in written}
    if "properties" in written:
        schema["properties"] = {k: json_schema(v) for k, v in written["properties"].items()}
    # An empty `required` says nothing, and Groq refuses it beside empty `properties`.
    if isinstance(written.get("required"), list) and written["required"]:
        schema["required"] = list(dict.fromkeys(map(str, written["required"])))
    if schema.get("type") == "array":
        # OpenAI refuses an array without `items`.
        schema["items"] = json_schema(written.get("items", {}))
    return schema


def type_of(value: Any) -> str:
    return _TYPE_OF_VALUE[type(value)]


def is_of_type(value: Any, kind: str) -> bool:
    return type_of(value) == kind or (type_of(value), kind) == ("integer", "number")


def admit(schema: Schema, value: Any) -> None:
    """Widen the type to an allowed value's, such as a variable's name in place of an array."""
    if "type" not in schema:
        return
    kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    if not any(is_of_type(value, kind) for kind in kinds):
        schema["type"] = [*kinds, type_of(value)]
        if isinstance(value, list):
            schema.setdefault("items", {})
