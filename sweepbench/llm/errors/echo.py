"""Tells a provider's own words from the parts of our request that its message repeats.

A prompt may say anything, "too many tools" included, and some servers quote the request that they
refuse. They quote it with their own escaping, so only its words are compared.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from sweepbench.llm.request_size import EncodedRequest

_ESCAPE = re.compile(r"\\+(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[bfnrt])|&#?\w{1,8};")
_WORD = re.compile(r"[a-z0-9]+")
_NEIGHBOURHOOD = 200


class OwnWords:
    """An error's message, without what it quotes from the request."""

    def __init__(self, message: str, sent: EncodedRequest | None) -> None:
        self._message, self._sent = _plain(message), sent

    def matches(self, pattern: str) -> Iterator[re.Match[str]]:
        found = re.finditer(pattern, self._message, re.IGNORECASE)
        return (match for match in found if not self._is_quoted(*match.span()))

    def _is_quoted(self, start: int, end: int) -> bool:
        """A phrase is quoted if the request has it beside the same word, or as a whole message."""
        if self._sent is None:
            return False
        message = self._message
        while start and _WORD.match(message[start - 1]):
            start -= 1
        while end < len(message) and _WORD.match(message[end]):
            end += 1
        phrase = _words(message[start:end])
        if _spaced(phrase) not in self._request:
            return False
        before = _words(message[max(0, start - _NEIGHBOURHOOD) : start])[-1:]
        after = _words(message[end : end + _NEIGHBOURHOOD])[:1]
        return (
            (bool(before) and _spaced(before + phrase) in self._request)
            or (bool(after) and _spaced(phrase + after) in self._request)
            or any(_words(_plain(text)) == phrase for text in self._sent.request.texts)
        )

    @cached_property
    def _request(self) -> str:
        assert self._sent is not None
        return _spaced(_words(_plain(self._sent.body.decode(errors="replace"))))


def _plain(text: str) -> str:
    return _ESCAPE.sub(" ", text).lower()


def _words(text: str) -> list[str]:
    return _WORD.findall(text)


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "
