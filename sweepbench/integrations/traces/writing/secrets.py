"""Strikes credentials out of conversations, before anything is made from them."""

import json
import re
from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Any

from sweepbench.credentials.keys import REDACTED, is_secret
from sweepbench.credentials.named import secrets_in_setting
from sweepbench.credentials.scanner import Sought, scan
from sweepbench.credentials.variables import secret_values
from sweepbench.integrations.traces.joining.conversations import Conversation

_ESCAPE = re.compile(r'\\+([nrt"/])')
_UNESCAPED = {"n": "\n", "r": "\n", "t": "\t", '"': '"', "/": "/"}
_ENCODED = re.compile(r"[\w+/=-]{16,}")
_WORD = re.compile(r"\w+")
_PIECE = 8


class Secrets:
    """Some are known only by what stands beside them, so all are found before any is struck."""

    def __init__(self) -> None:
        self.found: set[str] = set()
        # Every trace may have its own token, and one pattern of them all would be too slow. So each
        # spelling is listed under the end of one of its words, and is sought only where that is.
        self._by_piece: dict[str, list[str]] = {}
        self._piece_sizes: set[int] = set()

    def find_in(self, batch: list[Conversation]) -> None:
        text = _ESCAPE.sub(lambda found: _UNESCAPED[found[1]], _written(batch))
        for secret in set(_secrets_in(text)) - self.found:
            self.found.add(secret)
            for spelling in set(_spellings(secret)):
                pieces = [word[-_PIECE:] for word in _WORD.findall(spelling)] or [""]
                rarest = min(pieces, key=lambda p: (len(self._by_piece.get(p, ())), -len(p)))
                self._by_piece.setdefault(rarest, []).append(spelling)
                self._piece_sizes.add(len(rarest))

    def strike_from(self, batch: list[Conversation]) -> None:
        if not self.found:
            return
        text = _written(batch)
        pieces = {
            word[at : at + size]
            for word in set(_WORD.findall(text))
            for size in self._piece_sizes
            for at in range(len(word) - size + 1)
        }
        likely = (spelling for piece in pieces for spelling in self._by_piece.get(piece, ()))
        if present := sorted(filter(text.__contains__, likely), key=len, reverse=True):
            _struck(batch, re.compile("|".join(map(re.escape, present))))


def _written(batch: list[Conversation]) -> str:
    return "\n".join(dict.fromkeys(text for one in batch for text in _texts(one)))


def _texts(conversation: Conversation) -> Iterator[str]:
    yield from (conversation.system, conversation.last_system, conversation.tools)
    yield from conversation.doubt or ()
    for exchange in conversation.exchanges:
        yield from (exchange.asked, exchange.reply or "")
        for step in exchange.steps:
            yield from (step.written_arguments, step.result or "")


def _secrets_in(text: str) -> Iterator[str]:
    yield from (secret for secret in secret_values() if secret in text)
    for secret in secrets_in_setting(text):
        # A password that is an ordinary word is struck only beside its user.
        if is_secret(secret) or secret.endswith("@"):
            yield secret.removesuffix("@")
    for find in scan(text, Sought.PASSWORDS):
        if find.value in text:
            yield find.value
        else:
            # The scanner found it by decoding base64.
            yield from _ENCODED.findall(text.split("\n")[(find.line or 1) - 1])


def _spellings(secret: str) -> Iterator[str]:
    """A result may be JSON text, in which a private key's lines and slashes are escaped."""
    lines = [line for line in secret.split() if _ENCODED.fullmatch(line)]
    for part in (secret, *lines):
        yield from (part, part.replace("/", r"\/"), json.dumps(part)[1:-1])


def _struck(value: Any, pattern: re.Pattern[str]) -> Any:
    if isinstance(value, str):
        return pattern.sub(REDACTED, value)
    if isinstance(value, list | tuple):
        return type(value)(_struck(item, pattern) for item in value)
    if is_dataclass(value):
        for name, item in vars(value).items():
            if name != "trace_ids":
                setattr(value, name, _struck(item, pattern))
    return value
