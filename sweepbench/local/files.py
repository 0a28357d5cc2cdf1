"""Private files and locks. The kernel frees a lock when its holder dies, so none goes stale."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_LONGEST_LOG_BYTES = 20_000_000


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def write_private(path: Path, text: str) -> None:
    """Replace the file whole or not at all, readable by its owner alone."""
    draft = path.with_name(f"{path.name}.new")
    with open(draft, "w", encoding="utf-8", opener=_owner_only) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[int]:
    """Yield the lock's descriptor. A child that inherits it goes on holding the lock.

    Without `wait`, raises BlockingIOError if another process holds it.
    """
    import fcntl  # Here, because `plan` imports this module and must work on Windows.

    with open(path, "ab", opener=_owner_only) as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield file.fileno()


def open_log(path: Path) -> BinaryIO:
    """Open for appending, after rotating the log if it is large."""
    if path.exists() and path.stat().st_size > _LONGEST_LOG_BYTES:
        path.replace(path.with_name(f"{path.name}.old"))
    return open(path, "ab", opener=_owner_only)


def last_lines(path: Path) -> str:
    return "\n".join(path.read_text(errors="replace").splitlines()[-5:])
