"""A command for the sandbox, and what came of it."""

from dataclasses import dataclass
from typing import NamedTuple

from sweepbench.errors import SweepbenchError

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
# These make a command's output the same on every worker and in every run.
VARIABLES = {
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "TERM": "dumb",
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    # Numeric libraries otherwise start a thread for each core, and threads are limited.
    "OMP_NUM_THREADS": "1",
}


class SandboxUnavailable(SweepbenchError):
    """This machine cannot run commands. That is never the model's failure."""


class Entry(NamedTuple):
    """A file, a folder or a symbolic link. The content of a link is its target."""

    # The type and the permissions, as in `st_mode`.
    mode: int
    content: bytes = b""
    # Seconds since 1970. Build tools compare these.
    modified_at: float = 0.0


# A workspace's entries, by their path from its root.
Files = dict[str, Entry]


@dataclass(frozen=True)
class Command:
    arguments: list[str]
    files: Files
    # It may compute for this long, and wait for as long again.
    seconds: float
    # The path of a prepared environment, whose programs come first.
    environment: str | None = None
    # The domain's `sandbox_programs`.
    programs: tuple[str, ...] = ()
    # Whether the workspace is read back afterwards.
    keeps_changes: bool = True


@dataclass(frozen=True)
class CommandResult:
    # Standard output and standard error together, without the middle if they are long.
    output: str = ""
    exit_code: int | None = None
    # The limit that it passed, as a clause: "it used more than 30 seconds of CPU time".
    stopped_because: str | None = None
    # None if the workspace was not read back.
    files: Files | None = None
    latency_ms: float = 0.0

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and self.stopped_because is None

    @property
    def ending(self) -> str:
        if self.stopped_because:
            return f"stopped: {self.stopped_because}"
        return f"exit code {self.exit_code}"


def shell_line(line: str) -> list[str]:
    return ["bash", "-c", line]
