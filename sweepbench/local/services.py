"""Keeps the scheduler, the workers, Flower and the viewer running, and stops them gracefully."""

import os
import select
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from sweepbench.local.control import ExpectServices, WantServices
from sweepbench.local.files import open_log
from sweepbench.local.hold import HELD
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
from sweepbench.settings import Servers

# Set for every service, and inherited by what it starts, so that orphans can be found.
_MARK = "SWEEPBENCH_LOCAL_SERVICE"
# A worker waits for its model calls in flight, which by default may take 300 seconds.
_DRAIN_SECONDS = 1800
_STOP_SECONDS = 10
# About how long the first worker takes to begin its first job. Services that would have to share a
# core with it or with the scheduler wait this long.
_FIRST_START_SECONDS = 2.0


@dataclass(frozen=True)
class _Stopping:
    process: psutil.Process
    kill_at: float
    # Kept so that it can be reaped. None if an earlier supervisor started the process.
    child: subprocess.Popen[bytes] | None


class _Service:
    def __init__(self, name: str, command: str, *options: str | int) -> None:
        self.name = name
        self.command = command
        self.options = [str(option) for option in options]
        self.child: subprocess.Popen[bytes] | None = None
        self.backoff = Backoff()
        self.listener: socket.socket | None = None

    @property
    def is_due(self) -> bool:
        """One that is given a listening socket costs nothing until somebody connects to it."""
        is_wanted = self.listener is None or bool(select.select([self.listener], [], [], 0)[0])
        return self.child is None and self.backoff.is_due and is_wanted


def _worker(number: int, concurrency: int) -> _Service:
    return _Service(f"worker-{number}", "worker", "--concurrency", concurrency)


def _enough_to_begin(request: ExpectServices | WantServices) -> list[_Service]:
    return [_worker(1, request.concurrency), _Service("scheduler", "scheduler")]


class ServiceKeeper:
    def __init__(self, home: Home, note: Callable[[str], None]) -> None:
        self._home = home
        self._identity = identity(home.run)
        self._note = note
        self._request: WantServices | None = None
        # Set while the services are held.
        self._expected: ExpectServices | None = None
        self._services: list[_Service] = []
        self._stopping: list[_Stopping] = []
        self.flower_url: str | None = None
        self.viewer_url: str | None = None

    @property
    def is_draining(self) -> bool:
        return bool(self._stopping)

    def processes(self) -> list[psutil.Process]:
        """This home's services and all that they started, under any supervisor."""
        prefix = f"{self._identity}:"
        return find(lambda process: process.environ().get(_MARK, "").startswith(prefix))

    def prepare(self, expected: ExpectServices) -> bool:
        """Have a worker and a scheduler load, and wait for `provide`. False if services run."""
        if self._services:
            return False
        self._expected, self._services = expected, _enough_to_begin(expected)
        return True

    def provide(self, request: WantServices) -> bool:
        """True if the services were not running, so that the request's numbers took effect."""
        if self._request is not None:
            self._add_keys(self._request, request)
            return False
        port = remembered_port(self._home.run / "flower-port")
        listener = socket.create_server((LOOPBACK, remembered_port(self._home.run / "viewer-port")))
        viewer = _Service("viewer", "view", "--socket-fd", listener.fileno())
        viewer.listener = listener
        first = self._release_held(request) or _enough_to_begin(request)
        self._request = request
        self._services = [
            *first,
            *(_worker(number, request.concurrency) for number in range(2, request.workers + 1)),
            _Service("flower", "flower", "--port", port),
        ]
        for service in self._services[max(len(first), os.cpu_count() or 1) :]:
            service.backoff.postpone(_FIRST_START_SECONDS)
        self._services.append(viewer)
        self.flower_url = f"http://{LOOPBACK}:{port}"
        self.viewer_url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        return True

    def _release_held(self, request: WantServices) -> list[_Service]:
        """None are released if they were started otherwise than is now asked."""
        if self._expected != ExpectServices(
            request.concurrency, request.python, request.environment
        ):
            self.stop_all()
        self._expected = None
        for service in self._services:
            if service.child and service.child.stdin:
                with suppress(BrokenPipeError), service.child.stdin as pipe:
                    pipe.write(b"go")
        return self._services

    def _add_keys(self, running: WantServices, asked: WantServices) -> None:
        keys = {
            name: key
            for name in asked.key_variables
            if (key := asked.environment.get(name, "").strip())
            and key != running.environment.get(name, "").strip()
        }
        if not keys:
            return
        self._note(f"Replacing the local workers to give them {', '.join(sorted(keys))}.")
        self._request = replace(running, environment=asked.environment | running.environment | keys)
        for service in self._services:
            if service.command == "worker":
                self._stop(service)

    def stop_all(self) -> None:
        """Ask every service to stop. `maintain` waits for them, and kills those that hang."""
        for service in self._services:
            self._stop(service)
            if service.listener:
                service.listener.close()
        self._request, self._expected, self._services = None, None, []
        self.flower_url = self.viewer_url = None

    def stop_orphans(self) -> None:
        """Stop the services that a killed supervisor left. Their child processes may finish."""
        orphans = self.processes()
        pids = {orphan.pid for orphan in orphans}
        for orphan in orphans:
            with suppress(psutil.Error, KeyError):
                if orphan.ppid() not in pids:
                    self._ask_to_stop(orphan, orphan.environ()[_MARK].partition(":")[2], None)

    def maintain(self, servers: Servers) -> None:
        """Start whatever should run and does not, and reap or kill what was asked to stop."""
        for service in self._services:
            if service.child is not None and (code := service.child.poll()) is not None:
                service.child = None
                service.backoff.failed()
                ending = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
                log = self._home.log(service.name)
                self._note(f"The local {service.name} {ending}; starting it again. See {log}")
            if service.is_due:
                self._start(service, servers)
        self._stopping = [entry for entry in self._stopping if not _has_exited(entry)]

    def kill_all(self) -> None:
        end(self.processes(), signal.SIGKILL, _STOP_SECONDS)
        for entry in self._stopping:
            _has_exited(entry)

    def _start(self, service: _Service, servers: Servers) -> None:
        request = self._expected or self._request
        assert request is not None
        marks = {_MARK: f"{self._identity}:{service.command}"} | (
            {HELD: "1"} if self._expected else {}
        )
        service.backoff.started()
        try:
            with open_log(self._home.log(service.name)) as log:
                service.child = subprocess.Popen(
                    [request.python, "-m", "sweepbench", service.command, *service.options],
                    env=request.environment | servers.environment() | marks,
                    # In the user's folder, their modules would shadow installed ones.
                    cwd=self._home.run,
                    pass_fds=[service.listener.fileno()] if service.listener else [],
                    stdin=subprocess.PIPE if self._expected else subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
        except OSError as error:
            service.backoff.failed()
            self._note(f"Could not start the local {service.name}: {error}")

    def _stop(self, service: _Service) -> None:
        child, service.child = service.child, None
        if child is not None and child.poll() is None:
            self._ask_to_stop(psutil.Process(child.pid), service.command, child)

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


def portable_environment() -> dict[str, str]:
    """This process's environment, for one that runs in another folder."""
    environment = {name: value for name, value in os.environ.items() if name != _MARK}
    for name in ("PATH", "PYTHONPATH", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        if environment.get(name):
            paths = environment[name].split(os.pathsep)
            environment[name] = os.pathsep.join(str(Path(path).absolute()) for path in paths)
    return environment
