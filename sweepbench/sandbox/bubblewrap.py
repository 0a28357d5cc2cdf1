"""Builds the command line of bubblewrap: what a command can see, and who it runs as."""

import os
import shutil
import subprocess
import sys
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from sweepbench.sandbox.command import SYSTEM_PATH, VARIABLES
from sweepbench.sandbox.programs import fetched_folders
from sweepbench.sandbox.python import ETC_FILES, default_environment, installation_of
from sweepbench.settings import STACK_HOME, SandboxSettings
from sweepbench.system import bundled
from sweepbench.system.binaries import fetch

WORKSPACE = "/workspace"
# A user's program has this for its stored files, its settings and its caches.
HOME, HOME_MB = "/home/agent", 256
_PYTHON = "/opt/python"
PYTHON = f"{_PYTHON}/bin/python"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_NOBODY = "65534"
_EMPTY_FOLDER = ["--size", "4096", "--perms", "555", "--tmpfs"]
_EMPTY_FILE = ["--ro-bind", os.devnull]


@cache
def program() -> str:
    """The system's bubblewrap, if it is new enough to limit a folder's size, or conda-forge's."""
    if own := shutil.which("bwrap"):
        usage = subprocess.run([own, "--help"], capture_output=True, text=True).stdout
        if "--disable-userns" in usage:
            return own
    return str(fetch("bubblewrap", ("bubblewrap >=0.11",)) / "bwrap")


class AgentFiles(NamedTuple):
    """What a user's program needs besides a command's files, and what it may not see among them."""

    shown: frozenset[Path]
    hidden: frozenset[Path]


@lru_cache(maxsize=256)
def command_line(
    settings: SandboxSettings,
    environment: str | None,
    programs: tuple[str, ...],
    agent: AgentFiles | None = None,
) -> tuple[str, ...]:
    """All but the command itself. More options of bubblewrap may follow."""
    mounts, links = _mounts(environment)
    mounts |= {str(folder): str(folder) for folder in fetched_folders(programs, environment)}
    hidden = _hidden(mounts, environment, hides_packages=agent is None)
    megabytes = dict.fromkeys((WORKSPACE, "/tmp", "/dev/shm"), settings.workspace_mb)
    if agent:
        _add_agent(agent, mounts, links, hidden)
        megabytes[HOME] = HOME_MB
    launcher = [program()]
    if os.geteuid() == 0:
        launcher, mounts = _as_nobody(mounts)
    line = [*launcher, "--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"]
    # A coding agent may put each of the model's commands in a sandbox of its own.
    line += [] if agent else ["--disable-userns"]
    line += ["--uid", "1000", "--gid", "1000", "--hostname", "sandbox"]
    line += ["--proc", "/proc", "--dev", "/dev"]
    for writable, size in megabytes.items():
        line += ["--size", str(size * 2**20), "--tmpfs", writable]
    options = {inside: ["--ro-bind", outside] for inside, outside in mounts.items()}
    options |= {inside: ["--symlink", target] for inside, target in links.items()}
    options |= {path: _EMPTY_FILE if Path(path).is_file() else _EMPTY_FOLDER for path in hidden}
    # A folder comes before what is inside it, which it would otherwise cover.
    for inside in sorted(options):
        line += [*options[inside], inside]
    # These two are in memory as well, and have no size limit.
    line += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", WORKSPACE]
    path = search_path(environment, programs)
    for name, value in (VARIABLES | {"PATH": path, "HOME": HOME if agent else "/tmp"}).items():
        line += ["--setenv", name, value]
    return tuple(line)


def search_path(environment: str | None, programs: tuple[str, ...]) -> str:
    folders = (environment, _PYTHON, *fetched_folders(programs, environment))
    return ":".join([*(f"{folder}/bin" for folder in folders if folder), SYSTEM_PATH])


def limits(settings: SandboxSettings, more_threads: int = 0) -> list[str]:
    """The words that go before a command, inside the sandbox."""
    return [
        "prlimit",
        f"--nproc={settings.processes + more_threads}",
        f"--data={settings.memory_mb * 2**20}",
        f"--fsize={settings.workspace_mb * 2**20}",
        "--core=0",
        "--",
    ]


def _add_agent(
    agent: AgentFiles, mounts: dict[str, str], links: dict[str, str], hidden: list[str]
) -> None:
    def is_visible(path: Path) -> bool:
        steps = map(str, (path, *path.parents))
        nearest = next((step for step in steps if step in (*mounts, *links, *hidden)), None)
        return nearest is not None and nearest not in hidden

    private = {*agent.hidden, *(p for p in _workers_own() if agent.shown.intersection(p.parents))}
    for path in sorted(agent.shown):
        private.update(path.glob("python3*/*-packages/sweepbench"))
    for path in sorted(agent.shown | private):
        if path not in agent.shown:
            hidden += [str(path)] if is_visible(path) and path.exists() else []
        elif is_visible(path) or not path.exists():
            continue
        elif path.is_symlink() and path.is_file():
            links[str(path)] = str(path.readlink())
        else:
            mounts[str(path)] = str(path.resolve())


def _workers_own() -> list[Path]:
    stack = Path(os.environ.get(STACK_HOME) or Path.home())
    return [Path.cwd(), Path.home(), stack.resolve(), bundled.PACKAGE]


def _mounts(environment: str | None) -> tuple[dict[str, str], dict[str, str]]:
    """The read-only mounts and the links, each as the path inside mapped to what it stands for."""
    system = [path for path in map(Path, _SYSTEM) if path.exists()]
    links = {str(path): str(path.readlink()) for path in system if path.is_symlink()}
    links |= {f"/etc/{name}": f"{_PYTHON}/etc/{name}" for name in ETC_FILES}
    mounts = {str(path): str(path) for path in system if not path.is_symlink()}
    wanted = installation_of(default_environment())
    if environment:
        wanted += [Path(environment), *installation_of(Path(environment))]
    for path in wanted:
        if not any(path.is_relative_to(shown) for shown in (*mounts, *links)):
            mounts[str(path)] = str(path.resolve())
    return mounts | {_PYTHON: str(default_environment())}, links


def _hidden(mounts: dict[str, str], environment: str | None, *, hides_packages: bool) -> list[str]:
    """Where the worker's own files would show through a mount, as when it runs in /usr/src."""
    private = [*_workers_own(), Path(sys.prefix)]
    installations = [*installation_of(default_environment()), Path("/usr/local/lib")]
    for folder in installations:
        if not (environment and folder.is_relative_to(environment)):
            private += folder.glob(f"python3*/*-packages{'' if hides_packages else '/sweepbench'}")
    needed = [*installations, *([Path(environment)] if environment else [])]
    # Hiding a prefix such as /usr/local would hide the interpreter itself.
    real = {p.resolve() for p in private if not any(n.is_relative_to(p) for n in needed)}
    found = {
        Path(inside, path.relative_to(outside))
        for path in real
        for inside, outside in mounts.items()
        if Path(outside) in path.parents and path.is_dir()
    }
    return sorted(str(path) for path in found if found.isdisjoint(path.parents))


def _as_nobody(mounts: dict[str, str]) -> tuple[list[str], dict[str, str]]:
    """A launcher for root, whom the limit on processes does not bind, and the mounts it offers.

    `nobody` cannot reach what lies under /root. So an outer bubblewrap first shows each mount at
    an open path, and then starts the real one as that user.
    """
    line = [program(), "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/tmp"]
    line += ["--ro-bind", program(), "/tmp/bwrap"] if not _is_open(program()) else []
    reachable = dict(mounts)
    for number, (inside, outside) in enumerate(mounts.items()):
        if not _is_open(outside):
            reachable[inside] = f"/tmp/{number}"
            line += ["--ro-bind", outside, reachable[inside]]
    # bubblewrap gives up the right to signal another user, so its death would not reach the inner
    # one. A shell that stays root passes it on.
    line += ["sh", "-c", '"$@"; exit $?', "sh"]
    line += ["setpriv", "--reuid", _NOBODY, "--regid", _NOBODY, "--clear-groups"]
    line += ["--inh-caps=-all", "--pdeathsig", "keep"]
    return [*line, program() if _is_open(program()) else "/tmp/bwrap"], reachable


def _is_open(path: str) -> bool:
    """Whether any user can reach the path in the outer bubblewrap, which has its own /tmp."""
    parents = Path(path).parents
    return Path("/tmp") not in parents and all(folder.stat().st_mode & 1 for folder in parents)
