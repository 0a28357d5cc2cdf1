"""Starts `python -m sweepbench` by forking a process that has imported the package already.

Importing is most of what a command costs. The fork is still a process of its own, with its own
variables, folder, streams, signals and exit code. What it cannot show is start-up itself, so the
local stack's services, the installed wheel and the benchmarks start the program anew.
"""

import gc
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

SWEEPBENCH = (sys.executable, "-m", "sweepbench")
_PRELOADED = (
    "sweepbench.agents.builtin.react",
    "sweepbench.agents.gateway.mcp_tools",
    "sweepbench.api.planning",
    "sweepbench.api.reading",
    "sweepbench.api.sweeps",
    "sweepbench.cli",
    "sweepbench.render.html.page",
    "sweepbench.scheduler.service",
    "sweepbench.worker.app",
    "alembic.config",
    "celery.apps.worker",
    "genai_prices.data",
    "kombu.transport.redis",
    "psycopg",
    "rich.progress",
    "scipy.special",
    "sqlalchemy.dialects.postgresql.psycopg",
)


class ForkServer:
    """The parent of the forks. It starts with the first request, and ends with this object."""

    def __init__(self):
        self._environment = dict(os.environ)
        self._network = _network()
        self._requests = self._process = None

    def close(self):
        if self._process:
            self._requests.close()
            self._process.wait()

    def can_start(self, command, environment):
        """Python, LangChain and their like read some variables only once, as they load."""
        is_alike = _start_up_settings(environment) == _start_up_settings(self._environment)
        # A fork would be in the server's network, and not in one that the test has made.
        is_alike &= _network() == self._network
        return is_alike and tuple(command[: len(SWEEPBENCH)]) == SWEEPBENCH

    def start(self, command, *, env, cwd, stdin, stdout, stderr):
        """The streams are open files."""
        if self._process is None:
            self._requests, theirs = socket.socketpair()
            with theirs:
                server = [sys.executable, "-P", __file__]
                self._process = subprocess.Popen(server, stdin=theirs, env=self._environment)
        ours, theirs = socket.socketpair()
        with theirs:
            files = [file.fileno() for file in (theirs, stdin, stdout, stderr)]
            socket.send_fds(self._requests, [b"."], files)
        ours.sendall(json.dumps([command, env, str(Path(cwd or ".").absolute())]).encode() + b"\n")
        return Fork(command, ours)


def _network():
    return os.path.realpath("/proc/thread-self/ns/net").rpartition("/")[2]


def _start_up_settings(environment):
    prefixes = ("PYTHON", "LC_", "LANG", "LD_", "OTEL_", "TZ")
    return {name: value for name, value in environment.items() if name.startswith(prefixes)}


class Fork:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, command, connection):
        self.args, self.returncode = command, None
        with connection:
            self._reports = connection.makefile("rb", buffering=0)
        self.pid = int(self._reports.readline())

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._reports], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._reports:
                self.returncode = int(self._reports.readline())
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _serve():
    """Returns only in a fork, with the connection and the streams of its request."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, _reap)
    requests = socket.socket(fileno=os.dup(0))
    while files := socket.recv_fds(requests, 1, 4)[1]:
        if os.fork() == 0:
            requests.close()
            return files
        for file in files:
            os.close(file)
    os._exit(0)


def _reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _fork_and_report(connection):
    """Returns only in the command. Its parent stays to report its pid and its exit code."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if pid := os.fork():
        with suppress(BrokenPipeError):
            os.write(connection, b"%d\n" % pid)
            os.write(connection, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _become_a_command(connection, *streams):
    with os.fdopen(connection, "rb") as request:
        command, environment, folder = json.loads(request.readline())
        _fork_and_report(connection)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.path.insert(0, str(Path.cwd()))
    sys.orig_argv, sys.argv = command, command[len(SWEEPBENCH) - 1 :]
    runpy.run_module("sweepbench", run_name="__main__", alter_sys=True)


def _warm_up():
    gc.disable()
    for name in _PRELOADED:
        import_module(name)
    from sweepbench.credentials.scanner import Sought, scan

    scan("The first scan compiles the rules.", Sought.KNOWN_FORMATS)
    gc.freeze()
    gc.enable()


if __name__ == "__main__":
    _warm_up()
    _become_a_command(*_serve())
