"""Runs one command with the worker's own rights, for a worker whose sandbox is switched off."""

import os
import signal
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from subprocess import STDOUT
from typing import IO

import psutil

from sweepbench.sandbox.command import SYSTEM_PATH, VARIABLES, Command
from sweepbench.sandbox.monitoring import LimitMonitor, Output, ResourceUsage, is_readable
from sweepbench.sandbox.programs import fetched_folders
from sweepbench.sandbox.python import default_environment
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
        # `Process.kill` would also remove the workspace, which has yet to be read.
        if self._process.pid and not self._has_ended():
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        code = self._process.wait()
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


@contextmanager
def start(command: Command, archive: IO[bytes], settings: SandboxSettings) -> Iterator[Unisolated]:
    fetched = fetched_folders(command.programs, command.environment)
    environments = filter(None, [command.environment, default_environment(), *fetched])
    programs = [*(f"{folder}/bin" for folder in environments), SYSTEM_PATH]
    with ExitStack() as stack:
        folder = scratch.new_folder("command")
        stack.callback(remove_folder, str(folder))
        workspace = folder / "workspace"
        workspace.mkdir()
        with tarfile.open(fileobj=archive) as tar:
            # The archive is our own, and `pack` has checked its paths.
            tar.extraction_filter = lambda member, path: member
            tar.extractall(workspace)
        descriptor = os.open(workspace, os.O_RDONLY | os.O_DIRECTORY)
        stack.callback(os.close, descriptor)
        own = {"PATH": ":".join(programs), "HOME": str(folder), "TMPDIR": str(folder)}
        running = supervised(
            command.arguments, VARIABLES | own, folder=folder, cwd=workspace, stderr=STDOUT
        )
        yield Unisolated(stack.enter_context(running), descriptor)
