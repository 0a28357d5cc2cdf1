"""Runs one command with the worker's own rights, for a worker whose sandbox is switched off."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from subprocess import STDOUT
from typing import IO

import psutil

from sweepbench.sandbox.command import SYSTEM_PATH, VARIABLES, Command
from sweepbench.sandbox.monitoring import Output, ResourceUsage, Running
from sweepbench.sandbox.programs import fetched_folders
from sweepbench.sandbox.python import default_environment
from sweepbench.sandbox.workspace import unpacked
from sweepbench.settings import SandboxSettings
from sweepbench.system import scratch
from sweepbench.system.guardian import remove_folder
from sweepbench.system.processes import Process, supervised


def search_path(environment: str | None, programs: tuple[str, ...]) -> str:
    folders = (environment, default_environment(), *fetched_folders(programs, environment))
    return ":".join([*(f"{folder}/bin" for folder in folders if folder), SYSTEM_PATH])


@contextmanager
def start(command: Command, archive: IO[bytes], settings: SandboxSettings) -> Iterator[Running]:
    path = search_path(command.environment, command.programs)
    with ExitStack() as stack:
        folder = scratch.new_folder("command")
        stack.callback(remove_folder, str(folder))
        cwd = folder / "workspace"
        workspace = stack.enter_context(unpacked(archive, cwd))
        variables = VARIABLES | {"PATH": path, "HOME": str(folder), "TMPDIR": str(folder)}
        process = stack.enter_context(
            supervised(command.arguments, variables, folder=folder, cwd=cwd, stderr=STDOUT)
        )
        assert process.stdout is not None
        output, usage = Output(process.stdout.fileno()), partial(_usage, process.pid)
        yield Running(output, workspace, process.fileno(), usage, partial(_stop, process))


def _stop(process: Process) -> int:
    code = process.stop()
    return code if code >= 0 else 128 - code


def _usage(pid: int | None) -> ResourceUsage:
    seconds, memory, is_busy = 0.0, 0, False
    with suppress(psutil.Error):
        first = psutil.Process(pid)
        for process in (first, *first.children(recursive=True)):
            with suppress(psutil.Error), process.oneshot():
                seconds += sum(process.cpu_times()[:4])
                memory += process.memory_info().rss
                is_busy |= process.status() == psutil.STATUS_RUNNING
    return ResourceUsage(seconds, memory, is_busy)
