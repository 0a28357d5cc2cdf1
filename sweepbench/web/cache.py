"""Keeps slow analyses until their sweep changes, and never lets a page wait long for one."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

T = TypeVar("T")

PATIENCE_SECONDS = 0.5
_MOST_KEPT = 32
# Fewer than the viewer has connections, so that quick pages always get one.
_MOST_AT_ONCE = 3


class StillWorking(Exception):
    """There is no result yet, not even an old one. The work goes on in the background."""


@dataclass(frozen=True)
class Cached(Generic[T]):
    value: T
    # Set if the sweep has changed since the value was worked out.
    outdated_since: datetime | None = None


@dataclass
class _Work:
    version: object
    result: Future[Any] = field(default_factory=Future)
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    # On the monotonic clock. Until then, the work is not done again.
    rests_until: float = 0.0


@dataclass
class _Entry:
    latest: _Work
    finished: _Work | None = None


class AnalysisCache:
    def __init__(self, patience_seconds: float = PATIENCE_SECONDS) -> None:
        self._patience_seconds = patience_seconds
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = threading.Lock()
        self._places = threading.Semaphore(_MOST_AT_ONCE)

    def get(
        self, key: Hashable, version: object, work_out: Callable[[], T], *, is_aside: bool = False
    ) -> Cached[T]:
        """The value for this version if it comes soon, or else the last one, marked as outdated.

        A page that is of use without the value calls it an aside, and waits less long.
        """
        with self._lock:
            entry = self._entry(key, version, work_out)
            work = entry.latest
        wait([work.result], self._patience_seconds / (4 if is_aside else 1))
        with self._lock:
            if work.result.done() and (error := work.result.exception()):
                # The next request tries again: the database may have been away.
                self._entries.pop(key, None)
                raise error
            if work.result.done():
                entry.finished = work
            if (shown := entry.finished) is None:
                raise StillWorking
        return Cached(shown.result.result(), None if shown.version == version else shown.started_at)

    def last_shown(self, key: Hashable) -> Any | None:
        with self._lock:
            entry = self._entries.get(key)
        return entry.finished.result.result() if entry and entry.finished else None

    def _entry(self, key: Hashable, version: object, work_out: Callable[[], Any]) -> _Entry:
        if (entry := self._entries.get(key)) is None:
            entry = self._entries[key] = _Entry(self._start(version, work_out))
        elif (last := entry.latest).result.done() and not last.result.exception():
            entry.finished = last
            if last.version != version and time.monotonic() >= last.rests_until:
                entry.latest = self._start(version, work_out)
        self._entries.move_to_end(key)
        if len(self._entries) > _MOST_KEPT:
            # Of the older half, a quick one goes first: many filters must not push a report out.
            older = list(self._entries)[: _MOST_KEPT // 2]
            del self._entries[min(older, key=lambda old: self._entries[old].latest.rests_until)]
        return entry

    def _start(self, version: object, work_out: Callable[[], Any]) -> _Work:
        work = _Work(version)
        # A daemon, so that Ctrl-C does not wait for it.
        threading.Thread(target=self._do, args=(work, work_out), daemon=True).start()
        return work

    def _do(self, work: _Work, work_out: Callable[[], Any]) -> None:
        with self._places:
            started = time.monotonic()
            try:
                value = work_out()
            except Exception as error:
                work.result.set_exception(error)
                return
        # A page left open on a large, live sweep must leave the database to the workers.
        if (took := time.monotonic() - started) > self._patience_seconds:
            work.rests_until = time.monotonic() + 3 * took
        work.result.set_result(value)
