"""Runs a command on a workspace, and reads the workspace back."""

import os
import sys
import tempfile
import threading
import time
from dataclasses import replace
from functools import cache

from sweepbench.sandbox import isolated, unisolated
from sweepbench.sandbox.command import Command, CommandResult, SandboxUnavailable
from sweepbench.sandbox.monitoring import LimitMonitor
from sweepbench.sandbox.workspace import BadWorkspace, pack, read_back
from sweepbench.settings import SANDBOX, SandboxSettings
from sweepbench.system import waiting
from sweepbench.system.binaries import FetchFailed

# Linux refuses a longer argument.
_LONGEST_ARGUMENT_BYTES = 128 * 1024 - 1
_WHAT_TO_DO = (
    "Run the workers on Linux, as an ordinary user who may create user namespaces "
    "(docs/environments.md has the settings for Docker and Ubuntu). Or set "
    f"{SANDBOX}=off on them, which gives models' code all of the worker's rights. "
    "`sandbox: false` on an agent does that for its program alone."
)
_IF_OFFLINE = (
    "A download from conda-forge failed. Let the workers reach it once, or install bubblewrap 0.8 "
    "or later on them, with any programs that the domain names."
)


def run(command: Command, settings: SandboxSettings | None = None) -> CommandResult:
    """Whatever the command does is a result. Raises `SandboxUnavailable` if it cannot be tried."""
    settings = settings or SandboxSettings.from_environment()
    arguments = [argument.encode(errors="replace") for argument in command.arguments]
    if any(b"\0" in raw or len(raw) > _LONGEST_ARGUMENT_BYTES for raw in arguments):
        return CommandResult(stopped_because="it is longer than 128 kB, or holds a NUL character")
    command = replace(command, arguments=list(map(os.fsdecode, arguments)))
    try:
        if settings.isolated and sys.platform != "linux":
            raise SandboxUnavailable("bubblewrap needs Linux")
        with waiting.locked(_slots(settings.commands)):
            return _run(command, settings)
    except BadWorkspace as problem:
        return CommandResult(stopped_because=str(problem))
    except FetchFailed as error:
        raise unavailable(str(error), _IF_OFFLINE) from error
    except (SandboxUnavailable, OSError, ImportError) as error:
        raise unavailable(str(error)) from error


def unavailable(cause: str, advice: str = _WHAT_TO_DO) -> SandboxUnavailable:
    what = (
        "`shell`, `check_command` and a program in a workspace need a sandbox, which does not "
        "work on this machine"
    )
    return SandboxUnavailable(f"{what}: {cause.rstrip('.')}. {advice}")


@cache
def _slots(count: int) -> threading.Semaphore:
    return threading.Semaphore(count)


def _run(command: Command, settings: SandboxSettings) -> CommandResult:
    most_bytes = settings.workspace_mb * 2**20
    start = isolated.start if settings.isolated else unisolated.start
    with tempfile.TemporaryFile() as archive:
        pack(command.files, archive, most_bytes)
        with start(command, archive, settings) as started:
            began = time.monotonic()
            watch = LimitMonitor(started.output, started.usage, command.seconds, settings.memory_mb)
            limit = started.wait(watch)
            exit_code = started.stop()
            latency_ms = (time.monotonic() - began) * 1e3
            files = None
            try:
                files = read_back(started.workspace, most_bytes) if command.keeps_changes else None
            except BadWorkspace as problem:
                limit = f"{problem}, so the command's changes were undone"
            return CommandResult(started.output.text(), exit_code, limit, files, latency_ms)
