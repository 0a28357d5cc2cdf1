"""Runs one command with the worker's own rights, for a worker whose sandbox is switched off."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from subprocess import STDOUT
from typing import IO

import psutil

from sweepbench.sandbox.command import SYSTEM_PATH, VARIABLES, Command
from sweepbench.sandbox.monitoring import LimitMonitor, Output, ResourceUsage, is_readable
from sweepbench.sandbox.programs import fetched_folders
from sweepbench.sandbox.python import default_environment
from sweepbench.sandbox.workspace import unpack
from sweepbench.settings import SandboxSettings
from sweepbench.system import scratch
from sweepbench.system.guardian import remove_folder
from sweepbench.system.processes import Process, supervised


class Unisolated:
    """A command that has been started. Its workspace is open as the descriptor `workspace`."""

    def __init__(self, process: Process, workspace: int) -> None:
        assert process.stdout is not None
        self._process = process
        self.workspace = workspace
        self.output = Output(process.stdout.fileno())

    def wait(self, watch: LimitMonitor) -> str | None:
        return watch.until(self._has_ended, self._process.fileno())

    def _has_ended(self) -> bool:
        return is_readable(self._process.fileno(), 0)

    def stop(self) -> int:
        """End every process, and return the command's exit code as a shell would give it."""
        code = self._process.stop()
        return code if code >= 0 else 128 - code

    def usage(self) -> ResourceUsage:
        seconds, memory, is_busy = 0.0, 0, False
        with suppress(psutil.Error):
            first = psutil.Process(self._process.pid)
            for process in (first, *first.children(recursive=True)):
                with suppress(psutil.Error), process.oneshot():
                    seconds += sum(process.cpu_times()[:4])
                    memory += process.memory_info().rss
                    is_busy |= process.status() == psutil.STATUS_RUNNING
        return ResourceUsage(seconds, memory, is_busy)


def search_path(environment: str | None, programs: tuple[str, ...]) -> str:
    folders = (environment, default_environment(), *fetched_folders(programs, environment))
    return ":".join([*(f"{folder}/bin" for folder in folders if folder), SYSTEM_PATH])


@contextmanager
def start(command: Command, archive: IO[bytes], settings: SandboxSettings) -> Iterator[Unisolated]:
    path = search_path(command.environment, command.programs)
    with ExitStack() as stack:
        folder = scratch.new_folder("command")
        stack.callback(remove_folder, str(folder))
        workspace = folder / "workspace"
        descriptor = unpack(archive, workspace)
        stack.callback(os.close, descriptor)
        own = {"PATH": path, "HOME": str(folder), "TMPDIR": str(folder)}
        running = supervised(
            command.arguments, VARIABLES | own, folder=folder, cwd=workspace, stderr=STDOUT
        )
        yield Unisolated(stack.enter_context(running), descriptor)
