"""Measures how long a user's own agent would have taken if nothing of ours had held it up."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class CallTiming:
    """A model call or tool call. Its caller fills in how long the model or the tool took."""

    latency_ms: float = 0.0


class AgentClock:
    """Runs with real time between calls. A call moves it on by that call's latency alone.

    So the time that a call spends at the limiter or in retries is left out, and calls that overlap
    count once: the reading is where the last of them would have ended.
    """

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._changed = threading.Condition()
        self._in_flight = 0
        self.is_running = False
        # The reading, the agent's own part of it, and the real time at which both were taken.
        self._reading_ms = self._own_ms = self._read_at = 0.0

    @property
    def elapsed_ms(self) -> float:
        with self._changed:
            return self._reading_ms + self._idle_ms()

    @property
    def own_ms(self) -> float:
        """The time during which no call was under way."""
        with self._changed:
            return self._own_ms + self._idle_ms()

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._changed:
            self.is_running = True
            self._read_at = self._now()
        try:
            yield
        finally:
            self.stop()

    def stop(self) -> None:
        with self._changed:
            self._catch_up()
            self.is_running = False

    @contextmanager
    def timing(self) -> Iterator[CallTiming]:
        with self._changed:
            self._catch_up()
            # While another call is under way, the agent may have worked on beside it.
            began_ms = self._reading_ms + (self._now() - self._read_at) * 1e3 * self.is_running
            self._in_flight += 1
        call = CallTiming()
        try:
            yield call
        finally:
            with self._changed:
                self._reading_ms = max(self._reading_ms, began_ms + call.latency_ms)
                self._read_at = self._now()
                self._in_flight -= 1
                self._changed.notify_all()

    def wait_for_calls(self) -> None:
        """Wait until no call is under way. Nothing cuts this short: each is being paid for."""
        with self._changed:
            self._changed.wait_for(lambda: not self._in_flight)

    def _idle_ms(self) -> float:
        is_idle = self.is_running and not self._in_flight
        return (self._now() - self._read_at) * 1e3 if is_idle else 0.0

    def _catch_up(self) -> None:
        if not self._in_flight:
            idle_ms = self._idle_ms()
            self._reading_ms += idle_ms
            self._own_ms += idle_ms
            self._read_at = self._now()
