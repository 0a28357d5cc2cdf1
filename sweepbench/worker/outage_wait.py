"""Waits out a judge's outage in `rescore` and `audit`, which have no scheduler to do it."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import TypeVar

from sweepbench.llm.faults import Blocked, Fault, Interrupted, StopSignal
from sweepbench.llm.meter import Meter
from sweepbench.llm.retries import Watch
from sweepbench.spec.model import ModelSpec
from sweepbench.worker import outages

log = logging.getLogger(__name__)
T = TypeVar("T")


class _OutageEnded(Interrupted):
    """The work should begin again, with fresh retries."""


class OutageWait:
    """The `Watch` of all of a command's meters. One thread tests the model, and the others wait."""

    def __init__(
        self,
        model: ModelSpec,
        stop_signal: StopSignal,
        retry_seconds: float,
        open_test_meter: Callable[[ModelSpec], AbstractContextManager[Meter]],
    ) -> None:
        self._model, self._stop_signal, self._retry_seconds = model, stop_signal, retry_seconds
        self._open_test_meter = open_test_meter
        self._testing = threading.Lock()
        # On `time.monotonic`: when the last answered request was sent, and the last outage ended.
        self._up_at = self._recovered_at = 0.0
        self._why_blocked: str | None = None

    def see_through(self, work: Callable[[Watch | None], T]) -> T:
        """Do the work, and again after each outage. It must give the watch to its meter."""
        if not self._model.simulated:
            for _ in range(outages.MOST_OUTAGES_PER_JOB):
                with suppress(_OutageEnded):
                    return work(self)
        return work(None)

    def answered(self, sent_at: float) -> None:
        self._up_at = max(self._up_at, sent_at)

    def check(self, fault: Fault, since: float) -> None:
        with self._testing:
            self._stop_signal.wait()
            if self._why_blocked:
                raise Blocked(self._why_blocked)
            if self._up_at < since and (down := self._test()):
                self._wait_until_up(down)
        if self._recovered_at > since:
            raise _OutageEnded

    def _wait_until_up(self, down: Fault | None) -> None:
        log.warning("Waiting for %s to answer again: %s", self._model.name, down)
        began = time.monotonic()
        while down:
            seconds = time.monotonic() - began
            if seconds > self._model.max_outage_seconds:
                self._why_blocked = outages.too_long(self._model, down)
                raise Blocked(self._why_blocked)
            self._stop_signal.wait(outages.pause_between_tests(seconds, self._retry_seconds))
            down = self._test()
        self._recovered_at = time.monotonic()

    def _test(self) -> Fault | None:
        sent_at = time.monotonic()
        with self._open_test_meter(outages.for_tests(self._model)) as meter:
            down = outages.why_down(meter)
        if not down:
            self.answered(sent_at)
        return down
