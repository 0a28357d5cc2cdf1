"""Numbers, dates and times, and when one that was said is the one that is wanted."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

import regex

from sweepbench.scorers.answers.units import converted, is_unit

CURRENCIES = frozenset("$€£¥₹₩¢")
_VAGUE_UNITS = regex.compile(r"(?i)°|deg(?:rees?)?|pounds?")
_RATE = regex.compile(r"(?:/| per ).*")
# Roots, pi and conversions of units are worked out in floating point.
_ROUNDING = Fraction(1, 10**12)

V = TypeVar("V", covariant=True)


@dataclass(frozen=True)
class Number:
    amount: Fraction
    # A currency's sign, %, or the word after the number, which may be a unit or a noun.
    unit: str = ""
    is_exact: bool = True


class Date(NamedTuple):
    year: int | None
    month: int
    day: int | None


Value = Number | Date | datetime.time


@dataclass(frozen=True)
class Mention(Generic[V]):
    """A value, and where it stands in a text."""

    value: V
    start: int
    end: int


def is_same(wanted: Value, said: Value, question: str = "", margin: Fraction | int = 0) -> bool:
    """`said` may leave out a unit or a year, but may not give another."""
    match wanted, said:
        case Number(), Number():
            return any(
                abs(amount - wanted.amount) <= margin + (0 if is_exact else abs(amount) * _ROUNDING)
                for amount, is_exact in _in_unit_of(wanted, said, question)
            )
        case Number(unit=""), Date():
            return wanted.amount in (said.year, said.day)
        case Number(unit=""), datetime.time(minute=0):
            return wanted.amount in (said.hour, said.hour % 12 or 12)
        case Date(), Date():
            same_year = said.year == wanted.year or None in (said.year, wanted.year)
            same_day = wanted.day == said.day if wanted.day else said.year is not None
            return same_year and said.month == wanted.month and same_day
    return wanted == said


def _in_unit_of(wanted: Number, said: Number, question: str) -> Iterator[tuple[Fraction, bool]]:
    """Each amount that `said` may stand for, and whether it is exact."""
    amount, is_exact = said.amount, said.is_exact and wanted.is_exact
    units = wanted.unit, said.unit
    if units == ("", "%"):
        yield amount / 100, is_exact
        # 50 may be a percentage, whereas 0.5 is one only if the question asks for one.
        if abs(wanted.amount) >= 1 or regex.search(r"(?i)per ?cent", question):
            yield amount, is_exact
    elif units == ("%", ""):
        yield from ((amount, is_exact), (amount * 100, is_exact))
    elif "" in units or wanted.unit == said.unit:
        yield amount, is_exact
    elif "¢" in units and set(units) <= set("¢$€"):
        yield amount / 100 if said.unit == "¢" else amount * 100, is_exact
    elif (other := _converted(said, wanted.unit)) is not None:
        yield Fraction(other), False
    elif not all(map(_is_definite, units)):
        yield amount, is_exact


def _converted(said: Number, unit: str) -> float | None:
    if CURRENCIES & {said.unit, unit}:
        return None
    whole = converted(float(said.amount), said.unit, unit)
    # "5 km per day" answers a question about a day's distance.
    return converted(float(said.amount), _RATE.sub("", said.unit), unit) if whole is None else whole


def _is_definite(unit: str) -> bool:
    """A noun is not, nor is a word such as "degrees" that several units share."""
    return unit in CURRENCIES or (not _VAGUE_UNITS.fullmatch(unit) and is_unit(unit))
