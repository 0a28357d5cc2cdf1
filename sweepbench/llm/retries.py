"""When a failed call is tried again, when it is given up, and when its model is suspected."""

import logging
import random
import time
from collections.abc import Callable
from typing import Protocol, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from sweepbench.llm.faults import Fault, StopSignal, TransientFault
from sweepbench.llm.limits.limiter import CallPermit
from sweepbench.spec.model import ModelSpec

log = logging.getLogger(__name__)
# A 429 or a full server makes the limiter hold back, so it uses up less of `max_retries`.
_THROTTLES_PER_RETRY = 3
_LONGEST_BACKOFF_SECONDS = 30.0
# After this many failed tries the model itself may be down. A time-out takes long, so needs fewer.
_TRIES_BEFORE_A_CHECK = {"provider_error": 3, "connection": 3, "timeout": 2}

_Result = TypeVar("_Result")


class Watch(Protocol):
    """Finds out whether a fault is one request's own, or befalls every call to the model."""

    # Set once the model is asked for embeddings, since it may then refuse a test that is a chat.
    may_embed: bool

    def answered(self, sent_at: float) -> None:
        """The model has answered a request that was sent at this `time.monotonic()`."""

    def check(self, fault: Fault, since: float) -> None:
        """Returns if the model has answered a request sent after `since`, or does so now.

        Otherwise it raises `Interrupted`, so that the job waits and is not blamed.
        """


class Tries:
    """The tries at one request."""

    def __init__(self, model: ModelSpec, retry_seconds: float, watch: Watch | None) -> None:
        self._model, self._retry_seconds, self._watch = model, retry_seconds, watch
        self.started = self._failed_at = time.monotonic()
        self.count = 0
        # How many of them met a 429 or a full server.
        self._throttles = 0

    def make(self, attempt: Callable[[], _Result], stop_signal: StopSignal) -> _Result:
        retrying = Retrying(
            retry=retry_if_exception_type(TransientFault),
            stop=lambda _: self._are_used_up,
            wait=self._pause_after,
            sleep=stop_signal.wait,
            reraise=True,
        )
        try:
            return retrying(lambda: self._watched(attempt))
        except TransientFault as last:
            fault = Fault(f"{last} (after {self.count} tries)", reason=last.reason)
            fault.status = last.status
            raise fault from None

    def afresh(self) -> "Tries":
        """For the same call in another form. The time spent so far stays part of its wait."""
        tries = Tries(self._model, self._retry_seconds, self._watch)
        tries.started = self.started
        return tries

    def note_throttle(self, fault: TransientFault, permit: CallPermit) -> None:
        """Have the limiter hold the whole group back, if this was a 429 or a full server."""
        self._throttles += fault.reason in ("rate_limit", "server_full")
        permit.server_full = fault.reason == "server_full"
        if fault.reason == "rate_limit":
            # A wait that was rounded down to 0 would use up every try within milliseconds.
            backoff = self._backoff() if fault.retry_after is None else self._backoff() / 10
            permit.cooldown_seconds = fault.retry_after or backoff

    @property
    def _retries_used(self) -> float:
        return self.count - self._throttles + self._throttles / _THROTTLES_PER_RETRY

    @property
    def _are_used_up(self) -> bool:
        return self._retries_used > self._model.max_retries

    def _watched(self, attempt: Callable[[], _Result]) -> _Result:
        try:
            return attempt()
        except Fault as fault:
            if self._watch:
                self._ask_whose_fault(self._watch, fault)
            raise

    def _ask_whose_fault(self, watch: Watch, fault: Fault) -> None:
        before, self._failed_at = self._failed_at, time.monotonic()
        keeps_failing = self.count == _TRIES_BEFORE_A_CHECK.get(fault.reason)
        if fault.is_forbidden or (isinstance(fault, TransientFault) and self._are_used_up):
            # The job is about to be given up, so only fresh evidence will do.
            watch.check(fault, self._failed_at)
        elif keeps_failing:
            watch.check(fault, before)

    def _pause_after(self, retry: RetryCallState) -> float:
        fault = retry.outcome and retry.outcome.exception()
        assert isinstance(fault, TransientFault)
        log.info("try %d at %s failed: %s", self.count, self._model.name, fault)
        # After a 429 the limiter holds the whole group back, this call included.
        return 0 if fault.reason == "rate_limit" else max(fault.retry_after or 0, self._backoff())

    def _backoff(self) -> float:
        seconds = self._retry_seconds * 2 ** min(max(0, self._retries_used - 1), 20)
        return float(min(seconds, _LONGEST_BACKOFF_SECONDS) * random.uniform(0.75, 1))
