"""API keys: read from the environment here, and struck from any text that leaves the process."""

import json
import math
import os
import re
import threading
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

REDACTED = "[redacted]"
# No provider issues a shorter key, and striking one would garble ordinary text.
_SHORTEST_SECRET = 8
_LONGEST_WORD = 11
# What people put in a key's variable for a server that needs none, such as `not-needed`.
_PLACEHOLDER_WORDS = re.compile(
    "a|any|anything|api|blank|change|default|dummy|empty|example|fake|goes|here|ignored|is|key|lm"
    "|local|me|my|needed|no|none|not|null|ollama|openai|placeholder|replace|required|set|sk|studio"
    "|test|the|token|unused|used|value|vllm|x+|your"
)
_NAMES_A_SECRET = re.compile(r"\bsk\b|secret(?!s?$|ar|ly|i)|.secret|.passw|password[^s]")
# How providers quote a key that they refuse: its ends, around stars or dots.
_MASKED = re.compile(r"(?<![\w-])([\w-]{0,64}?)(?:\*{3,}+|\.{3,}+|…)([\w-]{0,64})")

# Each secret in every spelling, longest first, since one may contain another.
_secrets: tuple[str, ...] = ()
_lock = threading.Lock()


def is_secret(value: str) -> bool:
    """False for a value that ordinary text may hold by chance: a word, a number or a placeholder.

    This is for a value that is given as a key. `credentials` decides which others are secrets.
    """
    if len(value) < _SHORTEST_SECRET:
        return False
    if re.fullmatch(r"[0-9]{,10}|(.)\1+", value):
        return False
    words = re.split(r"[-_ .]+", value.strip("<>[]{}.!"))
    if all(_PLACEHOLDER_WORDS.fullmatch(word.lower()) for word in words):
        return False
    return len(words) > 2 or not all(map(_is_word, words)) or bool(_says_secret(words))


def _is_word(text: str) -> bool:
    has_plain_case = text in (text.lower(), text.upper(), text.capitalize())
    return text.isalpha() and len(text) <= _LONGEST_WORD and has_plain_case


def _says_secret(words: list[str]) -> re.Match[str] | None:
    return _NAMES_A_SECRET.search(" ".join(words).lower())


def guard(value: str) -> None:
    """From now on, strike this value from what is stored or printed, if it is a secret."""
    global _secrets
    if value not in _secrets and is_secret(value):
        with _lock:
            _secrets = tuple(sorted({*_secrets, *_spellings(value)}, key=len, reverse=True))


def _spellings(value: str) -> Iterator[str]:
    """As it is, as JSON, Python and URLs escape it, in hex and in base64."""
    raw = value.encode(errors="replace")
    yield from (value, value.replace("/", r"\/"), json.dumps(value)[1:-1], repr(value)[1:-1])
    yield from (quote(raw, safe=""), quote(raw), quote_plus(raw), raw.hex())
    # Inside longer text, as in a Basic header, a value may start at any of three bytes of a group.
    # The characters at its ends depend on its neighbours, and are left out.
    for lead in range(3):
        first, last = math.ceil(lead * 8 / 6), (lead + len(raw)) * 8 // 6
        for encode in (b64encode, urlsafe_b64encode):
            yield encode(bytes(lead) + raw).decode()[first:last]


def read_key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    guard(key)
    return key or None


def redact(text: str) -> str:
    # Most texts are names and ids, too short to hold even the shortest secret.
    if not _secrets or len(text) < len(_secrets[-1]):
        return text
    for secret in _secrets:
        text = text.replace(secret, REDACTED)
    return text


def redact_bytes(content: bytes) -> bytes:
    for secret in _secrets:
        content = content.replace(secret.encode(errors="replace"), REDACTED.encode())
    return content


def redact_with_fragments(text: str) -> str:
    """For a provider's error, which may quote the ends of a key, as in `sk-abc***xyz`."""

    def strike(found: re.Match[str]) -> str:
        head, tail = found.groups()
        fits = any(secret.startswith(head) and secret.endswith(tail) for secret in _secrets)
        return REDACTED if fits and len(head + tail) >= 4 else found[0]

    return _MASKED.sub(strike, redact(text))
