"""Python's `re.search`, under a time limit.

A search by `re` cannot be stopped from another thread, and stalls every thread while it runs. So
the `regex` package, which has a time-out, is used wherever the two are known to agree. Any other
search is made by `re` in a process of its own.
"""

import json
import re
import signal
import subprocess
import sys
from contextlib import suppress
from functools import lru_cache

import regex

from sweepbench.errors import SweepbenchError

LIMIT_SECONDS = 5.0
# An ordinary search takes microseconds.
_QUICK_SECONDS = 0.1
# `regex` has POSIX classes and fuzzy matching where `re` sees plain text. The two also differ on
# `\B` in empty text, on spaces in verbose patterns, and on the flags that choose a character set.
_DISPUTED_SYNTAX = re.compile(r"\[:|(?<!\\)(?:\\\\)*\{(?!\d+(?:,\d*)?\})|\\B|\(\?[imsL-]*[aux]")
# They differ on whether an accent or a superscript is part of a word, for example.
_CLASSES = [(re.compile(name), regex.compile(name)) for name in (r"\w", r"\d", r"\s")]
# When case is ignored, only `re` takes the Turkish dotted and dotless letters for any i.
_TURKISH_I = "\u0130\u0131"
# The timer counts CPU time, so a busy machine changes no result. Its signal ends the process.
_PROGRAM = """
import json, re, signal, sys
pattern, text, seconds = json.load(sys.stdin)
signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
print(json.dumps(re.search(pattern, text) is not None))
"""


class PatternTooSlow(SweepbenchError):
    """It is not known whether the text matches."""


def is_found(pattern: str, text: str) -> bool:
    if not _DISPUTED_SYNTAX.search(pattern) and not any(map(_is_disputed, set(pattern + text))):
        with suppress(TimeoutError, regex.error):
            return _compiled(pattern).search(text, timeout=_QUICK_SECONDS) is not None
    return _is_found_by_re(pattern, text)


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.VERSION0)


@lru_cache(maxsize=4096)
def _is_disputed(character: str) -> bool:
    return character in _TURKISH_I or any(
        bool(ours.match(character)) != bool(theirs.match(character)) for ours, theirs in _CLASSES
    )


# Scoring one run may ask the same question several times.
@lru_cache(maxsize=32)
def _is_found_by_re(pattern: str, text: str) -> bool:
    search = subprocess.run(
        [sys.executable, "-I", "-S", "-c", _PROGRAM],
        input=json.dumps([pattern, text, LIMIT_SECONDS]).encode(),
        capture_output=True,
        # A Ctrl-C that drains the worker must not end the search.
        start_new_session=True,
        check=False,
    )
    if search.returncode == -signal.SIGVTALRM:
        raise PatternTooSlow(
            f"$regex {pattern[:160]!r} took over {LIMIT_SECONDS:g} seconds on a text of "
            f"{len(text):,} characters. Rewrite it without one repeat inside another, as in (a+)+."
        )
    search.check_returncode()
    return bool(json.loads(search.stdout))
