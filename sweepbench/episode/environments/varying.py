"""The parts of a tool's result that differ from one call to the next: times and random ids."""

import re

_TIME = re.compile(
    # A timestamp, a date as git and HTTP write it, a time with seconds, a Unix time, a duration.
    r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?"
    r"|\b[A-Z][a-z]{2},? (?:[A-Z][a-z]{2} +\d\d?|\d\d? [A-Z][a-z]{2} \d{4}) \d\d:\d\d:\d\d"
    r"|\b\d\d?:\d\d:\d\d(?:[.,]\d+)?"
    r"|\b1\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b"
    r"|\b(?:\d+m)?\d+\.\d+ ?(?:s|secs?|seconds)\b|\b\d+(?:\.\d+)? ?(?:ms|µs|ns)\b"
)
_RANDOM_ID = re.compile(
    # A UUID, an address in memory, a hash, a temporary folder.
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|\b0x[0-9a-f]{6,}\b"
    r"|(?<![0-9a-z])(?=\d*[a-f])[0-9a-f]{7,}\b"
    r"|\b(?:tmp|sweepbench-mcp-)\w{8}\b",
    re.IGNORECASE,
)
_WORD = re.compile("[A-Za-z0-9]+")
# As git shortens a hash.
_SHORTEST_PREFIX = 6
_LONGEST_ORDINARY_WORD = 19


def differ_only_by_chance(first: str, second: str) -> bool:
    return first == second or _masked(first) == _masked(second)


def ids_in(text: str) -> set[str]:
    """The words that may name something: those with a digit, and long ones. Times do not."""
    words = _WORD.findall(_TIME.sub(" ", text))
    return {word for word in words if not word.isalpha() or len(word) > _LONGEST_ORDINARY_WORD}


def mentions_any(text: str, ids: set[str]) -> bool:
    """Whether the text holds one of the ids, or the start of one."""
    words = set(_WORD.findall(_TIME.sub(" ", text)))
    prefixes = tuple(word for word in words if len(word) >= _SHORTEST_PREFIX)
    return any(each in words or each.startswith(prefixes) for each in ids)


def _masked(text: str) -> str:
    return _TIME.sub("<time>", _RANDOM_ID.sub("<id>", text))
