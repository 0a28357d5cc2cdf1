"""Errors that reach the user as a message and an exit code, never as a traceback."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum

_MOST_LISTED = 8


class Exit(IntEnum):
    DONE = 0
    GATE_FAILED = 1
    BAD_INPUT = 2
    INCOMPLETE = 3
    INTERRUPTED = 130


class SweepbenchError(Exception):
    """Something the user can put right. The message says what, where and how."""

    def __init__(self, message: object, flags: str = "") -> None:
        """`flags` is advice for the command line, which the viewer leaves out."""
        super().__init__(f"{message} {flags}" if flags else message)
        self.without_flags = str(message)


class ToolUnavailable(Exception):
    """A tool raises this for a fault that is not the agent's. The job ends `error`, unscored."""


@dataclass(frozen=True)
class Problem:
    where: str
    what: str

    def __str__(self) -> str:
        return f"{self.where}: {self.what}"


class InputError(SweepbenchError):
    """Every mistake found in a spec and the files that it names."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__("\n".join(map(str, self.problems)))


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with a leading space; empty if nothing is close."""
    close = get_close_matches(name, list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, close))}?" if close else ""


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence to append, with a leading space: the names that are close, or else the first."""
    names = list(known)
    # `--fresh` adds a timestamp to a name. A fuzzy match would miss that, so prefixes come first.
    if longer := [other for other in names if name and other.startswith(name)]:
        return f" Did you mean {' or '.join(map(repr, longer[:3]))}?"
    return did_you_mean(name, names) or (f" Choose from {_listed(names)}." if names else "")


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(map(repr, names[:_MOST_LISTED])) + (f" and {more} more" if more > 0 else "")
