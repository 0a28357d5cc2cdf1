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


def strike_secrets(batch: list[Conversation]) -> set[str]:
    """Changes the conversations, and returns what was struck. One scan covers them all."""
    written = "\n".join(dict.fromkeys(text for one in batch for text in _texts(one)))
    secrets = set(_secrets_in(_ESCAPE.sub(lambda found: _UNESCAPED[found[1]], written)))
    if secrets:
        spellings = {spelling for secret in secrets for spelling in _spellings(secret)}
        pattern = re.compile("|".join(map(re.escape, sorted(spellings, key=len, reverse=True))))
        _struck(batch, pattern)
    return secrets


def _texts(conversation: Conversation) -> Iterator[str]:
    yield from (conversation.system, conversation.tools)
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
