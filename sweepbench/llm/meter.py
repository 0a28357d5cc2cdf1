"""The one path to a provider: journal, limiter, budget and retries around a single call."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Protocol
from uuid import UUID, uuid4

from sweepbench.credentials.keys import redact_bytes
from sweepbench.db.journal import JournalEntry
from sweepbench.llm import cost_bound, local_servers, prices
from sweepbench.llm.errors.classify import classify
from sweepbench.llm.errors.output_cap import smaller_cap
from sweepbench.llm.errors.reading import read_error
from sweepbench.llm.errors.stored import as_stored, failure_in
from sweepbench.llm.faults import (
    Blocked,
    Fault,
    Interrupted,
    ModelFailure,
    StopSignal,
    TransientFault,
)
from sweepbench.llm.journal_key import journal_key
from sweepbench.llm.ledger import Ledger
from sweepbench.llm.limits.groups import may_queue
from sweepbench.llm.limits.headers import advertised_limits
from sweepbench.llm.limits.limiter import CallPermit, Limiter
from sweepbench.llm.prompt_check import PromptCheck, hides_a_call, may_hide_a_cut, overflow_in
from sweepbench.llm.request_size import EncodedRequest, misfit
from sweepbench.llm.retries import Tries, Watch
from sweepbench.llm.transport import Response, Route, exchange, send
from sweepbench.protocols.completion import Completion, ErrorInBody, Usage, parse_body
from sweepbench.protocols.registry import wire_for
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec
from sweepbench.system import waiting

_FREE_CALL_SECONDS = 20.0


@dataclass(frozen=True)
class Reply:
    completion: Completion
    entry: JournalEntry
    # The provider's own, parsed.
    body: Any = field(default=None, compare=False, repr=False)

    @property
    def usage(self) -> Usage:
        entry = self.entry
        return Usage(
            entry.input_tokens,
            entry.output_tokens,
            entry.cached_tokens,
            entry.cache_write_tokens,
            entry.reasoning_tokens,
        )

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


@dataclass(frozen=True)
class _Call:
    """One request, and the tries that have been made at it."""

    encoded: EncodedRequest
    key: str
    # How many identical requests the job made before this one.
    occurrence: int
    tries: Tries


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
        watch: Watch | None = None,
        on_blocked: Callable[[Blocked], None] | None = None,
        replays_failures: bool = False,
        is_probe: bool = False,
    ) -> None:
        """`replays_failures` is for an agent, whose failures must not get a second sample.

        A probe's time says nothing of other calls: it is tiny, and may have to load the model.
        """
        self.spec = spec
        self._route = route
        self._ledger, self._limiter, self._stop_signal = ledger, limiter, stop_signal
        self._retry_seconds, self._watch, self._on_blocked = retry_seconds, watch, on_blocked
        self._replays_failures, self._is_probe = replays_failures, is_probe
        self._prompt_check = PromptCheck()
        self._lock = threading.Lock()
        self._occurrences: Counter[str] = Counter()
        self._last: JournalEntry | None = None
        earlier = ledger.earlier_entries()
        self._replayable = {(e.request_hash, e.occurrence): e for e in earlier if not e.rejected}
        self.rejections = sum(entry.rejected for entry in earlier)

    def call(self, request: Request) -> Reply:
        """The reply, from the journal if an earlier attempt has already paid for it."""
        encoded = self._encoded(request)
        key = journal_key(self.spec, request)
        tries = Tries(self.spec, self._retry_seconds, self._watch)
        with self._lock:
            call = _Call(encoded, key, self._occurrences[key], tries)
            self._occurrences[key] += 1
        if request.embeds and self._watch:
            self._watch.may_embed = True
        try:
            reply = self._replay(call) or self._call_provider(call)
        except Blocked as blocked:
            if self._on_blocked:
                self._on_blocked(blocked)
            raise
        self._last = reply.entry
        return reply

    def ask_for_free(self, path: str, body: bytes, headers: Mapping[str, str]) -> bytes:
        """For what costs nothing and is no sample, such as a count of tokens."""
        route = self._route.also_sending({**wire_for(self.spec).headers, **headers})
        return send(route, path, body, _FREE_CALL_SECONDS).body

    def reject_last(self) -> None:
        """The last reply was of no use. It stays paid for, and is never replayed."""
        assert self._last is not None
        self._ledger.reject(self._last.id)
        self._occurrences[self._last.request_hash] -= 1

    def _encoded(self, request: Request) -> EncodedRequest:
        return EncodedRequest(request, wire_for(self.spec, request).encode(self.spec, request))

    def _decode(self, body: Any, call: _Call) -> Completion:
        request = call.encoded.request
        wire = wire_for(self.spec, request)
        completion = wire.decode(body, f"{call.key[:12]}{call.occurrence}", request)
        if may_hide_a_cut(self.spec, completion):
            usage, cap = wire.usage(body), request.output_cap(self.spec)
            context = local_servers.recent_context(self.spec, self._route)
            if (cap and usage.output_tokens == cap) or (context and (usage.total or 0) >= context):
                return replace(completion, finish_reason="max_output_tokens")
        if completion.is_empty and hides_a_call(self.spec, request, completion, wire.usage(body)):
            return replace(completion, finish_reason="malformed_function_call")
        return completion

    def _replay(self, call: _Call) -> Reply | None:
        request = call.encoded.request
        entry = self._replayable.pop((call.key, call.occurrence), None)
        if entry is None:
            return None
        body = parse_body(entry.response)
        if failure := failure_in(body):
            self._adopt(entry)
            raise failure
        try:
            completion = self._decode(body, call)
        except ErrorInBody:
            # The wire has been mended since, and now reads this as the provider's failure.
            if not entry.reused_from:
                self._ledger.reject(entry.id)
            return None
        if entry.reused_from:
            # The price may have been corrected since the other sweep paid it.
            usage = wire_for(self.spec, request).usage(body)
            entry = replace(entry, cost_usd=self._cost(request, usage))
        self._adopt(entry)
        self._prompt_check.fault_in(request, entry.input_tokens)
        return Reply(completion, entry, body)

    def _adopt(self, entry: JournalEntry) -> None:
        """A reply that another sweep bought joins this job's journal, at no charge."""
        if entry.reused_from:
            self._ledger.write(entry, settle=False)

    def _call_provider(self, call: _Call) -> Reply:
        encoded, request = call.encoded, call.encoded.request
        if not request.embeds:
            if too_large := misfit(
                self.spec, encoded.text_bytes, len(request.tools), encoded.media
            ):
                raise too_large
            self._refuse_unpriced(request)
        try:
            return call.tries.make(lambda: self._try(call), self._stop_signal)
        except Fault as fault:
            if (cap := smaller_cap(fault, request.output_cap(self.spec))) is None:
                raise
        lowered = self._encoded(replace(request, max_output_tokens=cap))
        return self._call_provider(replace(call, encoded=lowered, tries=call.tries.afresh()))

    def _refuse_unpriced(self, request: Request) -> None:
        spec = self.spec
        if other := cost_bound.other_model_in(spec, request):
            raise Fault(
                f"the request asks for the model {other!r}, but would be recorded and billed as "
                f"{spec.name}. Name that model in the spec",
                reason="request_refused",
            )
        unbounded = not prices.is_free(spec) and cost_bound.unbounded_part(spec, request)
        if unbounded and self._ledger.has_budget():
            raise Fault(
                f"budget_usd cannot be kept, because nothing bounds the cost of {unbounded}. "
                "Leave it out of the request, or run without a budget. If it is a field that adds "
                "nothing to the bill, give it the same value in the model's `params`",
                reason="request_refused",
            )

    def _try(self, call: _Call) -> Reply:
        encoded = call.encoded
        bound = cost_bound.upper_bound(self.spec, encoded)
        tokens = encoded.estimated_tokens(self.spec) + (self.spec.max_output_tokens or 0)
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
                can_requeue=is_fresh,
                learns_level=may_queue(self.spec),
            ) as permit:
                if not bound or self._ledger.reserve(
                    call_id, bound, permit.turns * self.spec.timeout_seconds + 60
                ):
                    return self._send_or_release(call, call_id, permit, reserved=bool(bound))
                permit.sent = False
            while self._ledger.must_wait_for(bound):
                self._stop_signal.wait(random.uniform(0.05, 0.3))

    def _send_or_release(
        self, call: _Call, call_id: UUID, permit: CallPermit, *, reserved: bool
    ) -> Reply:
        call.tries.count += 1
        try:
            # The lease may have run out while this call waited for the limiter or the budget.
            self._stop_signal.wait()
            with waiting.shield():
                return self._send(call, call_id, permit)
        except (Fault, Interrupted) as fault:
            if isinstance(fault, TransientFault):
                call.tries.note_throttle(fault, permit)
            if reserved:
                # Neither has any effect on a reservation that a journal row has settled.
                billed = permit.answered or (isinstance(fault, Fault) and fault.maybe_billed)
                (self._ledger.forfeit if billed else self._ledger.refund)(call_id)
            raise

    def _send(self, call: _Call, call_id: UUID, permit: CallPermit) -> Reply:
        request, sent_at = call.encoded.request, time.monotonic()
        response = exchange(self.spec, self._route, call.encoded, permit.turns)
        permit.advertised = advertised_limits(
            response.headers, trust_requests=self.spec.preset.request_header_is_per_minute
        )
        body = parse_body(response.body)
        usage = permit.usage = wire_for(self.spec, request).usage(body)
        entry = self._entry(call, call_id, response, body, usage)
        try:
            if response.status != 200:
                raise ErrorInBody(body)
            completion = self._decode(body, call)
        except ErrorInBody as failed:
            error = read_error(response.status, failed.error)
            fault = classify(self.spec, error, response.headers, call.encoded)
            if isinstance(fault, ModelFailure) and self._replays_failures:
                self._record_failure(entry, fault)
            elif usage.total is not None:
                self._record(replace(entry, rejected=True))
            raise fault from None
        permit.answered = True
        if self._watch:
            self._watch.answered(sent_at)
        cut = self._cut_in(request, usage, permit)
        queued_ms = 1e3 * permit.seconds_queued(entry.latency_ms / 1e3, not self._is_probe)
        entry = _without_queue(entry, queued_ms)
        if isinstance(cut, ModelFailure) and self._replays_failures:
            self._record_failure(entry, cut)
        else:
            self._record(replace(entry, rejected=cut is not None))
        if cut:
            raise cut
        return Reply(completion, entry, body)

    def _cut_in(self, request: Request, usage: Usage, permit: CallPermit) -> Fault | None:
        """The fault, if the server has answered without reading the whole request."""
        spec, route = self.spec, self._route
        if spec.simulated or request.embeds or not spec.check_prompt_tokens:
            return None

        def count(other: Request) -> int | None:
            encoded = self._encoded(other)
            response = exchange(spec, route, encoded, permit.turns)
            if response.status != 200:
                error = read_error(response.status, parse_body(response.body))
                raise classify(spec, error, response.headers, encoded)
            return wire_for(spec).usage(parse_body(response.body)).input_tokens

        # The other local servers refuse a request that is too long.
        cuts = local_servers.kind_of(spec) in ("ollama", "lmstudio")
        context = cuts and (local_servers.recent_context(spec, route) or spec.context_tokens)
        overflow = overflow_in(request, usage, context, count) if context else None
        return overflow or self._prompt_check.fault_in(request, usage.input_tokens)

    def _entry(
        self, call: _Call, call_id: UUID, response: Response, body: Any, usage: Usage
    ) -> JournalEntry:
        return JournalEntry(
            id=call_id,
            request_hash=call.key,
            occurrence=call.occurrence,
            rejected=False,
            input_tokens=usage.input_tokens,
            cached_tokens=usage.cached_tokens,
            output_tokens=usage.output_tokens,
            reasoning_tokens=usage.reasoning_tokens,
            cost_usd=self._cost(call.encoded.request, usage),
            latency_ms=response.latency_ms,
            wait_ms=max(0.0, (time.monotonic() - call.tries.started) * 1e3 - response.latency_ms),
            tries=call.tries.count,
            served_model=wire_for(self.spec).served_model(body),
            # Only what is stored is redacted. The caller gets the reply as the model wrote it.
            response=redact_bytes(response.body),
            cache_write_tokens=usage.cache_write_tokens,
            first_token_ms=response.first_token_ms,
        )

    def _cost(self, request: Request, usage: Usage) -> Decimal | None:
        is_billed_apart = usage.used_hosted_tool and usage.reported_cost_usd is None
        if is_billed_apart and not prices.is_free(self.spec):
            return None
        asked_for = prices.tier_in({**self.spec.params, **request.params})
        if asked_for and not usage.service_tier:
            usage = replace(usage, service_tier=asked_for)
        return prices.cost_of(self.spec, usage)

    def _record_failure(self, entry: JournalEntry, failure: ModelFailure) -> None:
        failure.maybe_billed &= not prices.is_free(self.spec)
        cost = entry.cost_usd if failure.maybe_billed else entry.cost_usd or Decimal(0)
        self._record(replace(entry, response=as_stored(failure), cost_usd=cost))

    def _record(self, entry: JournalEntry) -> None:
        """Journal a reply and settle its cost."""
        costs_money = not prices.is_free(self.spec)
        known = entry.cost_usd is not None
        self._ledger.write(entry, settle=costs_money and known)
        if costs_money and not known and not prices.needs_a_cap(self.spec):
            self._ledger.forfeit(entry.id)


def _without_queue(entry: JournalEntry, queued_ms: float) -> JournalEntry:
    """Time in the server's queue is a wait, and no part of the model's latency."""
    return replace(
        entry,
        latency_ms=entry.latency_ms - queued_ms,
        wait_ms=entry.wait_ms + queued_ms,
        first_token_ms=entry.first_token_ms and max(0.0, entry.first_token_ms - queued_ms),
    )
