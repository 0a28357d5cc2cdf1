"""Runs a user's function under a time limit. A thread cannot be killed, so it is abandoned."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")
_abandoned: set[threading.Thread] = set()


class OutOfTime(Exception):
    pass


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
    if not wait([future], seconds).done:
        _abandoned.add(thread)
        raise OutOfTime(f"it did not finish within {seconds:g} seconds")
    return future.result()


def abandoned_threads() -> int:
    _abandoned.difference_update([thread for thread in _abandoned.copy() if not thread.is_alive()])
    return len(_abandoned)
