"""The provider's side of a chaos run: its replies, and the ways in which it spoils them."""

import math
import threading
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace

from benchmarks.chaos.keys import key_of
from benchmarks.chaos.mix import PLAIN
from benchmarks.chaos.work import is_preparation, kind_of, reply_to, sweep_of
from tests.support.replies import error

STALLS = [{"delay_seconds": 600}, {"seconds_per_byte": 1}]
BREAKS = [{"reset_after": 20}] * 2
# A stream is reset after two events, or ends in good order with only its first half sent.
STREAM_BREAKS = [{"reset_after": 2}, {"edit_events": lambda events: events[: len(events) // 2]}]
# A small sweep gets slower replies, so that it is still at work when its round's faults strike.
_MIX_LATENCIES = 5
_MOST_LATENCIES = 25


class Script:
    def __init__(self, latency_seconds):
        self._latency_seconds = latency_seconds
        # The plain sweep's tasks that have reached their judge.
        self.judged = set()
        # By sweep, without probes and preparation.
        self.calls = Counter()
        # The keys of the workers that have made a call.
        self.callers = set()
        # By kind of work. Each is applied to one coming reply, which then never arrives whole.
        self.spoilers = defaultdict(list)
        self.outage = threading.Event()
        self.spoiled = []
        self.pace(due=0, leeway=math.inf)

    def pace(self, *, due, leeway):
        """Slows the plain sweep as it gets ahead of `due`, so that it outlasts the faults."""
        self._due, self._leeway = due, leeway

    def __call__(self, request):
        if self.outage.is_set():
            self.spoiled.append(request)
            return error(503, f"The service is unavailable for {key_of(request)}.")
        kind = kind_of(request.model)
        self.callers.add(key_of(request))
        if is_preparation(request):
            return reply_to(request)
        if request.role != "probe":
            self.calls[sweep_of(request.model)] += 1
        if request.role == "judge" and kind == PLAIN:
            self.judged.add(request.item)
        seconds = self._latency_seconds * (self._slowdown() if kind == PLAIN else _MIX_LATENCIES)
        reply = replace(reply_to(request), delay_seconds=seconds, seconds_per_event=seconds / 10)
        if request.role == "probe":
            return reply
        with suppress(IndexError):
            reply = replace(reply, **self.spoilers[kind].pop())
            self.spoiled.append(request)
        return reply

    def _slowdown(self):
        ahead = max(0, len(self.judged) - self._due) / self._leeway
        return min(1 + ahead**4, _MOST_LATENCIES)
