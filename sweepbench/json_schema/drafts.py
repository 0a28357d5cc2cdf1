"""Rewrites a schema of drafts 3 to 2019-09 as draft 2020-12, which providers expect."""

from typing import Any

_HOLD_NAMED_SCHEMAS = (
    *("properties", "patternProperties", "$defs", "definitions"),
    *("dependencies", "dependentSchemas"),
)
_HOLD_SCHEMAS = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("anyOf", "oneOf", "allOf", "not", "if", "then", "else"),
)


def upgraded(schema: dict[str, Any]) -> dict[str, Any]:
    """A schema that accepts the same values. One of draft 2020-12 loses only its `$schema`."""
    result: dict[str, Any] = _upgraded(schema, schema)
    return result


def _upgraded(part: Any, root: dict[str, Any]) -> Any:
    if isinstance(part, list):
        return [_upgraded(item, root) for item in part]
    if not isinstance(part, dict):
        return part
    result = {}
    for key, value in _with_required_list(part).items():
        if key in _HOLD_NAMED_SCHEMAS and isinstance(value, dict):
            value = {name: _upgraded(item, root) for name, item in value.items()}
        elif key in _HOLD_SCHEMAS:
            value = _upgraded(value, root)
        elif key == "$ref" and isinstance(value, str):
            value = _moved_reference(value, root)
        elif key == "$schema" or (key == "$id" and str(value).startswith("#/")):
            # Generators for draft 7 gave each part its own path as an id, which is now invalid.
            continue
        result[_new_keyword(key, part)] = value
    _upgrade_bounds(result)
    if isinstance(result.get("dependencies"), dict):
        for name, needs in result.pop("dependencies").items():
            keyword = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
            result.setdefault(keyword, {})[name] = needs
    return result


def _new_keyword(key: str, part: dict[str, Any]) -> str:
    """A tuple was a list under `items`, with `additionalItems` for whatever follows it."""
    if isinstance(part.get("items"), list):
        return {"items": "prefixItems", "additionalItems": "items"}.get(key, key)
    return key


def _moved_reference(reference: str, root: dict[str, Any]) -> str:
    """A reference into a tuple follows it to its new keyword."""
    start, *steps = reference.split("/")
    part: Any = root
    for index, step in enumerate(steps):
        if isinstance(part, list):
            part = {str(position): item for position, item in enumerate(part)}
        if not isinstance(part, dict):
            break
        steps[index], part = _new_keyword(step, part), part.get(step)
    return "/".join([start, *steps])


def _upgrade_bounds(part: dict[str, Any]) -> None:
    """In draft 4, `exclusiveMinimum: true` says that `minimum` itself is not allowed."""
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(part.get(flag), bool) and part.pop(flag) and bound in part:
            part[flag] = part.pop(bound)


def _with_required_list(part: dict[str, Any]) -> dict[str, Any]:
    """In draft 3, each property says for itself whether it is required."""
    result = {k: v for k, v in part.items() if not (k == "required" and isinstance(v, bool))}
    properties, listed = part.get("properties"), result.get("required", [])
    if isinstance(properties, dict) and isinstance(listed, list):
        for name, item in properties.items():
            if isinstance(item, dict) and item.get("required") is True and name not in listed:
                result["required"] = listed = [*listed, name]
    return result
