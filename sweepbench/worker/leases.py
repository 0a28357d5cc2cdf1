"""The leases that this worker holds, and how their threads learn that they must stop."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sweepbench.db import models
from sweepbench.db.connection import Database
from sweepbench.db.models import ProbeClaim
from sweepbench.db.queue import jobs
from sweepbench.db.queue.jobs import Claim
from sweepbench.llm.faults import Interrupted
from sweepbench.system.waiting import interruptible


class Lease:
    """The right to work on one job or probe, for as long as heartbeats renew it."""

    def __init__(self, claim: Claim | ProbeClaim, certain_until: float) -> None:
        self.claim = claim
        # Until this `time.monotonic()`, no other worker can have been given the work.
        self.certain_until = certain_until
        self._stopped = threading.Event()
        self._why = ""
        self._cut_a_wait_short = False

    def stop(self, why: str) -> None:
        self._why = why
        self._stopped.set()

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def wait(self, seconds: float = 0) -> None:
        """Sleep, and return only if the job may still spend money. Call it before each request."""
        if seconds:
            self._stopped.wait(seconds)
        # After a freeze or an outage the lease may have expired. Wait until a heartbeat renews it
        # or finds it lost, so that two workers do not pay for the same call.
        while time.monotonic() > self.certain_until and not self._stopped.wait(0.05):
            pass
        if self._stopped.is_set():
            raise Interrupted(self._why)

    def end_wait_if_stopped(self) -> None:
        if self._stopped.is_set():
            self._cut_a_wait_short = True
            raise Interrupted(self._why)

    def raise_if_cut_short(self) -> None:
        """Call this before storing a result.

        An agent or a check may have caught the interruption and taken it for a failed tool.
        What the attempt made after that says nothing about the model, and must not be scored.
        """
        if self._cut_a_wait_short:
            raise Interrupted(self._why)


class Leases:
    def __init__(self, lease_seconds: float) -> None:
        self._lease_seconds = lease_seconds
        self._held: set[Lease] = set()
        self._why_all_stop: str | None = None

    @contextmanager
    def holding(self, claim: Claim | ProbeClaim, asked_at: float) -> Iterator[Lease]:
        lease = Lease(claim, asked_at + self._lease_seconds)
        self._held.add(lease)
        # A claim that was delayed by an outage can arrive after the worker began to shut down.
        if self._why_all_stop:
            lease.stop(self._why_all_stop)
        try:
            with interruptible(lease.end_wait_if_stopped):
                yield lease
        finally:
            self._held.discard(lease)

    def renew(self, db: Database) -> None:
        held = self._held.copy()
        asked_at = time.monotonic()
        claims = [lease.claim for lease in held if isinstance(lease.claim, Claim)]
        may_run = jobs.renew_leases(db, claims, self._lease_seconds) if claims else {}
        for lease in held:
            if isinstance(lease.claim, Claim):
                goes_on = may_run.get((lease.claim.job_id, lease.claim.attempt))
            else:
                goes_on = models.renew_probe(db, lease.claim, self._lease_seconds)
            if goes_on:
                lease.certain_until = asked_at + self._lease_seconds
            elif goes_on is None:
                lease.stop("it was cancelled, or given to another worker")
            else:
                lease.stop("its sweep or model is paused")

    def claims(self) -> list[Claim]:
        """The jobs that are still held."""
        return [lease.claim for lease in self._held.copy() if isinstance(lease.claim, Claim)]

    def stop_all(self, why: str) -> None:
        self._why_all_stop = why
        for lease in self._held.copy():
            lease.stop(why)
