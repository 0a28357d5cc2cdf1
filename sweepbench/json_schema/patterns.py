"""A schema's regular expressions, which were written for JavaScript, Rust or Python."""

import logging
from functools import lru_cache

import regex
from pydantic_core import SchemaError, SchemaValidator, core_schema

log = logging.getLogger(__name__)

# An ordinary match takes microseconds. One that takes this long is backtracking without end.
_BACKTRACKING_SECONDS = 0.1
# The last alternative steps over every other escape, so that `\\u{41}` is left as it is.
_FOREIGN_SYNTAX = regex.compile(
    r"\\[ux]\{(?P<code>[0-9A-Fa-f]{1,6})\}|\\k<(?P<group>\w+)>|\\c(?P<control>[A-Za-z])"
    r"|(?P<anything>\[\^\](?![^\[]*\]))|\\."
)


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> regex.Pattern[str]:
    """Raises ValueError if the text is not a regular expression."""
    try:
        return regex.compile(_FOREIGN_SYNTAX.sub(_in_python_syntax, pattern))
    except (regex.error, RecursionError) as error:
        raise ValueError(str(error)) from None


def matches(pattern: str, text: str) -> bool:
    """Whether the pattern is found in the text. No pattern can hold a worker up."""
    try:
        return compiled(pattern).search(text, timeout=_BACKTRACKING_SECONDS) is not None
    except TimeoutError:
        return _matches_in_linear_time(pattern, text)


def _matches_in_linear_time(pattern: str, text: str) -> bool:
    """pydantic's engine never backtracks, but it has no look-around and no back-references."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python(text)
    except SchemaError:
        # A slow pattern is no fault of the model's, so the tool gets the value and decides.
        log.warning("the pattern %r is too slow to check, so a value passed unchecked", pattern)
        return True


def _in_python_syntax(found: regex.Match[str]) -> str:
    if found["code"]:
        return f"\\U{int(found['code'], 16):08x}"
    if found["group"]:
        return f"(?P={found['group']})"
    if found["control"]:
        return f"\\x{ord(found['control']) % 32:02x}"
    return r"[\s\S]" if found["anything"] else found[0]
