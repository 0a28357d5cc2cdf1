"""Starts a user's program on a workspace: in the sandbox, or else in a folder of the worker's."""

import os
import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from sweepbench.sandbox import bubblewrap
from sweepbench.sandbox.command import SYSTEM_PATH, Files
from sweepbench.sandbox.monitoring import is_readable
from sweepbench.sandbox.running import unavailable
from sweepbench.sandbox.workspace import packed, unpacked
from sweepbench.settings import SandboxSettings
from sweepbench.system import waiting
from sweepbench.system.processes import Process, blocking_pair, supervised

# An agent's runtime starts threads for each core, besides the processes of the model's commands.
_THREADS_OF_THE_AGENT = 512
# The first program in the sandbox. That network has no way out, so it listens on the gateway's port
# there, hands the socket and the two folders to the worker, and becomes the user's program.
_ENTER = f"""
import os, signal, socket, subprocess, sys
worker, workspace, home, port = map(int, sys.argv[1:5])
folders = {{{bubblewrap.WORKSPACE!r}: workspace, {bubblewrap.HOME!r}: home}}
for folder, archive in folders.items():
    subprocess.run(["/usr/bin/env", "tar", "-xpf", "-"], stdin=archive, cwd=folder, check=True)
    os.close(archive)
with socket.socket(fileno=worker) as link, socket.create_server(("127.0.0.1", port)) as listener:
    socket.send_fds(link, [b"."], [listener.fileno(), *(os.open(f, os.O_RDONLY) for f in folders)])
for number in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(number, signal.SIG_DFL)
os.execvp(sys.argv[5], sys.argv[5:])
"""


@dataclass(frozen=True)
class Program:
    arguments: Sequence[str]
    variables: Mapping[str, str]
    stdin: IO[bytes]
    # What its working folder and its home start with.
    workspace: Files
    home: Files


@dataclass(frozen=True)
class Started:
    process: Process
    # Descriptors of the two folders, which can be read after the program has ended.
    workspace: int
    home: int
    # In the sandbox, where the program's connections to the gateway arrive.
    listener: socket.socket | None = None


@contextmanager
def start_in_folder(program: Program, folder: Path) -> Iterator[Started]:
    """With the worker's rights, in `workspace` and `home` under the folder, which is removed."""
    cwd, arguments, variables = folder / "workspace", program.arguments, program.variables
    with (
        packed(program.workspace) as workspace_archive,
        packed(program.home) as home_archive,
        unpacked(workspace_archive, cwd) as workspace,
        unpacked(home_archive, folder / "home") as home,
        supervised(arguments, variables, folder=folder, cwd=cwd, stdin=program.stdin) as process,
    ):
        yield Started(process, workspace, home)


@contextmanager
def start_in_sandbox(
    program: Program, folder: Path, sandbox: Sequence[str], port: int, settings: SandboxSettings
) -> Iterator[Started]:
    """`sandbox` is bubblewrap's command line. The caller serves the port, on `Started.listener`."""
    limits = bubblewrap.limits(settings, more_threads=_THREADS_OF_THE_AGENT)
    with ExitStack() as stack:
        ours, theirs = map(stack.enter_context, blocking_pair())
        archives = (
            stack.enter_context(packed(program.workspace, settings.workspace_mb * 2**20)),
            stack.enter_context(packed(program.home, bubblewrap.HOME_MB * 2**20)),
        )
        passed = [theirs.fileno(), *(archive.fileno() for archive in archives)]
        line = [*sandbox, "--setenv", "PATH", program.variables["PATH"]]
        line += [bubblewrap.PYTHON, "-I", "-S", "-c", _ENTER, *map(str, (*passed, port))]
        # The variables hold keys, so they stay off the command line, which any user can read.
        running = supervised(
            [*line, *limits, *program.arguments],
            {**program.variables, "PATH": SYSTEM_PATH},
            folder=folder,
            stdin=program.stdin,
            pass_fds=passed,
        )
        process = stack.enter_context(running)
        theirs.close()
        assert process.stdout is not None
        assert process.stderr is not None
        for pipe in (process.stdout, process.stderr):
            # A worker that is root runs it as another user, who could not open /dev/stderr.
            os.fchmod(pipe.fileno(), 0o666)
        waiting.wait_for(lambda seconds: is_readable(ours.fileno(), seconds))
        if not (received := socket.recv_fds(ours, 1, 3)[1]):
            raise unavailable(process.stderr.read().decode(errors="replace").strip()[-500:])
        port_socket, workspace, home = received
        # asyncio turns off Nagle's algorithm only if the protocol is named.
        listener = stack.enter_context(socket.socket(proto=socket.IPPROTO_TCP, fileno=port_socket))
        stack.callback(os.close, workspace)
        stack.callback(os.close, home)
        yield Started(process, workspace, home, listener)
