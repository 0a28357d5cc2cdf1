"""Converts between units of measurement, with Pint."""

import threading
from functools import cache, lru_cache
from typing import Any

import regex

# Everyday spellings that Pint lacks, or reads as something else.
_SPELLINGS = (
    (regex.compile(r"(?i)(?:° ?|deg(?:rees?)? )?(?:c|celsius|centigrade)"), "degC"),
    (regex.compile(r"(?i)(?:° ?|deg(?:rees?)? )?(?:f|fahrenheit)"), "degF"),
    (regex.compile(r"(?i)kilos?"), "kg"),
    (regex.compile(r"(?i)kms"), "km"),
    (regex.compile(r"(?i)km ?ph"), "km/h"),
)
# Pint's registry fills its caches as it is used, and a worker scores on many threads.
_lock = threading.Lock()


def converted(amount: float, unit: str, target: str) -> float | None:
    """The amount in the target unit. None unless both are units, and measure the same thing."""
    if not (is_unit(unit) and is_unit(target)):
        return None
    with _lock:
        quantity, wanted = _registry().Quantity(amount, _unit(unit)), _unit(target)
        return float(quantity.m_as(wanted)) if quantity.is_compatible_with(wanted) else None


def is_unit(name: str) -> bool:
    with _lock:
        return _unit(name) is not None


@lru_cache(maxsize=4096)
def _unit(name: str) -> Any:
    name = next((known for spelling, known in _SPELLINGS if spelling.fullmatch(name)), name)
    registry = _registry()
    for spelling in (name, name.lower()):
        try:
            return registry.parse_units(spelling)
        # Pint reports text that is no unit with errors of many types.
        except Exception:
            continue
    return None


@cache
def _registry() -> Any:
    # Imported late: it takes most of a second, and is needed only when two units differ.
    from pint import UnitRegistry

    return UnitRegistry()
