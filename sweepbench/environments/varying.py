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
_UUID4 = re.compile(r"[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}")
# How pytest, unittest and node's test runner say how long they took.
_TEST_DURATION = re.compile(
    r"^(.*\b\d+ (?:passed|failed|skipped|errors?|warnings?|tests?) in )\d+\.\d+s"
    r"|^(\W*duration_ms:? )[\d.]+$|^(\s*[✔✖▶] .* )\([\d.]+ms\)$",
    re.MULTILINE,
)
_WORD = re.compile("[A-Za-z0-9]+")
# Git shortens a hash to this length.
_SHORTEST_PREFIX = 6
_LONGEST_ORDINARY_WORD = 19


def without_test_durations(output: str) -> str:
    return _TEST_DURATION.sub(r"\1\2\3", output)


def with_new_uuids_numbered(text: str, changes: str, earlier: str) -> str:
    """A call's result and its changes to the state, with a number for each UUID that it made.

    Those are the random ones that it put in the state, and that `earlier` does not hold.
    """
    both = f"{text}\n{changes}"
    for number, made in enumerate(dict.fromkeys(_UUID4.findall(changes))):
        if made not in earlier:
            both = both.replace(made, f"<uuid {number}>")
    return both


def ids_in(text: str) -> set[str]:
    """The words that may name something: those with a digit, and long ones. Times do not."""
    words = _WORD.findall(_TIME.sub(" ", text))
    return {word for word in words if not word.isalpha() or len(word) > _LONGEST_ORDINARY_WORD}


def mentions_any(text: str, ids: set[str]) -> bool:
    """Whether the text holds one of the ids, or the start of one."""
    words = set(_WORD.findall(_TIME.sub(" ", text)))
    prefixes = tuple(word for word in words if len(word) >= _SHORTEST_PREFIX)
    return any(each in words or each.startswith(prefixes) for each in ids)
