"""The provider's side of a chaos run: its replies, and the ways in which it spoils them."""

import threading
from contextlib import suppress
from dataclasses import replace

from benchmarks.chaos.work import PLAIN, kind_of, reply_to
from tests.support.replies import error

STALLS = [{"delay_seconds": 600}, {"seconds_per_byte": 1}]
BREAKS = [{"reset_after": 20}] * 3
# A stream is reset after two events, or ends in good order with only its first half sent.
STREAM_BREAKS = [{"reset_after": 2}, {"edit_events": lambda events: events[: len(events) // 2]}]


class Script:
    def __init__(self, latency_seconds):
        self._latency_seconds = latency_seconds
        # The plain sweep's tasks that have reached their judge, and the sweeps that have begun.
        self.judged, self._begun = set(), set()
        # Each is applied to one coming reply, which then never arrives whole.
        self.spoilers, self.stream_spoilers = [], []
        self.outage = threading.Event()
        self.spoiled = []

    def has_begun(self, sweep):
        return sweep in self._begun

    def __call__(self, request):
        if self.outage.is_set():
            self.spoiled.append(request)
            return error(503, "The service is unavailable.")
        if request.role == "agent":
            self._begun.add(request.model.partition(":")[0])
        if request.role == "judge" and kind_of(request.model) == PLAIN:
            self.judged.add(request.item)
        seconds = self._latency_seconds
        reply = replace(reply_to(request), delay_seconds=seconds, seconds_per_event=seconds / 10)
        if request.role == "probe":
            return reply
        with suppress(IndexError):
            spoiler = (self.stream_spoilers if request.streams else self.spoilers).pop()
            reply = replace(reply, **spoiler)
            self.spoiled.append(request)
        return reply
