"""Temporary folders that do not pile up, even when the processes that made them are killed.

Each process makes its folders inside one of its own, on which it holds a lock. The system drops
the lock when the process ends in any way, and the next process to start or end removes the folder.
"""

import atexit
import fcntl
import os
import shutil
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

_PREFIX = "sweepbench-process-"
_lock = threading.Lock()
# By process id, since a forked child must leave its parent's alone, and by temporary directory.
_own: dict[tuple[int, str], Path] = {}


def new_folder(kind: str) -> Path:
    """An empty folder that lasts no longer than this process. The caller may remove it sooner."""
    key = os.getpid(), tempfile.gettempdir()
    with _lock:
        if key not in _own or not _own[key].exists():
            _remove_abandoned()
            _own[key] = _make_locked()
        return Path(tempfile.mkdtemp(prefix=f"sweepbench-{kind}-", dir=_own[key]))


@atexit.register
def clear() -> None:
    """Call this before `os._exit` or `exec`, which skip what `atexit` has registered."""
    for (pid, _), folder in list(_own.items()):
        if pid == os.getpid():
            shutil.rmtree(folder, ignore_errors=True)
    _remove_abandoned()


def _make_locked() -> Path:
    # It gets its name only once it is locked, so that nobody takes it for abandoned.
    draft = Path(tempfile.mkdtemp(prefix=".")).resolve()
    fcntl.flock(os.open(draft, os.O_RDONLY), fcntl.LOCK_EX)
    return draft.rename(draft.with_name(_PREFIX + draft.name[1:]))


def _remove_abandoned() -> None:
    with suppress(OSError):
        for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
            with suppress(OSError), ExitStack() as stack:
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                stack.callback(os.close, descriptor)
                if os.fstat(descriptor).st_uid == os.getuid():
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder, ignore_errors=True)
