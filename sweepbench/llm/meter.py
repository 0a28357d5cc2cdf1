"""The one path to a provider: journal, limiter, budget and retries around a single call."""

import logging
import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, replace
from typing import Protocol
from uuid import UUID, uuid4

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from sweepbench.db.journal import JournalEntry
from sweepbench.keys import redact_bytes
from sweepbench.llm import prices
from sweepbench.llm.completion import Completion, ErrorInBody, parse_body
from sweepbench.llm.faults import Fault, Interrupted, StopSignal, TransientFault
from sweepbench.llm.ledger import Ledger
from sweepbench.llm.limits.headers import advertised_limits
from sweepbench.llm.limits.limiter import CallPermit, Limiter, tokens_taken
from sweepbench.llm.prompt_check import PromptCheck
from sweepbench.llm.request import EncodedRequest, Request, misfit
from sweepbench.llm.transport import Route, post
from sweepbench.llm.wire import wire_for
from sweepbench.spec.model import ModelSpec

log = logging.getLogger(__name__)
# A 429 costs nothing and makes the limiter slow down, so it uses up less of `max_retries`.
_THROTTLES_PER_RETRY = 3
_LONGEST_BACKOFF_SECONDS = 30.0


@dataclass(frozen=True)
class Reply:
    completion: Completion
    entry: JournalEntry

    @property
    def token_counts(self) -> dict[str, int] | None:
        """As LangChain and LangSmith name them. None if the provider did not count."""
        read, written = self.entry.input_tokens, self.entry.output_tokens
        if read is None or written is None:
            return None
        return {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}


class Caller(Protocol):
    """A meter, or something that watches the calls on their way to one."""

    def call(self, request: Request) -> Reply: ...


@dataclass
class _Call:
    """One request, and the tries that have been made at it."""

    encoded: EncodedRequest
    # How many identical requests the job made before this one.
    occurrence: int
    started: float
    tries: int = 0
    throttles: int = 0

    @property
    def id_stem(self) -> str:
        return f"{self.encoded.hash[:12]}{self.occurrence}"

    @property
    def retries_used(self) -> float:
        return self.tries - self.throttles + self.throttles / _THROTTLES_PER_RETRY


class Meter:
    """Makes the calls of one role in one attempt at a job."""

    def __init__(
        self,
        spec: ModelSpec,
        route: Route,
        ledger: Ledger,
        limiter: Limiter,
        stop_signal: StopSignal,
        *,
        retry_seconds: float,
    ) -> None:
        self.spec = spec
        self._wire, self._route = wire_for(spec), route
        self._ledger, self._limiter, self._stop_signal = ledger, limiter, stop_signal
        self._retry_seconds = retry_seconds
        self._prompt_check = PromptCheck()
        self._lock = threading.Lock()
        self._occurrences: Counter[str] = Counter()
        self._last: JournalEntry | None = None
        earlier = ledger.earlier_entries()
        self._replayable = {(e.request_hash, e.occurrence): e for e in earlier if not e.rejected}
        self.rejections = sum(entry.rejected for entry in earlier)

    def call(self, request: Request) -> Reply:
        """The reply, from the journal if an earlier attempt has already paid for it."""
        encoded = EncodedRequest(request, self._wire.encode(self.spec, request))
        with self._lock:
            call = _Call(encoded, self._occurrences[encoded.hash], time.monotonic())
            self._occurrences[encoded.hash] += 1
        if entry := self._replayable.pop((encoded.hash, call.occurrence), None):
            self._prompt_check.fault_in(request, entry.input_tokens)
            reply = Reply(self._wire.decode(parse_body(entry.response), call.id_stem), entry)
        else:
            reply = self._call_provider(call)
        self._last = reply.entry
        return reply

    def reject_last(self) -> None:
        """The last reply was of no use. It stays paid for, and is never replayed."""
        assert self._last is not None
        self._ledger.reject(self._last.id)
        self._occurrences[self._last.request_hash] -= 1

    def _call_provider(self, call: _Call) -> Reply:
        encoded = call.encoded
        if too_large := misfit(self.spec, len(encoded.body), len(encoded.request.tools)):
            raise too_large
        retrying = Retrying(
            retry=retry_if_exception_type(TransientFault),
            stop=lambda _: call.retries_used > self.spec.max_retries,
            wait=lambda retry: self._pause_after(retry, call),
            sleep=self._stop_signal.wait,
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
        seconds = self._retry_seconds * 2 ** min(max(0, call.retries_used - 1), 20)
        return float(min(seconds, _LONGEST_BACKOFF_SECONDS) * random.uniform(0.75, 1))

    def _cooldown(self, retry_after: float | None, call: _Call) -> float:
        if retry_after is None:
            return self._backoff(call)
        # A wait that was rounded down to 0 would use up every try within milliseconds.
        return retry_after or self._backoff(call) / 10

    def _try(self, call: _Call) -> Reply:
        encoded = call.encoded
        bound = prices.upper_bound(self.spec, encoded.most_tokens)
        tokens = encoded.estimated_tokens + (self.spec.max_output_tokens or 0)
        while True:
            self._stop_signal.wait()
            call_id = uuid4()
            # A job that has bought nothing yet loses nothing by starting again later.
            is_fresh = self._ledger.is_resumed_if_interrupted and self._last is None
            with self._limiter.permit(
                self.spec,
                tokens,
                encoded.request.prefix,
                self._stop_signal,
                may_step_aside=is_fresh,
            ) as permit:
                if not bound or self._ledger.reserve(
                    call_id, bound, self.spec.timeout_seconds + 60
                ):
                    return self._exchange(call, call_id, permit, reserved=bool(bound))
                permit.used_tokens = 0
            while self._ledger.must_wait_for(bound):
                self._stop_signal.wait(random.uniform(0.05, 0.3))

    def _exchange(self, call: _Call, call_id: UUID, permit: CallPermit, *, reserved: bool) -> Reply:
        call.tries += 1
        try:
            # The lease may have run out while this call waited for the limiter or the budget.
            self._stop_signal.wait()
            return self._send(call, call_id, permit)
        except (Fault, Interrupted) as fault:
            if isinstance(fault, TransientFault) and fault.throttled:
                call.throttles += 1
                permit.cooldown_seconds = self._cooldown(fault.retry_after, call)
            if reserved:
                # Neither has any effect on a reservation that a journal row has settled.
                billed = permit.answered or (isinstance(fault, Fault) and fault.maybe_billed)
                (self._ledger.forfeit if billed else self._ledger.refund)(call_id)
            raise

    def _send(self, call: _Call, call_id: UUID, permit: CallPermit) -> Reply:
        request, path = call.encoded.request, self._wire.path(self.spec)
        response = post(self._route, path, call.encoded.body, self.spec.timeout_seconds)
        permit.advertised = advertised_limits(
            response.headers, trust_requests=self.spec.preset.request_header_is_per_minute
        )
        content = redact_bytes(response.body)
        body = parse_body(content)
        if response.status != 200:
            raise self._wire.classify(self.spec, response.status, response.headers, body)

        usage = self._wire.usage(body)
        permit.used_tokens = tokens_taken(self.spec, usage)
        entry = JournalEntry(
            id=call_id,
            request_hash=call.encoded.hash,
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
            served_model=self._wire.served_model(body),
            response=content,
            cache_write_tokens=usage.cache_write_tokens,
        )
        try:
            completion = self._wire.decode(body, call.id_stem)
        except ErrorInBody as failed:
            if usage.total is not None:
                self._record(replace(entry, rejected=True))
            raise self._wire.classify(self.spec, 200, response.headers, failed.error) from None
        permit.answered = True
        checked = self.spec.check_prompt_tokens and not self.spec.simulated
        if checked and (cut := self._prompt_check.fault_in(request, usage.input_tokens)):
            self._record(replace(entry, rejected=True))
            raise cut
        self._record(entry)
        return Reply(completion, entry)

    def _record(self, entry: JournalEntry) -> None:
        """Journal a reply and settle its cost."""
        costs_money = not prices.is_free(self.spec)
        known = entry.cost_usd is not None
        self._ledger.write(entry, settle=costs_money and known)
        if costs_money and not known and self.spec.max_output_tokens:
            self._ledger.forfeit(entry.id)
