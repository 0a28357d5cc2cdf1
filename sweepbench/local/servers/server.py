"""What running Postgres and running Redis have in common."""

import signal
import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path

import psutil

from sweepbench.errors import SweepbenchError
from sweepbench.local.files import last_lines, open_log
from sweepbench.local.processes import LOOPBACK, end, find, is_free, remembered_port

# Long enough for Postgres to replay its log after a crash.
_START_SECONDS = 300
_STOP_SECONDS = 60


class Server(ABC):
    """A server with its data in `folder`. It keeps its port and password across restarts."""

    name: str
    _stop_signal: signal.Signals

    def __init__(
        self,
        folder: Path,
        log: Path,
        *,
        also_listen_on: tuple[str, ...] = (),
        durable: bool = True,
    ) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.log = log
        self.addresses = (LOOPBACK, *also_listen_on)
        self.durable = durable
        self.port = 0
        self.process: subprocess.Popen[bytes] | None = None

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def start(self) -> None:
        """Return once it answers. Whatever an earlier one left behind is cleared away first."""
        self.stop()
        self._prepare()
        may_move = not self.port
        while True:
            if may_move:
                self.port = remembered_port(self.folder / "port")
            with open_log(self.log) as log:
                self.process = self._launch(log.fileno())
            if self._wait_until_ready():
                return
            self.kill()
            lost_the_port = may_move and not is_free(self.port)
            if not lost_the_port:
                raise self._failure()

    def stop(self) -> None:
        self._end(self._stop_signal)

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def processes(self) -> list[psutil.Process]:
        """Every process that serves this folder, whoever started it."""
        return find(self._serves_folder)

    def _end(self, number: signal.Signals) -> None:
        if self.process is not None and self.is_running:
            end([psutil.Process(self.process.pid)], number, _STOP_SECONDS)
            self.process.wait()
        self.process = None
        end(self.processes(), number, _STOP_SECONDS)

    def _wait_until_ready(self) -> bool:
        deadline = time.monotonic() + _START_SECONDS
        while self.is_running and time.monotonic() < deadline:
            if self._is_ready():
                return True
            time.sleep(0.005)
        return False

    def _failure(self) -> SweepbenchError:
        return SweepbenchError(
            f"The local {self.name} did not start. {self.log} ends:\n{last_lines(self.log)}"
        )

    @abstractmethod
    def _prepare(self) -> None: ...

    @abstractmethod
    def _launch(self, log: int) -> subprocess.Popen[bytes]: ...

    @abstractmethod
    def _is_ready(self) -> bool: ...

    @abstractmethod
    def _serves_folder(self, process: psutil.Process) -> bool: ...
