"""Users' regular expressions, in `$regex` and in tools' schemas, under a time limit.

The engine is the `regex` package. Python's `re` has no time limit and no Unicode classes.
"""

from functools import lru_cache

import regex

from sweepbench.errors import SweepbenchError

# Of the process's CPU time, so that a busy machine changes no result.
LIMIT_SECONDS = 5.0
# JavaScript's and Rust's escapes, and a brace as in `/users/{id}`, which `regex` would take for
# fuzzy matching. The last two alternatives step over other escapes, such as `\\u{41}`.
_OTHER_SYNTAX = regex.compile(
    r"\\[ux]\{(?P<code>[0-9A-Fa-f]{1,6})\}|\\k<(?P<group>\w+)>|\\c(?P<control>[A-Za-z])"
    r"|(?P<anything>\[\^\](?![^\[]*\]))|(?P<brace>\{(?![\d,]+\}))|\\[pPN]\{|\\."
)


class PatternTooSlow(SweepbenchError):
    """It is not known whether the text matches."""


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> regex.Pattern[str]:
    """Raises ValueError if the text is not a regular expression."""
    try:
        return regex.compile(_OTHER_SYNTAX.sub(_translated, pattern), regex.VERSION0)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(str(error)) from None


def is_found(pattern: str, text: str) -> bool:
    try:
        return compiled(pattern).search(text, timeout=LIMIT_SECONDS) is not None
    except TimeoutError:
        raise PatternTooSlow(
            f"the pattern {pattern[:160]!r} took over {LIMIT_SECONDS:g} seconds on a text of "
            f"{len(text):,} characters. Rewrite it without one repeat inside another, as in (a+)+."
        ) from None


def _translated(found: regex.Match[str]) -> str:
    if found["code"]:
        return f"\\U{int(found['code'], 16):08x}"
    if found["group"]:
        return f"(?P={found['group']})"
    if found["control"]:
        return f"\\x{ord(found['control']) % 32:02x}"
    if found["brace"]:
        return r"\{"
    return r"[\s\S]" if found["anything"] else found[0]
