"""Where a value was written, and the mistakes and notices that the readers gather."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from sweepbench.errors import InputError, Problem, did_you_mean

KeyPath = tuple[str | int, ...]

# One slip in a large dataset repeats on every line; past this many, a file's list is cut short.
MAX_PROBLEMS_PER_FILE = 50
MAX_NOTICES_PER_FILE = 10

_KEY_PREFIX = re.compile(r"(?<![A-Za-z0-9])(?:sk[-_]|tvly-|gsk_|hf_|xai-|AIza)[\w-]{8,}")
_RANDOM_RUN = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{24,}")


@dataclass(frozen=True, eq=False)
class Source:
    """Where values came from: a file, a command-line option or Python data."""

    name: str
    lines: dict[KeyPath, int] = field(default_factory=dict)
    # Unquoted YAML that was read as a number or a boolean, so that text such as 1.10 survives.
    spellings: dict[KeyPath, str] = field(default_factory=dict)


class Place(NamedTuple):
    """A position in a source. `place / key` is the position of that key's value."""

    source: Source
    path: KeyPath = ()
    line: int | None = None

    def __truediv__(self, key: str | int) -> "Place":
        path = (*self.path, key)
        return Place(self.source, path, self.source.lines.get(path, self.line))

    def __str__(self) -> str:
        file = f"{self.source.name}:{self.line}" if self.line else self.source.name
        keys = "".join(f"[{k}]" if isinstance(k, int) else f".{_key(k)}" for k in self.path)
        return f"{file}: {keys.removeprefix('.')}" if keys else file

    @property
    def spelling(self) -> str | None:
        return self.source.spellings.get(self.path)


def place_of(origin: Path | str, line: int | None = None) -> Place:
    return Place(Source(shown_path(origin) if isinstance(origin, Path) else origin), line=line)


class Unreadable(InputError):
    """A mistake after which the rest of a file or a value cannot be read."""

    def __init__(self, place: Place, what: str) -> None:
        super().__init__([Problem(str(place), what)])
        self.place = place
        self.what = what


class Diagnostics:
    """Collects problems, which stop the load, and notices, which do not."""

    def __init__(self) -> None:
        # The number of problems so far. A reader compares it before and after its own work.
        self.count = 0
        self._problems: dict[str, dict[Problem, int]] = {}
        self._notices: dict[str, dict[str, None]] = {}

    def problem(self, place: Place, what: str) -> None:
        self.count += 1
        lines = self._problems.setdefault(place.source.name, {})
        lines[Problem(str(place), what)] = place.line or 0

    def unreadable(self, error: Unreadable) -> None:
        self.problem(error.place, error.what)

    def unknown(self, place: Place, what: str, name: str, known: Iterable[str], fix: str) -> None:
        """A name that is not among the known ones. The fix is given when none is close."""
        # The search for close names is too slow to spend on mistakes that will not be listed.
        hint = "" if self.is_full(place) else close_names(name, known)
        self.problem(place, f"{what}{hint or ' ' + fix}")

    def is_full(self, place: Place) -> bool:
        return len(self._problems.get(place.source.name, ())) > MAX_PROBLEMS_PER_FILE

    def notice(self, place: Place, what: str) -> None:
        self._notices.setdefault(place.source.name, {})[f"{place}: {what}"] = None

    @property
    def notices(self) -> tuple[str, ...]:
        listed: list[str] = []
        for file, notices in self._notices.items():
            listed += list(notices)[:MAX_NOTICES_PER_FILE]
            if (more := len(notices) - MAX_NOTICES_PER_FILE) > 0:
                listed.append(f"{file}: {more:,} more notices are not listed.")
        return tuple(listed)

    def raise_problems(self) -> None:
        listed: list[Problem] = []
        for file, problems in self._problems.items():
            listed += sorted(problems, key=problems.__getitem__)[:MAX_PROBLEMS_PER_FILE]
            if len(problems) > MAX_PROBLEMS_PER_FILE:
                listed.append(Problem(file, "it has more mistakes. Put these right to see them."))
        if listed:
            raise InputError(listed)


def close_names(name: str, known: Iterable[str]) -> str:
    return did_you_mean(name[:100].lower(), known)


def looks_like_key(text: str) -> bool:
    """Whether text that should be a name had better not be quoted."""
    return bool(_KEY_PREFIX.search(text[:1000]) or _RANDOM_RUN.search(text[:1000]))


def shown(value: Any) -> str:
    """A value as a message may quote it: short, printable, and never an API key."""
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    if value is None or isinstance(value, bool):
        return {None: "an empty value", True: "true", False: "false"}[value]
    if isinstance(value, str):
        if _KEY_PREFIX.search(value[:1000]) or re.search(r"://[^/]*@", value[:1000]):
            return "a value that looks like a secret"
        return repr(value if len(value) <= 80 else value[:77] + "...")
    return repr(value)[:80]


def shown_path(path: Path) -> str:
    path = path.absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def listing(names: Iterable[str], most: int = 20) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w$-]{1,60}", key) and not looks_like_key(key) else shown(key)
