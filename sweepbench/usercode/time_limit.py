"""Runs a user's function under a time limit. A thread cannot be killed, so it is abandoned."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from sweepbench.system import waiting
from sweepbench.usercode.own_time import Allowance

T = TypeVar("T")
# The threads that nobody waits for any more, each with the time at which its limit runs out.
_abandoned: dict[threading.Thread, float] = {}


class OutOfTime(Exception):
    """The function did not return within its limit, and may still be running."""


def within(seconds: float, function: Callable[[], T]) -> T:
    """Only the function's own time counts, so a busy worker gives it as much as an idle one."""
    allowance = Allowance(seconds)

    def counted() -> T:
        allowance.start(threading.get_native_id())
        result = function()
        if allowance.was_exceeded():
            raise OutOfTime
        return result

    try:
        return run_until_deadline(allowance.seconds_left, counted)
    except OutOfTime:
        raise OutOfTime(f"it did not finish within {seconds:g} seconds") from None


def run_until_deadline(seconds_left: Callable[[], float], function: Callable[[], T]) -> T:
    """For a limit on a clock that may stand still."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)
        except BaseException as error:
            # sys.exit() in a tool is that tool's failure, not the worker's end.
            future.set_exception(RuntimeError(repr(error)))

    thread = threading.Thread(target=work, name="user code", daemon=True)
    thread.start()

    def is_settled(timeout: float) -> bool:
        return bool(wait([future], min(timeout, seconds_left())).done) or seconds_left() <= 0

    try:
        waiting.wait_for(is_settled)
    finally:
        if not (finished := future.done()):
            # If `seconds_left` raises, the deadline stays at the present time.
            _abandoned[thread] = time.monotonic()
            _abandoned[thread] += seconds_left()
    if not finished:
        raise OutOfTime
    return future.result()


def count_abandoned_threads() -> int:
    """How many functions are still running past their limit."""
    for thread in _abandoned.copy():
        if not thread.is_alive():
            _abandoned.pop(thread, None)
    now = time.monotonic()
    return sum(deadline <= now for deadline in _abandoned.copy().values())
