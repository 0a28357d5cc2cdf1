"""A command's side of its connection to the supervisor."""

import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import TypeVar

import psutil

from sweepbench.errors import SweepbenchError
from sweepbench.local import control
from sweepbench.local.control import Channel
from sweepbench.local.files import last_lines, locked, open_log
from sweepbench.local.home import Home
from sweepbench.local.processes import is_alive
from sweepbench.local.project import portable_environment
from sweepbench.local.servers.binaries import server_binaries

Expected = TypeVar("Expected")

# Joining can fail several times in a row: the supervisor may be exiting, and another command may
# win the race to start the next one.
_TRIES = 5
_STOPPED = "The local stack was stopped."
# A command may join more than once, and a second interrupt would cut its clean-up short. So only
# the main thread's outermost membership, which holds this lock, interrupts it.
_interrupt_lock = threading.Lock()


def notify(message: str) -> None:
    print(message, file=sys.stderr)


class _Disconnected(Exception):
    """The supervisor closed the connection without an answer."""


class Membership:
    """Makes this process a user of the stack, and starts a new supervisor if the old one dies."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._granted: list[tuple[control.Request, type]] = []
        self._channel: Channel | None = None
        self._changing = threading.Lock()
        self._watcher: threading.Thread | None = None
        self._is_leaving = False
        self._closed = False
        self._on_main_thread = threading.current_thread() is threading.main_thread()
        self._interrupts = False

    def request(self, request: control.Request, kind: type[Expected]) -> Expected:
        """Ask and wait for the answer. This must not be called after `watch`."""
        for _ in range(_TRIES):
            try:
                answer = self._exchange(self._channel or self._connect(), request, kind)
            except _Disconnected:
                self._disconnect()
            else:
                self._granted.append((request, kind))
                return answer
        log = self._home.log("supervisor")
        raise SweepbenchError(f"The local stack did not start. {log} ends:\n{last_lines(log)}")

    def watch(self) -> None:
        """From now on, pass on the supervisor's notes, and replace it if it dies."""
        self._interrupts = self._on_main_thread and _interrupt_lock.acquire(blocking=False)
        self._watcher = threading.Thread(target=self._watch, name="local stack", daemon=True)
        self._watcher.start()

    def leave(self) -> None:
        """Leave, and wait until the processes that no other command needs have stopped."""
        try:
            with self._changing:
                self._is_leaving = True
                if self._channel is None:
                    return
                self._channel.send(control.Leave())
            if self._watcher is None:
                self._watch()
            else:
                self._watcher.join()
        finally:
            if self._interrupts:
                _interrupt_lock.release()
            self._closed = True
            self._disconnect()

    def stop_everything(self) -> None:
        try:
            await_exit(self.request(control.Down(), control.Farewell))
        finally:
            self._disconnect()

    def _watch(self) -> None:
        while (channel := self._channel) is not None:
            match channel.receive():
                case control.Note(text):
                    notify(text)
                case control.Down():
                    self._interrupt(_STOPPED)
                case control.Failed(text):
                    return self._interrupt(text)
                case control.Farewell() as farewell:
                    return await_exit(farewell)
                case None if not self._closed:
                    try:
                        self._rejoin()
                    except (SweepbenchError, OSError) as error:
                        return self._interrupt(str(error))
        return None

    def _rejoin(self) -> None:
        """This is done even when leaving, since only a new supervisor stops the orphans."""
        with self._changing:
            notify("The local stack's supervisor died; starting another.")
            self._disconnect()
            self.request(control.Ask(), control.Status)
            if self._is_leaving and self._channel is not None:
                self._channel.send(control.Leave())

    def _interrupt(self, reason: str) -> None:
        """End the command, which would otherwise wait for ever on servers that are gone."""
        if self._is_leaving:
            return
        if self._interrupts or not self._on_main_thread:
            notify(reason)
        if self._interrupts and (main := threading.main_thread().ident):
            signal.pthread_kill(main, signal.SIGINT)

    def _connect(self) -> Channel:
        self._channel = channel = _reach_supervisor(self._home)
        if not self._is_leaving:
            for request, kind in self._granted:
                self._exchange(channel, request, kind)
        return channel

    def _disconnect(self) -> None:
        channel, self._channel = self._channel, None
        if channel is not None:
            channel.close()

    def _exchange(
        self, channel: Channel, request: control.Request, kind: type[Expected]
    ) -> Expected:
        channel.send(request)
        while not isinstance(message := channel.receive(), kind):
            match message:
                case control.Note(text):
                    notify(text)
                case control.Failed(text):
                    self._disconnect()
                    raise SweepbenchError(text)
                case control.Down():
                    raise SweepbenchError(_STOPPED)
                case None:
                    raise _Disconnected
        return message


def await_exit(farewell: control.Farewell) -> None:
    if farewell.exiting_pid is not None:
        with suppress(psutil.NoSuchProcess):
            supervisor = psutil.Process(farewell.exiting_pid)
            while is_alive(supervisor):
                time.sleep(0.002)


def _reach_supervisor(home: Home) -> Channel:
    home.create()
    while (channel := control.connect(home.socket)) is None:
        server_binaries(notify)
        if channel := start_supervisor_if_none(home):
            break
        # There is one but nothing listens, so it is starting or exiting.
        time.sleep(0.01)
    return channel


def start_supervisor_if_none(home: Home) -> Channel | None:
    home.create()
    with suppress(BlockingIOError), locked(home.run / "supervisor.lock", wait=False) as lock:
        return _start_supervisor(home, lock)
    return None


def _start_supervisor(home: Home, lock: int) -> Channel:
    """The supervisor inherits the lock, and a socket to which this command is connected."""
    with control.listen(home.socket) as listener, open_log(home.log("supervisor")) as log:
        channel = control.connect(home.socket)
        assert channel is not None
        module = "sweepbench.local.supervisor"
        supervisor = subprocess.Popen(
            [sys.executable, "-m", module, home.path, str(listener.fileno())],
            pass_fds=[lock, listener.fileno()],
            env=portable_environment(),
            cwd=home.run,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    threading.Thread(target=supervisor.wait, name="supervisor reaper", daemon=True).start()
    return channel
