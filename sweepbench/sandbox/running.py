"""Runs a command on a workspace, and finds out beforehand whether this machine can."""

import os
import shlex
import sys
import threading
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

from sweepbench.sandbox import isolated, unisolated
from sweepbench.sandbox.command import Command, CommandResult, SandboxUnavailable, shell_line
from sweepbench.sandbox.monitoring import wait_within_limits
from sweepbench.sandbox.workspace import BadWorkspace, packed, read_back
from sweepbench.settings import SANDBOX, SandboxSettings
from sweepbench.system import waiting
from sweepbench.system.binaries import FetchFailed

# Linux refuses a longer argument.
_LONGEST_ARGUMENT_BYTES = 128 * 1024 - 1
_TRIAL_SECONDS = 30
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
    with packed(command.files, most_bytes) as archive, start(command, archive, settings) as started:
        began = time.monotonic()
        limit = wait_within_limits(started, command.seconds, settings.memory_mb)
        exit_code = started.stop()
        latency_ms = (time.monotonic() - began) * 1e3
        files = None
        try:
            files = read_back(started.workspace, most_bytes) if command.keeps_changes else None
        except BadWorkspace as problem:
            limit = f"{problem}, so the command's changes were undone"
        return CommandResult(started.output.text(), exit_code, limit, files, latency_ms)


def require_sandbox(environment: str | None, programs: tuple[str, ...]) -> None:
    """Raise `SandboxUnavailable` if this machine cannot provide a sandbox that has these."""
    _try(SandboxSettings.from_environment(), environment, programs)


@cache
def _try(settings: SandboxSettings, environment: str | None, programs: tuple[str, ...]) -> None:
    """A failure is not cached, so a sweep can be resumed once the machine is put right."""
    if environment:
        _check_environment(Path(environment))

    def trial(line: str) -> CommandResult:
        return run(Command(shell_line(line), {}, _TRIAL_SECONDS, environment, programs), settings)

    result = trial("python -c pass")
    if not result.succeeded:
        raise unavailable(f"Python did not start in it ({result.ending}): {result.output.strip()}")
    for program in programs:
        if not trial(f"command -v -- {shlex.quote(program)}").succeeded:
            raise SandboxUnavailable(
                f"The sandbox has no {program}, which a domain names in sandbox_programs. "
                "Install it under /usr on every worker, or in the domain's sandbox_environment."
            )


def _check_environment(folder: Path) -> None:
    what = f"The sandbox_environment {folder}"
    if not (folder / "bin").is_dir():
        raise SandboxUnavailable(f"{what} has no bin folder here. Prepare it on every worker.")
    if (folder / "bin/python").is_symlink() and not (folder / "bin/python").exists():
        raise SandboxUnavailable(f"{what} has lost the Python that it was made with. Make it anew.")
    if any(own.is_relative_to(folder.resolve()) for own in (Path.cwd(), Path.home().resolve())):
        raise SandboxUnavailable(f"{what} holds the worker's own files. Give it its own folder.")
