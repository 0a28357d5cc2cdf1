"""Waits that end early when the job on whose behalf they wait is told to stop.

A worker runs each job inside `interruptible`. Code at any depth below can then wait with the
functions here, without being handed the job's lease. Outside a job they simply wait.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

_SECONDS_BETWEEN_CHECKS = 0.2
_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)
_shielded: set[object] = set()


class Lockable(Protocol):
    def acquire(self, *, timeout: float) -> bool: ...
    def release(self) -> None: ...


@contextmanager
def interruptible(check: Callable[[], None]) -> Iterator[None]:
    """Have every wait inside call `check` regularly. It ends the wait by raising."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def wait_for(ready: Callable[[float], object], seconds: float = math.inf) -> bool:
    """Wait until `ready` returns something true. False if `seconds` pass first.

    `ready` blocks for at most the time that it is given, as `Event.wait` does. The first check
    comes only after it has failed once, so a stopped job can still finish what is quick.
    """
    deadline = time.monotonic() + seconds
    while not ready(max(0.0, min(_SECONDS_BETWEEN_CHECKS, deadline - time.monotonic()))):
        _check.get()()
        if time.monotonic() >= deadline:
            return False
    return True


def sleep(seconds: float) -> None:
    wait_for(time.sleep, seconds)


@contextmanager
def shield() -> Iterator[None]:
    """Marks a wait that must not be abandoned: for a paid reply, or for Postgres to store one."""
    _shielded.add(mark := object())
    try:
        yield
    finally:
        _shielded.discard(mark)


def is_anything_shielded() -> bool:
    return bool(_shielded)


@contextmanager
def locked(lock: Lockable) -> Iterator[None]:
    """`with lock:`, for a lock or semaphore that another thread may hold for long."""
    wait_for(lambda seconds: lock.acquire(timeout=seconds))
    try:
        yield
    finally:
        lock.release()
