"""Tells a model that is down from a request that fails, and holds the model back if it is down.

A job whose call keeps failing sends the model a tiny test. If that fails too, the model goes back
to waiting for its probe, which the scheduler repeats until it answers. Meanwhile none of its jobs
is queued, and those under way give back their slots, to resume from the journal with fresh retries.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from sweepbench.db import models
from sweepbench.db.connection import Database
from sweepbench.db.queue import jobs
from sweepbench.db.queue.jobs import Claim
from sweepbench.llm.faults import Blocked, Fault, Interrupted, ModelFailure, StopSignal
from sweepbench.llm.meter import Meter
from sweepbench.protocols.embeddings import request_for_texts
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec

log = logging.getLogger(__name__)

TEST_PROMPT = "This is a connection test. Reply with the single word OK."
# A request that brings its server down would otherwise do so again after every outage.
MOST_OUTAGES_PER_JOB = 5
# These statuses speak of the server and not of the request. An overloaded provider may still find
# room for a tiny test, so when two jobs get them and none gets a reply, that is an outage as well.
_UNAVAILABLE = (503, 529)
_JOBS_THAT_FAIL_TOGETHER = 2
_FORGET_SECONDS = 600
# The pause between tests grows with the outage, from `retry_seconds` to this many times as long.
_LONGEST_PAUSE_IN_RETRIES = 15


def with_one_retry(model: ModelSpec) -> ModelSpec:
    """For a test, so that a provider which merely fails often is seldom taken to be down."""
    return model.model_copy(update={"max_retries": 1})


def chat_or_embed(meter: Meter, request: Request) -> None:
    """Nothing in a spec says that a model only embeds, so one that refuses a chat is asked that."""
    tests = [request, request_for_texts(meter.spec, [TEST_PROMPT])]
    if "embed" in meter.spec.model.lower():
        tests.reverse()
    try:
        meter.call(tests[0])
    except (Fault, Blocked) as refusal:
        if isinstance(refusal, ModelFailure) or (isinstance(refusal, Fault) and refusal.may_pass):
            raise
        try:
            meter.call(tests[1])
        except (Fault, Blocked):
            raise refusal from None


def why_down(meter: Meter, *, may_embed: bool = False) -> Fault | None:
    """Sends the test. Even a refusal shows that the model can be reached."""
    request = Request([Message("user", TEST_PROMPT)])
    try:
        if may_embed:
            chat_or_embed(meter, request)
        else:
            meter.call(request)
    except Fault as fault:
        if fault.is_forbidden:
            raise Blocked(forbidden(meter.spec, fault)) from None
        return fault if fault.may_pass else None
    return None


def forbidden(model: ModelSpec, fault: Fault) -> str:
    key = f"the API key in {model.api_key_env}" if model.api_key_env else "a call without a key"
    return f"it refuses even a test ({fault}). Check that {key} may use this model."


def too_long(model: ModelSpec, fault: Fault) -> str:
    return (
        f"it has been failing for over {model.max_outage_seconds:g} seconds "
        f"(`max_outage_seconds`): {str(fault).rstrip('.')}."
    )


def pause_between_tests(outage_seconds: float, retry_seconds: float) -> float:
    return min(max(retry_seconds, outage_seconds / 5), _LONGEST_PAUSE_IN_RETRIES * retry_seconds)


@dataclass
class Health:
    """What this process has lately seen of one model. Times are on `time.monotonic`."""

    # When the last request that got a reply was sent, be it a job's or a test.
    up_at: float = 0.0
    # When the last test failed, and how.
    down_at: float = 0.0
    why_down: Fault | None = None
    # The jobs that were told "unavailable" since any job last got a reply.
    unavailable_for: set[int] = field(default_factory=set)
    # When a call first and last failed since then.
    failing_since: float | None = None
    failed_at: float = 0.0
    # When this process last held the model back.
    held_at: float = 0.0
    # One job tests the model, and the others use its result.
    testing: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class OutageWatch:
    """The `Watch` of one job's meter."""

    db: Database
    claim: Claim
    model_id: int
    model: ModelSpec
    health: Health
    stop_signal: StopSignal
    retry_seconds: float
    # Its calls are recorded as probes, so that they count in no run's tokens or cost.
    open_test_meter: Callable[[], AbstractContextManager[Meter]]
    may_embed: bool = False
    _began_at: float = field(default_factory=time.monotonic)
    _has_had_a_reply: bool = False

    def answered(self, sent_at: float) -> None:
        health, self._has_had_a_reply = self.health, True
        health.up_at, health.failing_since = max(health.up_at, sent_at), None
        health.unavailable_for.clear()

    def check(self, fault: Fault, since: float) -> None:
        if fault.status in _UNAVAILABLE and self._other_jobs_got_unavailable():
            raise self._hold_back(fault)
        if down := self._test(since):
            interruption = self._hold_back(down)
            if not self._has_had_a_reply and self._exceeds_outage_count(fault):
                raise Fault(
                    f"{fault} (the model went down {MOST_OUTAGES_PER_JOB} times at this request)",
                    reason=fault.reason,
                )
            raise interruption
        # An outage that another job found may have used up some of this one's tries.
        if self.health.held_at > self._began_at or not models.is_ready(self.db, self.model_id):
            raise self._interruption()

    def _other_jobs_got_unavailable(self) -> bool:
        health = self.health
        self._note_failure()
        health.unavailable_for.add(self.claim.job_id)
        return len(health.unavailable_for) >= _JOBS_THAT_FAIL_TOGETHER

    def _note_failure(self) -> float:
        """Returns for how many seconds no job of this process has had a reply."""
        health, now = self.health, time.monotonic()
        since = health.failing_since
        if since is None or now - health.failed_at > _FORGET_SECONDS:
            since = now
            health.unavailable_for.clear()
        health.failing_since, health.failed_at = since, now
        return now - since

    def _test(self, since: float) -> Fault | None:
        health = self.health
        while not health.testing.acquire(timeout=0.1):
            self.stop_signal.wait()
        try:
            if max(health.up_at, health.down_at) < since:
                started = time.monotonic()
                with self.open_test_meter() as meter:
                    health.why_down = why_down(meter, may_embed=self.may_embed)
                if health.why_down:
                    health.down_at = time.monotonic()
                else:
                    health.up_at = max(health.up_at, started)
            return health.why_down if health.down_at > health.up_at else None
        finally:
            health.testing.release()

    def _hold_back(self, fault: Fault) -> Interrupted:
        seconds = self._note_failure()
        self.health.unavailable_for.clear()
        if seconds > self.model.max_outage_seconds:
            self.health.failing_since = None
            return Blocked(too_long(self.model, fault))
        pause = pause_between_tests(seconds, self.retry_seconds)
        if models.hold_back_if_ready(self.db, self.model_id, str(fault), seconds, pause):
            log.warning("%s is held back until it answers again: %s", self.model.name, fault)
        self.health.held_at = time.monotonic()
        return self._interruption()

    def _interruption(self) -> Interrupted:
        return Interrupted(f"{self.model.name} is not answering, so the job waits for it")

    def _exceeds_outage_count(self, fault: Fault) -> bool:
        met = jobs.note_outage(self.db, self.claim.job_id, self.claim.attempt, str(fault))
        # The count goes on after `sweepbench retry`, which grants as many again.
        return met > 0 and met % MOST_OUTAGES_PER_JOB == 0
