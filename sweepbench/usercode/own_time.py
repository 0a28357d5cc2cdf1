"""Measures the time that a tool would have taken on an idle worker.

That is its CPU time, plus the time for which it was surely waiting of its own accord: asleep, or
blocked on a socket or a lock. Linux says how long each thread ran and how long it queued for a
core. It does not say why a thread slept, but one that waits for the GIL wakes at every switch
interval, so its wake-ups bound that wait.
"""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from operator import sub
from pathlib import Path
from typing import NamedTuple

from sweepbench.errors import ToolUnavailable

_THREADS = Path("/proc/self/task")
_HAS_SCHEDULER_STATISTICS = Path("/proc/self/schedstat").exists()
_SECONDS_BETWEEN_SAMPLES = 0.05
# A timer fires a little late.
_TIMER_SLACK = 1.25
# The thread that holds the GIL is taken to get at least this share of a core.
_LEAST_SHARE_OF_A_CORE = 0.02
_WALL_CLOCK_FACTOR, _WALL_CLOCK_EXTRA_SECONDS = 100, 600


class _Counts(NamedTuple):
    cpu_seconds: float = 0.0
    queued_seconds: float = 0.0
    wake_ups: float = 0.0


class Allowance:
    """The seconds that a thread of ours may use, along with the processes that work for it."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._thread: Path | None = None
        self._pid: int | None = None
        self._began = self._sampled_at = self._settled_at = time.monotonic()
        self._process_cpu = time.process_time()
        self._counts: dict[Path, _Counts] = {}
        self._settled = self._used = 0.0
        self._lock = threading.Lock()

    def start(self, thread_id: int) -> None:
        """Count a thread that has only just begun."""
        self._settled_at = time.monotonic()
        self._thread = _THREADS / str(thread_id)

    def start_from_now(self, thread_id: int, pid: int | None) -> None:
        """Count what a running thread, and a process with its descendants, use from now on."""
        self.start(thread_id)
        self._pid = pid
        self._counts, _ = self._read()

    def seconds_left(self) -> float:
        """Raises if the worker is so overloaded that the answer would never come."""
        now = time.monotonic()
        if not _HAS_SCHEDULER_STATISTICS:
            return self._seconds - (now - self._began)
        if self._thread and now - self._sampled_at >= _SECONDS_BETWEEN_SAMPLES:
            with self._lock:
                self._sample()
        if now - self._began > _WALL_CLOCK_FACTOR * self._seconds + _WALL_CLOCK_EXTRA_SECONDS:
            raise ToolUnavailable("the worker was too busy to run a tool. Lower its concurrency.")
        return self._seconds - self._used

    def was_exceeded(self) -> bool:
        """For the counted thread to ask at its end, since a busy worker samples it seldom."""
        if time.monotonic() - self._began <= self._seconds or not _HAS_SCHEDULER_STATISTICS:
            return False
        with self._lock:
            self._sample(is_last=True)
        return self._used > self._seconds

    def _sample(self, *, is_last: bool = False) -> None:
        # The clock is read first, so that a delay in reading the rest cannot pass for waiting.
        now, process_cpu = time.monotonic(), time.process_time()
        counts, is_runnable = self._read()
        self._sampled_at = time.monotonic()
        if self._thread not in counts:
            return
        gains = {
            path: _Counts(*map(sub, count, self._counts.get(path, _Counts())))
            for path, count in counts.items()
        }
        cpu, queued, _ = map(sum, zip(*gains.values(), strict=True))
        self._used = max(self._used, self._settled + cpu)
        # Time in the queue is reported only once it is over.
        if is_runnable and not is_last:
            return
        ours = gains[self._thread]
        others_cpu = max(0.0, process_cpu - self._process_cpu - ours.cpu_seconds)
        for_gil = min(
            ours.wake_ups * sys.getswitchinterval() * _TIMER_SLACK,
            others_cpu / _LEAST_SHARE_OF_A_CORE,
        )
        unexplained = now - self._settled_at - cpu - queued - for_gil
        # A thread that mostly waits for the GIL also loses a little to the lock that guards it.
        waited = unexplained if unexplained > for_gil else 0.0
        self._used = self._settled = self._settled + cpu + waited
        # The counts were read after the clock, and may already explain the time in between.
        self._settled_at = now if waited else self._sampled_at
        self._process_cpu, self._counts = process_cpu, counts

    def _read(self) -> tuple[dict[Path, _Counts], bool]:
        """Each thread's counts, and whether any of them is running or queued for a core."""
        counts, is_runnable = {}, False
        for thread in self._threads():
            with suppress(OSError, ValueError):
                state = (thread / "stat").read_bytes().rpartition(b") ")[2][:1]
                cpu, queued, wake_ups = map(int, (thread / "schedstat").read_bytes().split())
                counts[thread] = _Counts(cpu / 1e9, queued / 1e9, wake_ups)
                is_runnable |= state == b"R"
        return counts, is_runnable

    def _threads(self) -> Iterator[Path]:
        assert self._thread is not None
        threads = [self._thread, *(_threads_of(str(self._pid)) if self._pid else ())]
        for thread in threads:
            yield thread
            with suppress(OSError):
                for child in (thread / "children").read_bytes().split():
                    threads += _threads_of(child.decode())


def _threads_of(pid: str) -> list[Path]:
    try:
        return list(Path("/proc", pid, "task").iterdir())
    except OSError:
        return []
