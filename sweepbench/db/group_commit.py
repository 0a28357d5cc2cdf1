"""Lets the threads of one process store their rows with one statement and one commit.

Besides the commits, this saves CPU in the worker itself. The jobs of a group wake together and run
the same code one after another, while that code is still in the processor's cache.
"""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

_LONGEST_WAIT_SECONDS = 0.05
# The process counts as idle if it has used less than this share of the time between two checks.
_SECONDS_BETWEEN_CHECKS, _BUSY_SHARE = 0.002, 0.1


@dataclass
class _Group:
    rows: list[bytes] = field(default_factory=list)
    is_stored: bool = False
    ended: threading.Event = field(default_factory=threading.Event)


class GroupCommit:
    def __init__(self) -> None:
        self._open: dict[Hashable, _Group] = {}
        self._lock = threading.Lock()

    def join(self, kind: Hashable, row: bytes, store: Callable[[list[bytes]], bool]) -> bool:
        """Whether the row is now stored. The first to join a group calls `store` for all of it."""
        with self._lock:
            group = self._open.setdefault(kind, _Group())
            group.rows.append(row)
            is_first = len(group.rows) == 1
        if not is_first:
            group.ended.wait()
            return group.is_stored
        try:
            try:
                _wait_while_busy()
            finally:
                with self._lock:
                    del self._open[kind]
            group.is_stored = store(group.rows)
        finally:
            group.ended.set()
        return group.is_stored


def _wait_while_busy() -> None:
    """While other jobs are using the process, this one would have to queue for it anyway."""
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline:
        used = time.process_time()
        time.sleep(_SECONDS_BETWEEN_CHECKS)
        if time.process_time() - used < _BUSY_SHARE * _SECONDS_BETWEEN_CHECKS:
            return
