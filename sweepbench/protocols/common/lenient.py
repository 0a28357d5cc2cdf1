"""Reads a field of a reply. A value of the wrong type counts as missing."""

from typing import Any


def as_text(content: Any) -> str:
    if isinstance(content, list):
        texts = (part.get("text") for part in as_objects(content))
        return "".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def as_count(value: Any) -> int | None:
    is_count = type(value) in (int, float) and 0 <= value < 2**31
    return int(value) if is_count else None


def as_amount(value: Any) -> float | None:
    is_amount = type(value) in (int, float) and 0 <= value < 2**31
    return float(value) if is_amount else None


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def stated(fields: dict[str, Any], but: str = "") -> dict[str, Any]:
    """The fields that are not null."""
    return {name: value for name, value in fields.items() if value is not None and name != but}
