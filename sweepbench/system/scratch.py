"""Temporary folders that do not pile up, even when the processes that made them are killed.

`tempfile` cleans up only at a normal exit. So each process makes its folders inside one of its own,
on which it holds a lock. The system drops the lock when the process ends in any way, and the next
process to start or end removes the folder.
A folder in which a program runs goes sooner: `guardian.py` removes it with the program.
"""

import atexit
import errno
import itertools
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

# `plan` makes folders too, and works on Windows. There, only a normal exit removes them.
_CAN_LOCK = find_spec("fcntl") is not None

_PREFIX = "sweepbench-process-"
_ADOPTED = "adopted-"
_NAME_IS_TAKEN = (errno.EEXIST, errno.ENOTEMPTY, errno.ENOTDIR, errno.EPERM)
_lock = threading.Lock()
# By process id, since a forked child must leave its parent's alone, and by temporary directory.
_own: dict[tuple[int, str], Path] = {}


def new_folder(kind: str) -> Path:
    """An empty folder that lasts no longer than this process. The caller may remove it sooner."""
    return Path(tempfile.mkdtemp(prefix=f"sweepbench-{kind}-", dir=_own_folder()))


@contextmanager
def named_folder(name: str) -> Iterator[Path]:
    """A folder whose path is the same in any process, unless another has that name just now."""
    draft = Path(tempfile.mkdtemp(prefix=".")).resolve()
    descriptor = os.open(draft, os.O_RDONLY)
    _take_lock(descriptor)
    # Renaming would replace a folder that is empty.
    (draft / "taken").touch()
    for number in itertools.count():
        folder = draft.with_name(f"{_PREFIX}{name}-{number}")
        _remove_if_abandoned(folder)
        try:
            draft.rename(folder)
            break
        except OSError as error:
            if error.errno not in _NAME_IS_TAKEN:
                raise
    try:
        yield folder
    finally:
        _remove(folder)
        os.close(descriptor)


def adopt(folder: Path) -> None:
    """Have a folder that a library made elsewhere removed along with this process's own."""
    with suppress(FileExistsError):
        (_own_folder() / f"{_ADOPTED}{folder.name}").symlink_to(folder.resolve())


@atexit.register
def clear() -> None:
    """Call this before `os._exit` or `exec`, which skip what `atexit` has registered."""
    for (pid, _), folder in list(_own.items()):
        if pid == os.getpid():
            _remove(folder)
    _remove_abandoned()


def _own_folder() -> Path:
    key = os.getpid(), tempfile.gettempdir()
    with _lock:
        if key not in _own or not _own[key].exists():
            _remove_abandoned()
            _own[key] = _make_locked()
        return _own[key]


def _make_locked() -> Path:
    # It gets its name only once it is locked, so that nobody takes it for abandoned.
    draft = Path(tempfile.mkdtemp(prefix=".")).resolve()
    if _CAN_LOCK:
        _take_lock(os.open(draft, os.O_RDONLY))
    return draft.rename(draft.with_name(_PREFIX + draft.name[1:]))


def _remove_abandoned() -> None:
    if not _CAN_LOCK:
        return
    with suppress(OSError):
        for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
            _remove_if_abandoned(folder)


def _remove_if_abandoned(folder: Path) -> None:
    with suppress(OSError), ExitStack() as stack:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        stack.callback(os.close, descriptor)
        if (status := os.fstat(descriptor)).st_uid == os.getuid():
            _take_lock(descriptor)
            # Another process may have removed it meanwhile, and made a new one by that name.
            if os.path.samestat(status, folder.stat()):
                _remove(folder)


def _take_lock(descriptor: int) -> None:
    import fcntl  # Importing filelock would add 45 ms to the start of `plan` and of a worker.

    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove(folder: Path) -> None:
    with suppress(OSError):
        for link in folder.glob(f"{_ADOPTED}*"):
            shutil.rmtree(link.readlink(), ignore_errors=True)
    shutil.rmtree(folder, ignore_errors=True)
