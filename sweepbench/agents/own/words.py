"""Compares texts by their words, since an agent may cut, mask, escape or reformat them."""

import html
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from sweepbench.episode.sent import AnsweredCall

# As JSON and Python write them, in a string that may itself be quoted again.
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
# Thai, Lao, kana and Han have no spaces, so each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_PHRASE_WORDS = 3
# A text was sent if this share of its phrases was, or this many. Fewer may be there by chance.
_ENOUGH_SHARE, _ENOUGH_PHRASES = 0.25, 12


def words_in(text: str) -> Counter[str]:
    with suppress(ValueError, RecursionError):
        # JSON may spell a line break or an accent in several ways.
        text = " ".join(_leaves(json.loads(text)))
    return Counter(_split(text))


def _split(text: str) -> list[str]:
    text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    return _WORD.findall(html.unescape(text).casefold())


def is_sent(texts: Iterable[str], calls: Iterable[AnsweredCall], besides: str = "") -> bool:
    """Whether the requests hold much of one of these texts."""
    given = [words for words in map(_split, texts) if words]
    sizes = {min(len(words), _PHRASE_WORDS) for words in given}
    new = set(_phrases(_split(besides), sizes))
    wanted = [set(_phrases(words, {min(len(words), _PHRASE_WORDS)})) - new for words in given]
    if not (any_wanted := set().union(*wanted)):
        return True
    sent = map(_split, {text for call in calls for text in call.request.texts})
    found = any_wanted.intersection(chain.from_iterable(_phrases(words, sizes) for words in sent))
    return any(
        len(phrases & found) >= min(len(phrases) * _ENOUGH_SHARE, _ENOUGH_PHRASES)
        for phrases in wanted
        if phrases
    )


def _phrases(words: list[str], sizes: set[int]) -> Iterator[tuple[str, ...]]:
    return (tuple(words[at : at + size]) for size in sizes for at in range(len(words) - size + 1))


def _leaves(value: Any) -> Iterator[str]:
    if not isinstance(value, dict | list):
        yield value if isinstance(value, str) else json.dumps(value)
        return
    for part in [*value, *value.values()] if isinstance(value, dict) else value:
        yield from _leaves(part)
