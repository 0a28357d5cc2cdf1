"""Finds out whether the sandbox works here, before any money is spent on a sweep that needs it."""

import shlex
from functools import cache
from pathlib import Path

from sweepbench.sandbox.command import (
    Command,
    CommandResult,
    SandboxUnavailable,
    shell_line,
)
from sweepbench.sandbox.running import run, unavailable
from sweepbench.settings import SandboxSettings

_TRIAL_SECONDS = 30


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
