"""Runs a user's function under a time limit. A thread cannot be killed, so it is abandoned."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from sweepbench import waiting

T = TypeVar("T")
# The threads that nobody waits for any more, each with the time at which its limit runs out.
_abandoned: dict[threading.Thread, float] = {}


class OutOfTime(Exception):
    """The function did not return within its limit, and may still be running."""


def within(seconds: float, function: Callable[[], T]) -> T:
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)
        except BaseException as error:
            # sys.exit() in a tool is that tool's failure, not the worker's end.
            future.set_exception(RuntimeError(repr(error)))

    thread = threading.Thread(target=work, name="tool", daemon=True)
    thread.start()
    deadline = time.monotonic() + seconds
    try:
        finished = waiting.wait_for(lambda timeout: bool(wait([future], timeout).done), seconds)
    finally:
        if not future.done():
            _abandoned[thread] = deadline
    if not finished:
        raise OutOfTime(f"it did not finish within {seconds:g} seconds")
    return future.result()


def abandoned_threads() -> int:
    """How many functions are still running past their limit."""
    for thread in _abandoned.copy():
        if not thread.is_alive():
            _abandoned.pop(thread, None)
    now = time.monotonic()
    return sum(deadline <= now for deadline in _abandoned.copy().values())
