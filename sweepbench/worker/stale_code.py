"""Notices that this process holds an earlier version of users' code than the disk does.

Python runs a module once, and the module may keep the prompts and settings that it read then.
Only a new process is sure to have the new ones.
"""

from collections.abc import Mapping
from pathlib import Path

_first_digests: dict[Path, str] = {}
_stale: set[Path] = set()


def note_versions(digests: Mapping[Path, str]) -> bool:
    """Returns whether this process has seen another version of any of these files."""
    for path, digest in digests.items():
        if _first_digests.setdefault(path, digest) != digest:
            _stale.add(path)
    return any(path in _stale for path in digests)


def stale_file() -> Path | None:
    return min(_stale.copy(), default=None)
