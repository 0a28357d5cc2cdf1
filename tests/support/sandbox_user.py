"""A process that runs sandbox commands as root or as an ordinary user, standing for a worker."""

import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from sweepbench.sandbox import bubblewrap
from sweepbench.sandbox.command import Command, shell_line
from sweepbench.sandbox.running import run
from sweepbench.sandbox.workspace import new_file
from sweepbench.settings import SandboxSettings

SECRET = "the-key-of-the-worker"
_PROJECT = Path(__file__).parents[2]
_SOMEBODY = 54321


class Worker:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder
        self.pid, self.uid = pickle.load(process.stdout)

    def start(self, line, files=None, seconds=30, **settings):
        files = {path: new_file(text.encode()) for path, text in (files or {}).items()}
        request = Command(shell_line(line), files, seconds), SandboxSettings(**settings)
        pickle.dump(request, self.process.stdin)
        self.process.stdin.flush()

    def run(self, *args, **settings):
        self.start(*args, **settings)
        return pickle.load(self.process.stdout)


@contextmanager
def worker_as(user):
    """Its folder is its home, its working folder and its TMPDIR, and holds a .env."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / ".env").write_text(f"KEY={SECRET}")
        variables = os.environ | {"KEY": SECRET, "TMPDIR": name, "PYTHONPATH": str(_PROJECT)}
        launcher = []
        if user == "ordinary" and os.geteuid() == 0:
            os.chown(folder, _SOMEBODY, _SOMEBODY)
            launcher = _as_somebody()
            programs = f"{Path(bubblewrap.program()).parent}:{os.environ['PATH']}"
            variables |= {"HOME": name, "XDG_CACHE_HOME": f"{name}/.cache", "PATH": programs}
        with subprocess.Popen(
            [*launcher, sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables,
            cwd=folder,
        ) as process:
            yield Worker(process, folder)


def _as_somebody():
    """Python or the project may be under /root, so the user gets a view in which they are open."""
    needed = [Path(path).resolve() for path in (sys.base_prefix, sys.prefix, _PROJECT)]
    closed = {p: [f for f in p.parents if not f.stat().st_mode & 1] for p in needed}
    line = [bubblewrap.program(), "--dev-bind", "/", "/"]
    for folder in {folders[-1] for folders in closed.values() if folders}:
        line += ["--tmpfs", str(folder)]
    for path in filter(closed.get, needed):
        line += ["--dir", str(path), "--ro-bind", str(path), str(path)]
    return [*line, "setpriv", f"--reuid={_SOMEBODY}", f"--regid={_SOMEBODY}", "--clear-groups"]


if __name__ == "__main__":
    answer = os.getpid(), os.geteuid()
    while True:
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.flush()
        if not sys.stdin.buffer.peek(1):
            break
        answer = run(*pickle.load(sys.stdin.buffer))
