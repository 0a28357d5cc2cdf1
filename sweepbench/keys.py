"""API keys: read from the environment here, and struck from any text that leaves the process."""

import os

# A shorter value is a placeholder such as "none"; striking it would garble ordinary text.
_SHORTEST_KEY = 8
_in_use: frozenset[str] = frozenset()


def read_key(variable: str) -> str | None:
    global _in_use
    key = os.environ.get(variable, "").strip()
    if len(key) >= _SHORTEST_KEY and key not in _in_use:
        _in_use |= {key}
    return key or None


def redact(text: str) -> str:
    for key in _in_use:
        text = text.replace(key, "[redacted]")
    return text


def redact_bytes(content: bytes) -> bytes:
    for key in _in_use:
        content = content.replace(key.encode(errors="replace"), b"[redacted]")
    return content
