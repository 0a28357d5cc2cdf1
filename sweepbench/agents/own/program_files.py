"""Notes whether a program read its task's file, and what it wrote to its reply's."""

import os
import stat

from sweepbench.agents.own.contract import agent_crashed
from sweepbench.credentials.keys import redact
from sweepbench.episode.sent import Exchange

TASK_FILE, REPLY_FILE = "task.json", "reply"
LONGEST_REPLY_BYTES = 4 * 1024 * 1024


def note_files(exchange: Exchange, home: int) -> None:
    """Once the program has ended. `home` is a descriptor of the folder that holds both files."""
    if _is_unread(home):
        # A file system may keep no access times. Then reading the file ourselves changes nothing.
        _read(TASK_FILE, home)
        exchange.reads_inputs = _is_unread(home)
    if (reply := _read(REPLY_FILE, home)) is not None:
        if len(reply) > LONGEST_REPLY_BYTES:
            raise agent_crashed(
                f"The file SWEEPBENCH_REPLY is over {LONGEST_REPLY_BYTES >> 20} MB."
            )
        exchange.reply_file = redact(reply.decode("utf-8-sig", "replace").strip())


def _is_unread(home: int) -> bool:
    try:
        times = os.stat(TASK_FILE, dir_fd=home, follow_symlinks=False)
    except OSError:
        return False
    return times.st_atime_ns <= times.st_ctime_ns


def _read(name: str, home: int) -> bytes | None:
    try:
        # A link could lead out of the sandbox, and a pipe would never end.
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=home)
    except OSError:
        return None
    try:
        is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        return os.read(descriptor, LONGEST_REPLY_BYTES + 1) if is_file else None
    finally:
        os.close(descriptor)
