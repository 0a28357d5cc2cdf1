"""Starts a program for a run, so that nothing of it outlives the run or the worker."""

import os
import selectors
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from sweepbench.system import guardian

Stream = int | IO[bytes]


class Process:
    """A running program. `fileno` lets a selector wait for its exit along with its output."""

    def __init__(self, started: subprocess.Popen[bytes], link: socket.socket) -> None:
        self.stdin, self.stdout, self.stderr = started.stdin, started.stdout, started.stderr
        self._link = link
        self._exit_code: int | None = None
        self.pid = self._read_number()

    def fileno(self) -> int:
        return self._link.fileno()

    def wait(self) -> int:
        """The exit code, or minus the signal that killed it. Its children have gone by then."""
        if self._exit_code is None:
            self._exit_code = self._read_number()
        if self._exit_code is None:
            # The guardian itself was killed, so this process kills the program.
            self._exit_code = -signal.SIGKILL
            if self.pid:
                with suppress(OSError):
                    os.killpg(self.pid, signal.SIGKILL)
        return self._exit_code

    def stop(self) -> int:
        """As `wait`, once the program has been killed. Unlike `kill`, this leaves its folder."""
        self._signal_unless_it_exits(signal.SIGKILL, within_seconds=0)
        return self.wait()

    def ask_to_exit(self, seconds: float) -> None:
        """Close its input, and wait. If it is still there, send SIGTERM, and wait again."""
        assert self.stdin is not None
        with suppress(OSError):
            self.stdin.close()
        self._signal_unless_it_exits(signal.SIGTERM, seconds)
        self._signal_unless_it_exits(signal.SIGKILL, seconds)

    def kill(self) -> None:
        with suppress(OSError):
            self._link.shutdown(socket.SHUT_WR)
        self.wait()

    def _signal_unless_it_exits(self, number: int, within_seconds: float) -> None:
        with selectors.DefaultSelector() as selector, suppress(OSError):
            selector.register(self, selectors.EVENT_READ)
            if self.pid and self._exit_code is None and not selector.select(within_seconds):
                os.killpg(self.pid, number)

    def _read_number(self) -> int | None:
        # A byte at a time, since a buffer would hide the next line from a selector.
        line = b""
        while (byte := self._link.recv(1)) not in (b"", b"\n"):
            line += byte
        return int(line) if line else None


def blocking_pair() -> tuple[socket.socket, socket.socket]:
    """Two connected sockets, whatever default time-out a library or a user's code has set.

    A socket with a time-out does not block, so a child that waits on it would go on at once.
    """
    pair = socket.socketpair()
    for end in pair:
        end.setblocking(True)
    return pair


@contextmanager
def supervised(
    command: Sequence[str],
    environment: Mapping[str, str],
    *,
    folder: Path,
    cwd: Path | None = None,
    stdin: Stream = subprocess.DEVNULL,
    stdout: Stream = subprocess.PIPE,
    stderr: Stream = subprocess.PIPE,
    pass_fds: Sequence[int] = (),
) -> Iterator[Process]:
    """Run the command in a process group of its own, in `cwd` or else in the folder.

    When the block ends or this process dies, all that the command started is killed, and the
    folder is removed. A program that cannot be run exits with `guardian.CANNOT_RUN`.
    """
    ours, theirs = blocking_pair()
    script = [sys.executable, "-I", "-S", guardian.__file__, str(theirs.fileno()), str(folder)]
    try:
        with theirs:
            started = subprocess.Popen(
                [*script, *command],
                env=environment,
                cwd=cwd or folder,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=[theirs.fileno(), *pass_fds],
                # A signal to the worker's whole group must not reach the guardian.
                start_new_session=True,
            )
        with started, ours:
            process = Process(started, ours)
            try:
                yield process
            finally:
                process.kill()
    finally:
        ours.close()
        guardian.remove_folder(str(folder))
