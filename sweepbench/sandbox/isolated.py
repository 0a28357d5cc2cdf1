"""Runs one command under bubblewrap.

The workspace is a file system in memory that only the sandbox and one open descriptor refer to,
and the processes share a namespace that ends with the worker. So the kernel frees all of it,
however the worker stops.
"""

import json
import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import IO

from sweepbench.sandbox import bubblewrap, pidfd
from sweepbench.sandbox.command import SYSTEM_PATH, Command, SandboxUnavailable
from sweepbench.sandbox.monitoring import Output, ResourceUsage, Running, is_readable
from sweepbench.settings import SandboxSettings
from sweepbench.system import waiting
from sweepbench.system.processes import blocking_pair

_READY = b"ready\n"
# Standard input is the workspace's archive, and standard error is a socket to the worker. The
# command starts only once the worker has taken hold of the workspace and answered.
_START = 'tar -xpf - && echo ready >&2 && read -r go <&2 && exec "$@" </dev/null 2>&1'
_START_SECONDS = 120


@contextmanager
def start(command: Command, archive: IO[bytes], settings: SandboxSettings) -> Iterator[Running]:
    with ExitStack() as stack:
        control, their_control = map(stack.enter_context, blocking_pair())
        info, their_info = map(stack.enter_context, blocking_pair())
        line = [*bubblewrap.command_line(settings, command.environment, command.programs)]
        line += ["--info-fd", str(their_info.fileno()), "sh", "-c", _START, "sh"]
        process = subprocess.Popen(
            [*line, *bubblewrap.limits(settings), *command.arguments],
            stdin=archive,
            stdout=subprocess.PIPE,
            stderr=their_control.fileno(),
            pass_fds=[their_info.fileno()],
            # bubblewrap's own variables can be read from inside, so it gets none of the worker's.
            env={"PATH": SYSTEM_PATH},
            cwd="/",
            start_new_session=True,
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        their_control.close()
        their_info.close()
        _wait_until_ready(control)
        started = _take_hold(process, json.loads(info.recv(4096))["child-pid"], stack)
        control.sendall(b"\n")
        yield started


def _take_hold(process: subprocess.Popen[bytes], init_pid: int, stack: ExitStack) -> Running:
    def held(descriptor: int) -> int:
        stack.callback(os.close, descriptor)
        return descriptor

    def stop() -> int:
        with suppress(ProcessLookupError):
            pidfd.kill(init)
        # The first process of a namespace ends only after all the others.
        is_readable(init, None)
        return process.wait()

    end, init = held(pidfd.open_process(process.pid)), held(pidfd.open_process(init_pid))
    stack.callback(stop)
    proc, workspace = (
        held(os.open(f"/proc/{init_pid}/root{folder}", os.O_RDONLY | os.O_DIRECTORY))
        for folder in ("/proc", bubblewrap.WORKSPACE)
    )
    assert process.stdout is not None
    return Running(Output(process.stdout.fileno()), workspace, end, partial(_usage, proc), stop)


def _usage(proc: int) -> ResourceUsage:
    """`proc` is the sandbox's own /proc, which lists just its processes."""

    def read(path: str) -> bytes:
        with os.fdopen(os.open(path, os.O_RDONLY, dir_fd=proc), "rb", buffering=0) as file:
            return file.read(4096)

    ticks, pages, is_busy = 0, 0, False
    for pid in filter(str.isdigit, os.listdir(proc)):
        with suppress(OSError, IndexError, ValueError):  # It has just ended.
            status = read(f"{pid}/stat").rpartition(b")")[2].split()
            # Its own time, and that of the children that it has waited for.
            ticks += sum(map(int, status[11:15]))
            is_busy |= status[0] in (b"R", b"D")
            _, resident, shared, *_ = map(int, read(f"{pid}/statm").split())
            pages += resident - shared
    seconds = ticks / os.sysconf("SC_CLK_TCK")
    return ResourceUsage(seconds, pages * os.sysconf("SC_PAGE_SIZE"), is_busy)


def _wait_until_ready(control: socket.socket) -> None:
    said = b""
    while not said.endswith(_READY):
        if not waiting.wait_for(lambda s: is_readable(control.fileno(), s), _START_SECONDS):
            raise SandboxUnavailable(f"bubblewrap did not start in {_START_SECONDS} seconds")
        if not (more := control.recv(4096)):
            raise SandboxUnavailable(said.decode(errors="replace").strip()[-500:])
        said += more
