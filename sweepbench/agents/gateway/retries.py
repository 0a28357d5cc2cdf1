"""Tells a client's retry from a new request with the same bytes, so that no call is paid twice."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from xxhash import xxh3_128_digest

Result = TypeVar("Result")


@dataclass
class SharedCall(Generic[Result]):
    """One call, which the first try at a request and its retries all wait for."""

    future: Future[Result]
    # The highest retry count that has come for it.
    retries: int = 0
    listeners: int = 0
    is_delivered: bool = False
    # When it was first asked for, and when a client last hung up on it, by `time.monotonic()`.
    asked_at: float = field(default_factory=time.monotonic)
    hung_up_at: float | None = None

    @property
    def is_abandoned(self) -> bool:
        return not (self.listeners or self.is_delivered)


class Retries(Generic[Result]):
    """Changed only on the server's thread.

    A request is a retry if its client hung up on the same request before the reply, or says that
    it is one. Any other repeat is deliberate, and gets a sample of its own.
    """

    def __init__(self) -> None:
        self._calls: dict[bytes, list[SharedCall[Result]]] = defaultdict(list)

    def join_or_start(
        self, request: bytes, retry_count: int, start: Callable[[], Future[Result]]
    ) -> SharedCall[Result]:
        calls = self._calls[xxh3_128_digest(request)]
        # The retry may arrive before we learn of the hang-up, or cross the reply on its way.
        earlier = [c for c in reversed(calls) if c.is_abandoned or c.retries < retry_count]
        call = min(earlier, key=lambda c: (not c.is_abandoned, c.is_delivered), default=None)
        if call is None:
            calls.append(call := SharedCall(start()))
        call.retries = retry_count
        return call

    def undelivered(self) -> list[SharedCall[Result]]:
        lists = list(self._calls.values())
        return [call for calls in lists for call in calls if not call.is_delivered]
