"""Keyword overlap between a reply and a gold answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from sweepbench.scoring.matching.ranking import keywords


@dataclass(frozen=True)
class Overlap:
    share: float
    missing: tuple[str, ...]


def measure_overlap(gold: Any, question: str, reply: str) -> Overlap | None:
    """The share of the gold answer's keywords that the reply has. None if it has no words."""
    answer = gold_text(gold)
    if wanted := keywords(answer):
        asked = set(keywords(question))
        # Words of the question do not count, unless there are no others ("Red or blue?").
        wanted = [word for word in wanted if word not in asked] or wanted
        found = set(keywords(reply))
    else:
        # An answer such as "A" or "before" has only stop words.
        wanted, found = _words(answer), set(_words(reply))
    distinct = dict.fromkeys(wanted)
    if not distinct:
        return None
    missing = tuple(word for word in distinct if word not in found)
    return Overlap((len(distinct) - len(missing)) / len(distinct), missing)


def gold_text(gold: Any) -> str:
    """Every text and number in a gold answer, however nested. Keys do not count."""
    return "; ".join(_values(gold))


def _values(gold: Any) -> Iterator[str]:
    if isinstance(gold, str):
        yield gold
    elif isinstance(gold, dict | list | tuple):
        for value in gold.values() if isinstance(gold, dict) else gold:
            yield from _values(value)
    elif isinstance(gold, int | float) and not isinstance(gold, bool):
        yield format(Decimal(str(gold)), "f")


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
