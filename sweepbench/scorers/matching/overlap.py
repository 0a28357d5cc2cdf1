"""Keyword overlap between a reply and a gold answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import regex

from sweepbench.scorers.matching.notation import readings
from sweepbench.scorers.matching.words import Words


@dataclass(frozen=True)
class Overlap:
    share: float
    missing: tuple[str, ...]


def measure_overlap(gold: Any, question: str, reply: str) -> Overlap | None:
    """The share of the gold answer's keywords that the reply has. None if it has no words."""
    asked, said = _in_every_reading(question), _in_every_reading(reply)
    found = (_in_best_reading(answer, asked, said, reply) for answer in gold_texts(gold))
    return max(filter(None, found), key=lambda overlap: overlap.share, default=None)


def _in_best_reading(answer: str, asked: Words, said: Words, reply: str) -> Overlap | None:
    likeliest, *others = (_overlap(text, asked, said, reply) for text in readings(answer))
    # "100 200" may be one number or two. A reply with only "100" must not count as half right.
    return next((other for other in others if other and not other.missing), likeliest)


def adds_keywords(gold: Any, question: str) -> bool:
    """Whether each right answer has a keyword that an echo of the question would lack."""
    asked = _in_every_reading(question)
    wanted = (_keywords(readings(answer)[0]) for answer in gold_texts(gold))
    return all(any(word not in asked for word in words) for words in wanted)


def _in_every_reading(text: str) -> Words:
    return Words("\n".join(readings(text)))


def _overlap(answer: str, asked: Words, said: Words, reply: str) -> Overlap | None:
    found: Words | set[str] = said
    if wanted := _keywords(answer):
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
    """The right answer, or the first of several."""
    return gold_texts(gold)[0]


def gold_texts(gold: Any) -> list[str]:
    """Each answer that `$any_of` allows, as all its texts and numbers. Keys do not count."""
    match gold:
        case {"$any_of": [_, *_] as answers} if len(gold) == 1:
            return ["; ".join(_values(answer)) for answer in answers]
    return ["; ".join(_values(gold))]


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


def _keywords(answer: str) -> list[str]:
    # Words in hiragana alone are dropped as particles, unless they are the whole answer.
    return Words(answer).keywords or regex.findall(r"\p{Hiragana}+", answer)
