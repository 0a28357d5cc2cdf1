"""Real scheduler and worker processes, and the command line, for tests and benchmarks.

with Fleet(servers, logs=tmp_path, environment=SHORT_TIMINGS) as fleet:
    fleet.start_scheduler()
    worker = fleet.start_worker(concurrency=8)
    fleet.wait_for_workers(1)
    code, stdout, stderr = fleet.cli("run", spec)
    worker.kill()
"""

import os
import signal
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

from sweepbench.db.connection import Database
from tests.support.forking import SWEEPBENCH, ForkServer

# Generous, because it only bounds a failure: a busy machine takes many seconds to start a worker.
PATIENCE_SECONDS = 120
SHORT_TIMINGS = {
    "SWEEPBENCH_LEASE_SECONDS": "5",
    "SWEEPBENCH_TICK_SECONDS": "0.05",
    "SWEEPBENCH_RETRY_SECONDS": "0.02",
}
_fork_server = None


class Finished(NamedTuple):
    code: int
    stdout: str
    stderr: str


def wait_until(predicate, timeout=PATIENCE_SECONDS, *, what=None):
    """Return the predicate's first true value, or fail after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {timeout} s for {what or predicate.__qualname__}")
        time.sleep(0.05)
    return value


@contextmanager
def forking_commands():
    """Meanwhile, `cli` and `Fleet` fork their commands. See tests/support/forking.py."""
    global _fork_server
    with closing(ForkServer()) as _fork_server:
        yield
    _fork_server = None


def cli(*args, environment=None, cwd=None, input="", timeout=PATIENCE_SECONDS, program=SWEEPBENCH):
    """Run the command line to its end. A variable given as None is removed."""
    with (
        TemporaryFile("w+", encoding="utf-8") as stdin,
        TemporaryFile("w+", encoding="utf-8") as stdout,
        TemporaryFile("w+", encoding="utf-8") as stderr,
    ):
        stdin.write(input)
        stdin.seek(0)
        streams = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
        process = _start([*program, *args], environment, may_fork=True, cwd=cwd, **streams)
        try:
            code = process.wait(timeout)
        finally:
            process.kill()
            process.wait()
        stdout.seek(0)
        stderr.seek(0)
        return Finished(code, stdout.read(), stderr.read())


def _start(command, environment, *, may_fork, **options):
    command = list(map(str, command))
    merged = {**os.environ, **(environment or {})}
    env = {name: str(value) for name, value in merged.items() if value is not None}
    if may_fork and _fork_server and _fork_server.can_start(command, env):
        return _fork_server.start(command, env=env, **options)
    # A shell has its background jobs ignore SIGINT, and children inherit that.
    heed_sigint = _heed_sigint if _ignores_sigint() else None
    return subprocess.Popen(command, env=env, preexec_fn=heed_sigint, **options)


class Process:
    """A command in the background, with both of its output streams in one file."""

    def __init__(self, command, log_path, environment=None, cwd=None, *, may_fork=False):
        self.log_path = log_path
        with log_path.open("ab") as log, Path(os.devnull).open("rb") as nothing:
            streams = {"stdin": nothing, "stdout": log, "stderr": log}
            self._popen = _start(command, environment, may_fork=may_fork, cwd=cwd, **streams)
        self.pid = self._popen.pid

    @property
    def log(self):
        return self.log_path.read_text(encoding="utf-8", errors="replace")

    @property
    def is_running(self):
        return self._popen.poll() is None

    def signal(self, number):
        self._popen.send_signal(number)

    @contextmanager
    def frozen(self):
        self.signal(signal.SIGSTOP)
        try:
            # Its threads run on until one of them takes the signal.
            wait_until(lambda: psutil.Process(self.pid).status() == psutil.STATUS_STOPPED)
            yield
        finally:
            self.signal(signal.SIGCONT)

    def wait(self, timeout=PATIENCE_SECONDS):
        """Return the exit code."""
        return self._popen.wait(timeout)

    def stop(self, timeout=PATIENCE_SECONDS):
        """Send SIGTERM and return the exit code."""
        self.signal(signal.SIGTERM)
        return self.wait(timeout)

    def kill(self, *, descendants=True):
        """kill -9, by default with everything that it started."""
        family = []
        if descendants and self.is_running:
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process(self.pid).children(recursive=True)
        self._popen.kill()
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._popen.wait()


def _ignores_sigint():
    return signal.getsignal(signal.SIGINT) == signal.SIG_IGN


def _heed_sigint():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Fleet:
    """Starts processes against `servers`, keeps their logs in `logs`, and kills them at the end."""

    def __init__(self, servers, logs, environment=None):
        logs.mkdir(parents=True, exist_ok=True)
        self.servers = servers
        self.logs = logs
        self.environment = {**servers.environment(), **(environment or {})}
        self.db = Database(servers.database_url)
        self.processes = []
        self.schedulers = []
        self.workers = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def close(self):
        for process in self.processes:
            process.kill()
        self.db.close()

    def start(self, *args, environment=None, cwd=None, prefix=()):
        """Start any command. `prefix` goes before it, such as `ip netns exec NAME`."""
        process = Process(
            [*prefix, *SWEEPBENCH, *args],
            self.logs / f"{len(self.processes) + 1}-{args[0]}.log",
            {**self.environment, **(environment or {})},
            # Away from any `.env` in the checkout.
            cwd or self.logs,
            may_fork=True,
        )
        self.processes.append(process)
        return process

    def start_scheduler(self, **options):
        self.schedulers.append(self.start("scheduler", **options))
        return self.schedulers[-1]

    def start_worker(self, concurrency=8, name=None, pool=None, **options):
        named = (*(("--name", name) if name else ()), *(("--pool", pool) if pool else ()))
        self.workers.append(self.start("worker", "--concurrency", concurrency, *named, **options))
        return self.workers[-1]

    def cli(self, *args, environment=None, cwd=None, **options):
        environment = {**self.environment, **(environment or {})}
        return cli(*args, environment=environment, cwd=cwd or self.logs, **options)

    def live_workers(self):
        rows = self.db.run_with_retry("SELECT name FROM store.workers WHERE expires_at > now()")
        return sorted(name for (name,) in rows)

    def wait_for_workers(self, count=1):
        def enough():
            if self.workers and not any(worker.is_running for worker in self.workers):
                raise AssertionError(f"Every worker has exited.\n{self.all_logs()}")
            return len(self.live_workers()) >= count

        wait_until(enough, what=f"{count} live workers")

    def all_logs(self, last_lines=60):
        return "\n".join(
            "\n".join([f"--- {process.log_path}", *process.log.splitlines()[-last_lines:]])
            for process in self.processes
        )
