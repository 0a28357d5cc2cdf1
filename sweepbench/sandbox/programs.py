"""Provides the programs that a domain names, where the worker's system lacks them."""

import shutil
from pathlib import Path

from sweepbench.sandbox.command import SYSTEM_PATH
from sweepbench.system.binaries import fetch

# The conda-forge package of each program that bundled datasets need.
_PACKAGES = {"node": "nodejs 22.*"}


def fetched_folders(programs: tuple[str, ...], environment: str | None) -> list[Path]:
    """The installations to add. Each has a `bin`, and is downloaded on first use."""
    missing = [name for name in programs if name in _PACKAGES and not _has(name, environment)]
    return [fetch(name, (_PACKAGES[name],)).parent for name in missing]


def _has(program: str, environment: str | None) -> bool:
    if environment and shutil.which(program, path=f"{environment}/bin"):
        return True
    # A link to somewhere else, such as a version manager's folder, is dead in the sandbox.
    found = shutil.which(program, path=SYSTEM_PATH)
    return found is not None and Path(found).resolve().is_relative_to("/usr")
