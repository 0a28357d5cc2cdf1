"""Keeps the scheduler, the workers, Flower and the viewer running, and stops them gracefully."""

import os
import select
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from sweepbench.local.control import WantPool
from sweepbench.local.files import open_log
from sweepbench.local.hold import HELD, MARK
from sweepbench.local.home import Home
from sweepbench.local.processes import (
    LOOPBACK,
    Backoff,
    end,
    find,
    identity,
    is_alive,
    remembered_port,
    send,
)
from sweepbench.settings import DEFAULT_CONCURRENCY, DEFAULT_WORKERS, Servers

# A worker waits for its model calls in flight, which by default may take 300 seconds.
_DRAIN_SECONDS = 1800
_STOP_SECONDS = 10
# About how long the first worker takes to begin its first job. Services that would have to share a
# core with it or with the scheduler wait this long.
_FIRST_START_SECONDS = 2.0


@dataclass(frozen=True)
class _Command:
    log_name: str
    arguments: tuple[str | int, ...]
    # Whose Python and variables it gets.
    pool: WantPool = field(compare=False)


@dataclass
class _Service:
    child: subprocess.Popen[bytes] | None = None
    backoff: Backoff = field(default_factory=Backoff)


@dataclass(frozen=True)
class _Stopping:
    process: psutil.Process
    kill_at: float
    # Kept so that it can be reaped. None if an earlier supervisor started the process.
    child: subprocess.Popen[bytes] | None


class ServiceKeeper:
    def __init__(self, home: Home, note: Callable[[str], None]) -> None:
        self._home = home
        self._identity = identity(home.run)
        self._note = note
        self._services: dict[_Command, _Service] = {}
        self._stopping: list[_Stopping] = []
        self._viewer_socket: socket.socket | None = None
        self._flower_port = 0

    @property
    def is_draining(self) -> bool:
        return bool(self._stopping)

    def addresses(self) -> tuple[str | None, str | None]:
        """Flower's and the viewer's."""
        if self._viewer_socket is None:
            return None, None
        viewer_port = self._viewer_socket.getsockname()[1]
        return f"http://{LOOPBACK}:{self._flower_port}", f"http://{LOOPBACK}:{viewer_port}"

    def processes(self) -> list[psutil.Process]:
        """This home's services and all that they started, under any supervisor."""
        prefix = f"{self._identity}:"
        return find(lambda process: process.environ().get(MARK, "").startswith(prefix))

    def serve(self, pools: Sequence[WantPool]) -> None:
        """Run these pools' workers and the services that they share, and stop all others."""
        self._set_ports(is_open=any(not pool.held for pool in pools))
        old, self._services = self._services, {}
        for place, command in enumerate(self._commands(pools)):
            if (service := old.pop(command, None)) is None:
                service = _Service()
                can_wait = command.log_name not in ("scheduler", "worker-1", "viewer")
                if can_wait and place >= (os.cpu_count() or 1):
                    service.backoff.postpone(_FIRST_START_SECONDS)
            self._services[command] = service
            if service.child and service.child.stdin and not command.pool.held:
                with suppress(BrokenPipeError, ValueError), service.child.stdin as pipe:
                    pipe.write(b"go")
        for command, service in old.items():
            if (child := service.child) and child.poll() is None:
                self._ask_to_stop(psutil.Process(child.pid), str(command.arguments[0]), child)

    def _set_ports(self, *, is_open: bool) -> None:
        if is_open and self._viewer_socket is None:
            self._flower_port = remembered_port(self._home.run / "flower-port")
            viewer_port = remembered_port(self._home.run / "viewer-port")
            self._viewer_socket = socket.create_server((LOOPBACK, viewer_port))
        elif not is_open and self._viewer_socket is not None:
            self._viewer_socket.close()
            self._viewer_socket = None

    def _commands(self, pools: Sequence[WantPool]) -> Iterator[_Command]:
        for pool in pools[:1]:
            yield _Command("scheduler", ("scheduler",), pool)
        for pool in pools:
            workers, concurrency = pool.size or (DEFAULT_WORKERS, DEFAULT_CONCURRENCY)
            for number in range(1, (1 if pool.held else workers) + 1):
                arguments = ("worker", "--pool", pool.name, "--concurrency", concurrency)
                yield _Command(f"worker-{number}", arguments, pool)
        if self._viewer_socket:
            yield _Command("flower", ("flower", "--port", self._flower_port), pools[0])
            yield _Command(
                "viewer", ("view", "--socket-fd", self._viewer_socket.fileno()), pools[0]
            )

    def stop_orphans(self) -> None:
        """Stop the services that a killed supervisor left. Their child processes may finish."""
        orphans = self.processes()
        pids = {orphan.pid for orphan in orphans}
        for orphan in orphans:
            with suppress(psutil.Error, KeyError):
                if orphan.ppid() not in pids:
                    self._ask_to_stop(orphan, orphan.environ()[MARK].partition(":")[2], None)

    def maintain(self, servers: Servers) -> None:
        """Start whatever should run and does not, and reap or kill what was asked to stop."""
        for command, service in self._services.items():
            if service.child is not None and (code := service.child.poll()) is not None:
                service.child = None
                service.backoff.failed()
                ending = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
                log = self._home.log(name := command.log_name)
                self._note(f"The local {name} {ending}; starting it again. See {log}")
            viewer_socket = self._viewer_socket if command.log_name == "viewer" else None
            fds = [viewer_socket.fileno()] if viewer_socket else []
            # The viewer is started only once somebody connects to its socket.
            is_wanted = not fds or select.select(fds, [], [], 0)[0]
            if service.child is None and service.backoff.is_due and is_wanted:
                self._start(command, service, servers, fds)
        self._stopping = [entry for entry in self._stopping if not _has_exited(entry)]

    def kill_all(self) -> None:
        end(self.processes(), signal.SIGKILL, _STOP_SECONDS)
        for entry in self._stopping:
            _has_exited(entry)

    def _start(
        self, command: _Command, service: _Service, servers: Servers, fds: list[int]
    ) -> None:
        pool = command.pool
        marks = {MARK: f"{self._identity}:{command.arguments[0]}", HELD: "1" if pool.held else ""}
        service.backoff.started()
        try:
            with open_log(self._home.log(command.log_name)) as log:
                service.child = subprocess.Popen(
                    [pool.python, "-m", "sweepbench", *map(str, command.arguments)],
                    env=pool.environment | servers.environment() | marks,
                    # In the user's folder, their modules would shadow installed ones.
                    cwd=self._home.run,
                    pass_fds=fds,
                    stdin=subprocess.PIPE if pool.held else subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
        except OSError as error:
            service.backoff.failed()
            self._note(f"Could not start the local {command.log_name}: {error}")

    def _ask_to_stop(
        self, process: psutil.Process, command: str, child: subprocess.Popen[bytes] | None
    ) -> None:
        if command in ("flower", "view"):
            # It has nothing to save, and its successor needs the port.
            end([process], signal.SIGKILL, _STOP_SECONDS)
        else:
            send(process, signal.SIGTERM)
        grace_seconds = _DRAIN_SECONDS if command == "worker" else _STOP_SECONDS
        self._stopping.append(_Stopping(process, time.monotonic() + grace_seconds, child))


def _has_exited(entry: _Stopping) -> bool:
    if time.monotonic() > entry.kill_at:
        send(entry.process, signal.SIGKILL)
    return entry.child.poll() is not None if entry.child else not is_alive(entry.process)
