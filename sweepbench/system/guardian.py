"""Runs one program, and cleans up after it even if the worker that asked for it is killed.

This file is a script, started as `guardian.py FD FOLDER PROGRAM [ARGUMENT ...]`. It imports only
the standard library, so that it starts in milliseconds. FD is a socket to the worker. On it the
guardian writes two lines: the program's process id, and later its exit code. When the worker shuts
the socket or dies, the guardian kills all that the program started and removes the folder.
"""

# Importing pathlib would add to the time that this takes to start.
# ruff: noqa: PTH101, PTH114, PTH118, PTH123, PTH208
import ctypes
import os
import signal
import sys
import threading
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36
# What a shell exits with when it cannot run a program.
CANNOT_RUN = 126


def main(worker: int, folder: str, command: list[str]) -> None:
    os.set_inheritable(worker, False)
    if sys.platform == "linux":
        # Orphans become our children, so that leaving the process group does not hide one.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        _supervise(worker, command)
    finally:
        remove_folder(folder)


def remove_folder(folder: str) -> None:
    import shutil

    # A program may leave folders read-only, as Go does with its cache.
    with suppress(OSError):
        os.chmod(folder, 0o700)
    for parent, names, _ in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            if not os.path.islink(path):
                with suppress(OSError):
                    os.chmod(path, 0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _supervise(worker: int, command: list[str]) -> None:
    try:
        # Python ignores these signals, and the program would inherit that.
        defaults = (signal.SIGPIPE, signal.SIGXFSZ)
        # A process group and not a session, which some builds of Python cannot start here.
        pid = os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=defaults)
    except OSError as error:
        os.write(2, os.fsencode(f"{command[0]} cannot be run: {error.strerror}.\n"))
        _close_streams()
        _send_line(worker, f"0\n{CANNOT_RUN}")
        _wait_for_end(worker)
        return
    _close_streams()
    _send_line(worker, str(pid))
    has_exited = threading.Event()

    def kill_when_the_worker_leaves() -> None:
        _wait_for_end(worker)
        if not has_exited.is_set():
            _kill_group(pid)

    watcher = threading.Thread(target=kill_when_the_worker_leaves)
    watcher.start()
    while (ended := os.wait())[0] != pid:
        pass
    has_exited.set()
    _kill_group(pid)
    _kill_orphans()
    _send_line(worker, str(os.waitstatus_to_exitcode(ended[1])))
    watcher.join()


def _close_streams() -> None:
    """A pipe must end when the program and its children have gone."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)


def _send_line(worker: int, line: str) -> None:
    with suppress(OSError):
        os.write(worker, f"{line}\n".encode())


def _wait_for_end(worker: int) -> None:
    with suppress(OSError):
        os.read(worker, 1)


def _kill_group(pid: int) -> None:
    with suppress(OSError):
        os.killpg(pid, signal.SIGKILL)


def _kill_orphans() -> None:
    """Each one that dies hands its own children to us, so this repeats until there is none."""
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for pid in _children():
                    with suppress(OSError):
                        os.kill(pid, signal.SIGKILL)
                os.wait()


def _children() -> list[int]:
    children = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{name}/stat", "rb") as stat:
            # The parent's id is the second field after the name, which may hold anything.
            if stat.read().rpartition(b")")[2].split()[1:2] == [b"%d" % os.getpid()]:
                children.append(int(name))
    return children


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
