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
        self.pipe = pipe
        self._kept = bytearray()
        self.size = 0
        os.set_blocking(pipe, False)

    def read_available(self) -> bool:
        """False once no process has the pipe open."""
        while self.size <= MOST_OUTPUT_BYTES:
            try:
                chunk = os.read(self.pipe, 2**16)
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


class Running(NamedTuple):
    """A command that has been started. The numbers are descriptors."""

    output: Output
    workspace: int
    # It becomes readable when the command ends.
    end: int
    usage: Callable[[], ResourceUsage]
    # Ends every process, and returns the exit code as a shell would give it.
    stop: Callable[[], int]


def wait_within_limits(command: Running, seconds: float, memory_mb: int) -> str | None:
    """Wait for its end, or say which limit it has passed.

    Time spent waiting for a core counts for nothing, so a busy worker fails no command.
    """
    output, events = command.output, select.poll()
    events.register(output.pipe, select.POLLIN)
    events.register(command.end, select.POLLIN)
    started_at = sampled_at = time.monotonic()
    backstop = _WALL_CLOCK_FACTOR * seconds + _WALL_CLOCK_EXTRA_SECONDS
    is_open, progress, idle_seconds = True, (0.0, 0), 0.0
    while time.monotonic() - started_at < backstop:
        events.poll(1e3 * _SECONDS_BETWEEN_SAMPLES)
        # In this order, so that all it printed before its end is read.
        has_ended = is_readable(command.end, 0)
        if is_open and not (is_open := output.read_available()):
            events.unregister(output.pipe)
        if output.size > MOST_OUTPUT_BYTES:
            return f"it printed more than {MOST_OUTPUT_BYTES // 2**20} MB"
        if has_ended:
            return None
        # This raises if the job has been told to stop.
        waiting.sleep(0)
        if time.monotonic() - sampled_at < _SECONDS_BETWEEN_SAMPLES:
            continue
        usage, now = command.usage(), time.monotonic()
        if not usage.is_busy and progress == (usage.cpu_seconds, output.size):
            idle_seconds += now - sampled_at
        progress, sampled_at = (usage.cpu_seconds, output.size), now
        if usage.cpu_seconds > seconds:
            return f"it used more than {seconds:g} seconds of CPU time"
        if usage.memory_bytes > memory_mb * 2**20:
            return f"it used more than {memory_mb} MB of memory"
        if idle_seconds > seconds:
            return f"it waited for more than {seconds:g} seconds"
    return f"it was still running after {backstop:g} seconds"


def is_readable(descriptor: int, seconds: float | None) -> bool:
    events = select.poll()
    events.register(descriptor, select.POLLIN)
    return bool(events.poll(None if seconds is None else 1e3 * seconds))
