"""Keyword overlap between a reply and a gold answer."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import regex

from sweepbench.scoring.matching.notation import readings
from sweepbench.scoring.matching.words import Words


@dataclass(frozen=True)
class Overlap:
    share: float
    missing: tuple[str, ...]


def measure_overlap(gold: Any, question: str, reply: str) -> Overlap | None:
    """The share of the gold answer's keywords that the reply has. None if it has no words."""
    asked, said = _in_every_reading(question), _in_every_reading(reply)
    likeliest, *others = (
        _overlap(answer, asked, said, reply) for answer in readings(gold_text(gold))
    )
    # "100 200" may be two numbers, but then half of it is no evidence of the one.
    return next((other for other in others if other and not other.missing), likeliest)


def adds_keywords(gold: Any, question: str) -> bool:
    """Whether the gold answer has a keyword that an echo of the question would lack."""
    asked, answer = _in_every_reading(question), readings(gold_text(gold))[0]
    return any(word not in asked for word in Words(answer).keywords or _kana(answer))


def _in_every_reading(text: str) -> Words:
    return Words("\n".join(readings(text)))


def _overlap(answer: str, asked: Words, said: Words, reply: str) -> Overlap | None:
    found: Container[str] = said
    if wanted := Words(answer).keywords or _kana(answer):
        # Words of the question do not count, unless there are no others ("Red or blue?").
        wanted = [word for word in wanted if word not in asked] or wanted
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
    return regex.findall(r"[a-z0-9_]+|[^\Wa-z0-9_]+", text.casefold())


def _kana(text: str) -> list[str]:
    """An answer in hiragana alone, which would otherwise be taken for grammar."""
    return regex.findall(r"\p{Hiragana}+", text)
