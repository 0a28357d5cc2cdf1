"""Where a value was written, and the mistakes and notices that the readers gather."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple, Self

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

    @property
    def file(self) -> "Place":
        """The whole source, for a notice that would otherwise be repeated on every line."""
        return Place(self.source)

    @property
    def has_too_many_problems(self) -> bool:
        """Whether further problems in this file would not be listed."""
        found = _collector.get()
        return bool(found and len(found.problems.get(self.source.name, ())) > MAX_PROBLEMS_PER_FILE)

    def under(self, keys: Iterable[str | int]) -> "Place":
        return reduce(Place.__truediv__, keys, self)

    def report(self, what: str) -> None:
        """A problem, which stops the load once everything has been read. See `Diagnostics`."""
        if (found := _collector.get()) is None:
            raise Unreadable(self, what)
        found.count += 1
        found.problems[self.source.name][Problem(str(self), what)] = self.line or 0

    def report_unknown(self, what: str, name: str, known: Iterable[str], fix: str) -> None:
        """A name that is not among the known ones. The fix is given when none is close."""
        # The search for close names is too slow to spend on mistakes that will not be listed.
        hint = "" if self.has_too_many_problems else close_names(name, known)
        self.report(f"{what}{hint or ' ' + fix}")

    def notice(self, what: str) -> None:
        """A warning, which does not stop the load."""
        if found := _collector.get():
            found.noticed[self.source.name][f"{self}: {what}"] = None


def place_of(origin: Path | str, line: int | None = None) -> Place:
    return Place(Source(shown_path(origin) if isinstance(origin, Path) else origin), line=line)


class Unreadable(InputError):
    """A mistake after which the rest of a file or a value cannot be read."""

    def __init__(self, place: Place, what: str) -> None:
        super().__init__([Problem(str(place), what)])
        self.place = place
        self.what = what


class Diagnostics:
    """Collects what is reported inside its `with` block, and raises all problems at the end.

    Outside such a block, the first problem is raised at once, and notices are dropped.
    """

    def __init__(self) -> None:
        self.count = 0
        # Both are by file. Each problem has its line, by which they are listed.
        self.problems: defaultdict[str, dict[Problem, int]] = defaultdict(dict)
        self.noticed: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def __enter__(self) -> Self:
        self._token = _collector.set(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        _collector.reset(self._token)
        if kind is None:
            self.raise_problems()

    @property
    def notices(self) -> tuple[str, ...]:
        listed: list[str] = []
        for file, notices in self.noticed.items():
            listed += list(notices)[:MAX_NOTICES_PER_FILE]
            if (more := len(notices) - MAX_NOTICES_PER_FILE) > 0:
                listed.append(f"{file}: {more:,} more notices are not listed.")
        return tuple(listed)

    def raise_problems(self) -> None:
        listed: list[Problem] = []
        for file, problems in self.problems.items():
            listed += sorted(problems, key=problems.__getitem__)[:MAX_PROBLEMS_PER_FILE]
            if len(problems) > MAX_PROBLEMS_PER_FILE:
                listed.append(Problem(file, "it has more mistakes. Put these right to see them."))
        if listed:
            raise InputError(listed)


_collector: ContextVar[Diagnostics | None] = ContextVar("diagnostics", default=None)


@contextmanager
def reporting_unreadable() -> Iterator[None]:
    """`Unreadable` ends only this block, and is reported as a problem."""
    try:
        yield
    except Unreadable as error:
        error.place.report(error.what)


def problem_count() -> int:
    """A reader compares this before and after its own work."""
    return found.count if (found := _collector.get()) else 0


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
