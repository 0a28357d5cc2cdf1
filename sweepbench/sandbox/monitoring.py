"""Collects a running command's output, and holds it to limits that do not depend on load."""

import os
import select
import time
from collections.abc import Callable
from typing import NamedTuple

from sweepbench.system import waiting

MOST_OUTPUT_BYTES = 8 * 2**20
_KEPT_FROM_START, _KEPT_FROM_END = 4000, 12000
_SECONDS_BETWEEN_SAMPLES = 0.1
# For a command that hides its CPU time. No honest one is slowed this much by other work.
_WALL_CLOCK_FACTOR, _WALL_CLOCK_EXTRA_SECONDS = 20, 60


class ResourceUsage(NamedTuple):
    """What all the processes of a command have used so far."""

    cpu_seconds: float
    memory_bytes: int
    # Whether any of them is running, or would be if a core were free.
    is_busy: bool


class Output:
    """The start and the end of what a command prints."""

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self._kept = bytearray()
        self.size = 0
        os.set_blocking(pipe, False)

    def read_available(self) -> bool:
        """False once no process has the pipe open."""
        while self.size <= MOST_OUTPUT_BYTES:
            try:
                chunk = os.read(self._pipe, 2**16)
            except BlockingIOError:
                break
            if not chunk:
                return False
            self.size += len(chunk)
            self._kept += chunk
            del self._kept[_KEPT_FROM_START:-_KEPT_FROM_END]
        return True

    def text(self) -> str:
        kept = bytes(self._kept)
        if left_out := self.size - len(kept):
            gap = f"\n[{left_out:,} bytes left out]\n".encode()
            kept = kept[:_KEPT_FROM_START] + gap + kept[_KEPT_FROM_START:]
        return kept.decode(errors="replace").replace("\0", "\ufffd")

    def fileno(self) -> int:
        return self._pipe


class LimitMonitor:
    """Time spent waiting for a core counts for nothing, so a busy worker fails no command."""

    def __init__(
        self, output: Output, measure: Callable[[], ResourceUsage], seconds: float, memory_mb: int
    ) -> None:
        self._output, self._measure = output, measure
        self._seconds, self._memory_mb = seconds, memory_mb
        self._sampled_at = time.monotonic()
        self._progress = (0.0, 0)
        self._idle_seconds = 0.0
        self._passed: str | None = None

    def until(self, has_ended: Callable[[], bool], end_signal: int) -> str | None:
        """Wait for the end, or say which limit was passed. `end_signal` is readable at the end."""
        events = select.poll()
        events.register(self._output, select.POLLIN)
        events.register(end_signal, select.POLLIN)
        is_open = True

        def is_over(seconds: float) -> bool:
            nonlocal is_open
            events.poll(1e3 * min(seconds, _SECONDS_BETWEEN_SAMPLES))
            ended = has_ended()
            if is_open and not (is_open := self._output.read_available()):
                events.unregister(self._output)
            if self._output.size > MOST_OUTPUT_BYTES:
                self._passed = f"it printed more than {MOST_OUTPUT_BYTES // 2**20} MB"
            elif not ended and time.monotonic() - self._sampled_at >= _SECONDS_BETWEEN_SAMPLES:
                self._passed = self._sample()
            return ended or self._passed is not None

        backstop = _WALL_CLOCK_FACTOR * self._seconds + _WALL_CLOCK_EXTRA_SECONDS
        if not waiting.wait_for(is_over, backstop):
            return f"it was still running after {backstop:g} seconds"
        return self._passed

    def _sample(self) -> str | None:
        usage, now = self._measure(), time.monotonic()
        progress = (usage.cpu_seconds, self._output.size)
        if not usage.is_busy and progress == self._progress:
            self._idle_seconds += now - self._sampled_at
        self._progress, self._sampled_at = progress, now
        if usage.cpu_seconds > self._seconds:
            return f"it used more than {self._seconds:g} seconds of CPU time"
        if usage.memory_bytes > self._memory_mb * 2**20:
            return f"it used more than {self._memory_mb} MB of memory"
        if self._idle_seconds > self._seconds:
            return f"it waited for more than {self._seconds:g} seconds"
        return None


def is_readable(descriptor: int, seconds: float | None) -> bool:
    events = select.poll()
    events.register(descriptor, select.POLLIN)
    return bool(events.poll(None if seconds is None else 1e3 * seconds))
