"""Finds and ends processes by their title or environment, since a stored pid may be reused."""

import os
import secrets
import signal
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from sweepbench.errors import SweepbenchError

LOOPBACK = "127.0.0.1"
# These lie below the ephemeral range, so that no outgoing connection can take a server's port
# while it restarts.
_PORTS = range(15000, 32000)


def identity(folder: Path) -> str:
    """A label that follows a folder when it is moved, and that no copy of it shares."""
    status = folder.stat()
    return f"sweepbench-{status.st_dev:x}-{status.st_ino:x}"


def find(matches: Callable[[psutil.Process], bool]) -> list[psutil.Process]:
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if pid != os.getpid() and matches(process) and is_alive(process):
                found.append(process)
    return found


def is_alive(process: psutil.Process) -> bool:
    try:
        if not process.is_running():
            return False
        # A process shows as a zombie while its other threads, and so its sockets, still close.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False


def send(process: psutil.Process, number: signal.Signals) -> None:
    with suppress(psutil.NoSuchProcess):
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)  # A stopped process would never act on it.


def end(processes: Iterable[psutil.Process], number: signal.Signals, grace_seconds: float) -> None:
    """Signal them and wait. Those still there after `grace_seconds` are killed."""
    living = list(processes)
    for attempt in (number, signal.SIGKILL):
        for process in living:
            send(process, attempt)
        deadline = time.monotonic() + grace_seconds
        while (living := [p for p in living if is_alive(p)]) and time.monotonic() < deadline:
            time.sleep(0.005)


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, port))
        except OSError:
            return False
    return True


def free_port() -> int:
    for _ in range(200):
        if is_free(port := secrets.choice(_PORTS)):
            return port
    raise SweepbenchError(f"Cannot listen on {LOOPBACK}, ports {_PORTS[0]} to {_PORTS[-1]}.")


def remembered_port(file: Path) -> int:
    """The port used last time, so that addresses stay the same, unless it has been taken."""
    with suppress(OSError, ValueError):
        if (port := int(file.read_text())) in _PORTS and is_free(port):
            return port
    port = free_port()
    file.write_text(str(port))
    return port


class Backoff:
    """Spaces out the restarts of a process that keeps failing soon after it starts."""

    _SETTLED_SECONDS = 10
    _LONGEST_PAUSE_SECONDS = 5

    def __init__(self) -> None:
        self._pause = 0.0
        self._started_at = self._due_at = time.monotonic()

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at

    def postpone(self, seconds: float) -> None:
        self._due_at = time.monotonic() + seconds

    def started(self) -> None:
        self._started_at = time.monotonic()

    def failed(self) -> None:
        now = time.monotonic()
        if now - self._started_at > self._SETTLED_SECONDS:
            self._pause = 0.0
        self._due_at = now + self._pause
        self._pause = min(2 * self._pause + 0.25, self._LONGEST_PAUSE_SECONDS)
