"""Builds the command line of bubblewrap: what a command can see, and who it runs as."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from sweepbench.sandbox.command import SYSTEM_PATH, VARIABLES
from sweepbench.sandbox.programs import fetched_folders
from sweepbench.sandbox.python import ETC_FILES, default_environment, installation_of
from sweepbench.settings import SandboxSettings
from sweepbench.system import bundled
from sweepbench.system.binaries import fetch

WORKSPACE = "/workspace"
_PYTHON = "/opt/python"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_NOBODY = "65534"


@cache
def program() -> str:
    """The system's bubblewrap, if it is new enough to limit a folder's size, or conda-forge's."""
    if own := shutil.which("bwrap"):
        usage = subprocess.run([own, "--help"], capture_output=True, text=True).stdout
        if "--disable-userns" in usage:
            return own
    return str(fetch("bubblewrap", ("bubblewrap >=0.11",)) / "bwrap")


@cache
def command_line(
    settings: SandboxSettings, environment: str | None, programs: tuple[str, ...]
) -> tuple[str, ...]:
    """All but the command itself. More options of bubblewrap may follow."""
    mounts, links = _mounts(environment)
    fetched = fetched_folders(programs, environment)
    mounts |= {str(folder): str(folder) for folder in fetched}
    hidden = _hidden(mounts, environment)
    launcher = [program()]
    if os.geteuid() == 0:
        launcher, mounts = _as_nobody(mounts)
    size = str(settings.workspace_mb * 2**20)
    line = [*launcher, "--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent"]
    line += ["--new-session", "--uid", "1000", "--gid", "1000", "--hostname", "sandbox"]
    line += ["--proc", "/proc", "--dev", "/dev"]
    for writable in (WORKSPACE, "/tmp", "/dev/shm"):
        line += ["--size", size, "--tmpfs", writable]
    for inside, outside in mounts.items():
        line += ["--ro-bind", outside, inside]
    for inside, target in links.items():
        line += ["--symlink", target, inside]
    for folder in hidden:
        line += ["--size", "4096", "--perms", "555", "--tmpfs", folder]
    # These two are in memory as well, and have no size limit.
    line += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", WORKSPACE]
    path = [f"{folder}/bin" for folder in (environment, _PYTHON, *fetched) if folder]
    variables = VARIABLES | {"PATH": ":".join([*path, SYSTEM_PATH]), "HOME": "/tmp"}
    for name, value in variables.items():
        line += ["--setenv", name, value]
    return tuple(line)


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


def _hidden(mounts: dict[str, str], environment: str | None) -> list[str]:
    """Where the worker's own files would show through a mount, as when it runs in /usr/src."""
    private = [Path.cwd(), Path.home(), bundled.PACKAGE, Path(sys.prefix)]
    installations = [*installation_of(default_environment()), Path("/usr/local/lib")]
    for folder in installations:
        if not (environment and folder.is_relative_to(environment)):
            private += folder.glob("python3*/*-packages")
    needed = [*installations, *([Path(environment)] if environment else [])]
    # Hiding a prefix such as /usr/local would hide the interpreter itself.
    real = {p.resolve() for p in private if not any(n.is_relative_to(p) for n in needed)}
    found = {
        Path(inside, path.relative_to(outside))
        for path in real
        for inside, outside in mounts.items()
        if path.is_dir() and Path(outside) in path.parents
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
