"""What a command's project gives the workers of its pool: its variables, PATH and Python."""

import hashlib
import os
import re
import sys
from pathlib import Path

from sweepbench.local.control import WantPool
from sweepbench.local.hold import MARK
from sweepbench.settings import DEFAULT_CONCURRENCY, DEFAULT_WORKERS, Project, configured_servers

# These change from one command to the next, and say nothing of the project.
_SHELL_STATE = ("_", "OLDPWD", "PWD", "SHLVL", MARK)


def local_project() -> Project | None:
    """None on a shared fleet, whose workers have their own keys."""
    return None if configured_servers() else _this_project()


def _this_project() -> Project:
    """A tool may read any variable, so a change in any of them makes a new pool."""
    folder = Path.cwd()
    state = (str(folder), sys.executable, sorted(portable_environment().items()))
    digest = hashlib.sha256(ascii(state).encode()).hexdigest()[:10]
    label = re.sub(r"[^A-Za-z0-9]+", "-", folder.name)[:24].strip("-") or "project"
    return Project(f"{label}-{digest}", str(folder), sys.executable)


def pool_request(
    workers: int = DEFAULT_WORKERS, concurrency: int = DEFAULT_CONCURRENCY
) -> WantPool:
    project, size = _this_project(), [workers, concurrency]
    chosen = None if size == [DEFAULT_WORKERS, DEFAULT_CONCURRENCY] else size
    return WantPool(project.pool, project.folder, project.python, portable_environment(), chosen)


def portable_environment() -> dict[str, str]:
    """This process's environment, for one that runs in another folder."""
    environment = {name: value for name, value in os.environ.items() if name not in _SHELL_STATE}
    for name in ("PATH", "PYTHONPATH", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        if environment.get(name):
            paths = environment[name].split(os.pathsep)
            environment[name] = os.pathsep.join(str(Path(path).absolute()) for path in paths)
    return environment
