"""The CPU time that the sandbox adds to a command, in the worker and in every process it starts."""

import ctypes
import os
import resource
import subprocess
from contextlib import suppress

from benchmarks.harness import Figures
from sweepbench.sandbox.command import Command, shell_line
from sweepbench.sandbox.running import run
from sweepbench.sandbox.workspace import new_file

COMMANDS, FILES, TARGET_MS = 200, 20, 30
_PR_SET_CHILD_SUBREAPER = 36


def cpu_seconds():
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def cpu_ms_of(action):
    action()
    before = cpu_seconds()
    for _ in range(COMMANDS):
        action()
    return (cpu_seconds() - before) / COMMANDS * 1e3


def main():
    # A sandbox's first process ends as an orphan. Its time counts only if this process reaps it.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    files = {f"src/module_{number}.py": new_file(b"x = 1\n" * 400) for number in range(FILES)}
    command = Command(shell_line("true"), files, seconds=30)

    def in_the_sandbox():
        assert run(command).succeeded

    bare = cpu_ms_of(lambda: subprocess.run(command.arguments, check=True))
    added = cpu_ms_of(in_the_sandbox) - bare
    figures = Figures()
    figures.heading(f"The sandbox, as {'root' if os.geteuid() == 0 else 'an ordinary user'}")
    figures.show("CPU of a command without it", bare, "{:.1f} ms")
    figures.show(
        f"CPU added, with a workspace of {FILES} files", added, "{:.1f} ms", under=TARGET_MS
    )
    figures.exit()


if __name__ == "__main__":
    main()
