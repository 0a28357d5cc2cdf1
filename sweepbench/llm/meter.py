"""The one path to a provider: journal, limiter, budget and retries around a single call."""

import logging
import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, replace
from decimal import Decimal
from uuid import UUID, uuid4

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from sweepbench.db import budget, journal
from sweepbench.db.connection import Database
from sweepbench.db.journal import Account, Entry
from sweepbench.keys import redact_bytes
from sweepbench.llm import prices
from sweepbench.llm.classify import classify
from sweepbench.llm.completion import (
    Completion,
    ErrorInBody,
    parse_body,
    read_completion,
    read_served_model,
    read_usage,
)
from sweepbench.llm.faults import Control, Fault, Interrupted, TransientFault
from sweepbench.llm.limits.headers import advertised_limits
from sweepbench.llm.limits.limiter import Limiter, Permit, tokens_taken
from sweepbench.llm.prompt_check import PromptCheck
from sweepbench.llm.request import Request, misfit
from sweepbench.llm.transport import Route, post
from sweepbench.spec.model import ModelSpec

log = logging.getLogger(__name__)
# A 429 is the limiter's to cure and costs nothing, so it uses up less of `max_retries`.
_THROTTLES_PER_RETRY = 3
_LONGEST_BACKOFF_SECONDS = 30.0


@dataclass(frozen=True)
class Services:
    db: Database
    limiter: Limiter
    retry_seconds: float


@dataclass(frozen=True)
class Reply:
    completion: Completion
    entry: Entry


@dataclass
class _Call:
    """One request on its way through its tries."""

    request: Request
    occurrence: int
    started: float
    tries: int = 0
    throttles: int = 0

    @property
    def id_stem(self) -> str:
        return f"{self.request.hash[:12]}{self.occurrence}"

    @property
    def retries_used(self) -> float:
        return self.tries - self.throttles + self.throttles / _THROTTLES_PER_RETRY


class Meter:
    """Makes the calls of one role in one attempt at a job."""

    def __init__(
        self, services: Services, account: Account, spec: ModelSpec, route: Route, control: Control
    ) -> None:
        self.spec = spec
        self._services, self._db = services, services.db
        self._account, self._route, self._control = account, route, control
        self._prompt_check = PromptCheck()
        self._lock = threading.Lock()
        self._occurrences: Counter[str] = Counter()
        self._last: Entry | None = None
        is_first = account.attempt == 1 or account.job_id is None
        earlier = [] if is_first else journal.read(self._db, account)
        self._replayable = {(e.request_hash, e.occurrence): e for e in earlier if not e.rejected}
        self.rejections = sum(entry.rejected for entry in earlier)

    def call(self, request: Request) -> Reply:
        with self._lock:
            call = _Call(request, self._occurrences[request.hash], time.monotonic())
            self._occurrences[request.hash] += 1
        if entry := self._replayable.pop((request.hash, call.occurrence), None):
            self._prompt_check.fault_in(request, entry.input_tokens)
            reply = Reply(read_completion(parse_body(entry.response), call.id_stem), entry)
        else:
            reply = self._call_provider(call)
        self._last = reply.entry
        return reply

    def reject_last(self) -> None:
        """The last reply was of no use. It stays paid for, and is never replayed."""
        assert self._last is not None
        journal.reject(self._db, self._last.id)
        self._occurrences[self._last.request_hash] -= 1

    def _call_provider(self, call: _Call) -> Reply:
        if too_large := misfit(self.spec, len(call.request.body), len(call.request.tools)):
            raise too_large
        retrying = Retrying(
            retry=retry_if_exception_type(TransientFault),
            stop=lambda _: call.retries_used > self.spec.max_retries,
            wait=lambda retry: self._pause_after(retry, call),
            sleep=self._control.wait,
            reraise=True,
        )
        try:
            return retrying(self._try, call)
        except TransientFault as fault:
            raise Fault(f"{fault} (after {call.tries} tries)", reason=fault.reason) from None

    def _pause_after(self, retry: RetryCallState, call: _Call) -> float:
        fault = retry.outcome and retry.outcome.exception()
        assert isinstance(fault, TransientFault)
        log.info("try %d at %s failed: %s", call.tries, self.spec.name, fault)
        # After a 429 the limiter holds the whole group back, this call included.
        return 0 if fault.throttled else max(fault.retry_after or 0, self._backoff(call))

    def _backoff(self, call: _Call) -> float:
        seconds = self._services.retry_seconds * 2 ** min(max(0, call.retries_used - 1), 20)
        return float(min(seconds, _LONGEST_BACKOFF_SECONDS) * random.uniform(0.75, 1))

    def _cooldown(self, retry_after: float | None, call: _Call) -> float:
        if retry_after is None:
            return self._backoff(call)
        # A wait that was rounded down to 0 would use up every try within milliseconds.
        return retry_after or self._backoff(call) / 10

    def _try(self, call: _Call) -> Reply:
        request = call.request
        bound = prices.upper_bound(self.spec, request.most_tokens)
        tokens = request.estimated_tokens + (self.spec.max_output_tokens or 0)
        limiter = self._services.limiter
        while True:
            self._control.wait()
            call_id = uuid4()
            # A job that has bought nothing yet loses nothing by starting again later.
            is_fresh = self._account.attempt > 0 and self._last is None
            with limiter.permit(
                self.spec, tokens, request.prefix, self._control, may_step_aside=is_fresh
            ) as permit:
                if not bound or budget.reserve_if_it_fits(
                    self._db, self._account, call_id, bound, self.spec.timeout_seconds + 60
                ):
                    return self._exchange(call, call_id, permit, reserved=bool(bound))
                permit.used_tokens = 0
            self._wait_for_budget(bound)

    def _wait_for_budget(self, amount: Decimal) -> None:
        sweep_id = self._account.sweep_id
        while (room := budget.pause_if_exhausted(self._db, sweep_id, amount)) != "fits":
            if room == "exhausted":
                raise Interrupted("the budget is used up")
            self._control.wait(random.uniform(0.05, 0.3))

    def _exchange(self, call: _Call, call_id: UUID, permit: Permit, *, reserved: bool) -> Reply:
        call.tries += 1
        try:
            # The limiter or the budget may have outwaited the lease.
            self._control.wait()
            return self._send(call, call_id, permit)
        except (Fault, Interrupted) as fault:
            if isinstance(fault, TransientFault) and fault.throttled:
                call.throttles += 1
                permit.cooldown_seconds = self._cooldown(fault.retry_after, call)
            if reserved:
                # Neither has any effect on a reservation that a journal row has settled.
                billed = permit.answered or (isinstance(fault, Fault) and fault.maybe_billed)
                (budget.forfeit if billed else budget.refund)(self._db, call_id)
            raise

    def _send(self, call: _Call, call_id: UUID, permit: Permit) -> Reply:
        response = post(
            self._route, call.request.path, call.request.body, self.spec.timeout_seconds
        )
        permit.advertised = advertised_limits(
            response.headers, trust_requests=self.spec.preset.request_header_is_per_minute
        )
        content = redact_bytes(response.body)
        body = parse_body(content)
        if response.status != 200:
            raise classify(self.spec, response.status, response.headers, body)

        usage = read_usage(body)
        permit.used_tokens = tokens_taken(self.spec, usage)
        entry = Entry(
            id=call_id,
            request_hash=call.request.hash,
            occurrence=call.occurrence,
            rejected=False,
            input_tokens=usage.input_tokens,
            cached_tokens=usage.cached_tokens,
            output_tokens=usage.output_tokens,
            reasoning_tokens=usage.reasoning_tokens,
            cost_usd=prices.cost_of(self.spec, usage),
            latency_ms=response.latency_ms,
            wait_ms=max(0.0, (time.monotonic() - call.started) * 1e3 - response.latency_ms),
            tries=call.tries,
            served_model=read_served_model(body),
            response=content,
        )
        try:
            completion = read_completion(body, call.id_stem)
        except ErrorInBody as failed:
            if usage.total is not None:
                self.record(replace(entry, rejected=True))
            raise classify(self.spec, 200, response.headers, failed.error) from None
        permit.answered = True
        checked = self.spec.check_prompt_tokens and not self.spec.simulated
        if checked and (cut := self._prompt_check.fault_in(call.request, usage.input_tokens)):
            self.record(replace(entry, rejected=True))
            raise cut
        self.record(entry)
        return Reply(completion, entry)

    def record(self, entry: Entry) -> None:
        """Journal a reply and settle its cost. A meter that serves no sweep overrides this."""
        costs_money = not prices.is_free(self.spec)
        known = entry.cost_usd is not None
        journal.write(self._db, self._account, entry, settle=costs_money and known)
        if costs_money and not known and self.spec.max_output_tokens:
            budget.forfeit(self._db, entry.id)
