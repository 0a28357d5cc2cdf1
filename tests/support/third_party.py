"""Installs pinned third-party agents, once for each machine, and runs them without a network.

programs = from_pip("smolagents[openai]==1.2.3")
agent = {"name": "theirs", "command": offline(programs / "python", "agent.py")}

As a script, this file is what `offline` puts before a command.
"""

import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

# Runs inside the empty network: it listens there, hands the socket out and becomes the agent.
_LISTEN = """
import os, socket, sys
with socket.socket(fileno=int(sys.argv[1])) as outside:
    listener = socket.create_server(("127.0.0.1", int(sys.argv[2])))
    socket.send_fds(outside, [b"."], [listener.fileno()])
os.execvp(sys.argv[3], sys.argv[3:])
"""


def from_pip(*requirements):
    """The `bin` of a virtual environment that has these, whatever versions sweepbench pins."""
    from tests.support.installing import install

    def fill(folder):
        install(requirements[0], folder, "--compile", *requirements[1:], constrained=False)

    return _cached(requirements, fill) / "bin"


def from_npm(*packages):
    """Folders for the PATH: one with these packages' programs, and one with their Node.js."""
    from sweepbench.system.binaries import fetch
    from tests.support.installing import run

    node = fetch("node", ("nodejs 22.*",))

    def fill(folder):
        npm = ("env", f"PATH={node}:{os.environ['PATH']}", "npm", "install", "--global")
        run(*npm, "--no-audit", "--no-fund", "--prefix", folder, *packages, cwd=folder.parent)

    return [_cached(packages, fill) / "bin", node]


def offline(*command):
    """For a spec: the command, in a network of its own whose only address is the gateway's."""
    from sweepbench.sandbox.bubblewrap import program

    return [sys.executable, "-I", "-S", __file__, program(), *map(str, command)]


def _cached(pins, fill):
    from sweepbench.system.binaries import cached_folder

    def fill_afresh(folder):
        shutil.rmtree(folder, ignore_errors=True)
        fill(folder)

    key = sha256(repr((pins, str(Path(sys.executable).resolve()))).encode()).hexdigest()[:12]
    return cached_folder(f"test-agent-{key}", fill_afresh)


def _run_offline(bubblewrap, *command):
    port = urlsplit(os.environ["OPENAI_BASE_URL"]).port
    ours, theirs = socket.socketpair()
    line = [bubblewrap, "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    line += [sys.executable, "-I", "-S", "-c", _LISTEN, str(theirs.fileno()), str(port)]
    with theirs:
        agent = subprocess.Popen([*line, *command], pass_fds=[theirs.fileno()])
    for descriptor in socket.recv_fds(ours, 1, 1)[1]:
        _in_background(_forward, socket.socket(fileno=descriptor), port)
    return agent.wait()


def _forward(listener, port):
    while True:
        ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
        _in_background(_copy, *ends)
        _in_background(_copy, *reversed(ends))


def _copy(source, target):
    with suppress(OSError):
        while chunk := source.recv(1 << 16):
            target.sendall(chunk)
        target.shutdown(socket.SHUT_WR)


def _in_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


if __name__ == "__main__":
    sys.exit(_run_offline(*sys.argv[1:]))
