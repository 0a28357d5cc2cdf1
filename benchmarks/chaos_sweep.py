"""The chaos benchmark's sweep, the provider that answers it, and the books of one run."""

import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from sweepbench.loading.load import load_study
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.worker.outages import TEST_PROMPT
from tests.support.provider import well_behaved
from tests.support.replies import call, slow, text, verdicts
from tests.support.trial import PRICED, call_of, reply_number, write_stock_sweep

SWEEP = "chaos"
# Each worker process has its own, so the provider's log shows who sent what.
KEY = "CHAOS_KEY"
# Longer than any freeze or cut, after which a reply must still be read.
_TIMEOUT_SECONDS = 45
_TOOL = """
    if item % 50 == 3: raise RuntimeError("The shelf is stuck.")
    if item % 50 == 4: return {"odd\\0": float("nan")}
    if item % 1000 == 5: return "y" * 4_000_000
"""


def plan_of(folder, provider, jobs, name=SWEEP, tool=_TOOL):
    settings = PRICED | {"api_key_env": KEY, "timeout_seconds": _TIMEOUT_SECONDS}
    spec = write_stock_sweep(
        folder / name,
        provider,
        jobs,
        tool=tool,
        judged=True,
        models=[provider.model(name, **settings)],
        judge=provider.model(f"{name}-judge", **settings),
        budget_usd=10_000,
    )
    return make_plan(load_study(spec))


class Script:
    """A reply depends on its request alone, so that a calm run and a stormy one must agree."""

    def __init__(self, latency_seconds):
        self._latency_seconds = latency_seconds
        self.judged = set()
        # Each is applied to one coming reply, which then never arrives whole.
        self.stalls = []
        self.stalled = []
        self.outage = threading.Event()

    def __call__(self, request):
        if self.outage.is_set():
            self.stalled.append(request)
            return text(status=503, body={"error": {"message": "The service is unavailable."}})
        reply = slow(_reply_to(request), self._latency_seconds)
        if request.role == "judge":
            self.judged.add(request.item)
        try:
            stall = self.stalls.pop()
        except IndexError:
            return reply
        self.stalled.append(request)
        return replace(reply, **stall)


def _reply_to(request):
    item = request.item
    if request.role == "judge":
        return verdicts(item % 5 > 0)
    if request.turn == 0 and item and item % 7 == 0:
        return call("look_up", {"item": -1})
    if request.turn == 1 and item % 50 == 1:
        return text("There are\0 3\ud800.")
    if request.turn == 1 and item % 1000 == 2:
        return text("x" * 4_000_000)
    return well_behaved(request)


@dataclass
class Mishaps:
    """What befell each worker process, by its key."""

    killed: set = field(default_factory=set)
    # (key, from, until, whether it was cut off rather than frozen), on `time.monotonic`.
    absences: list = field(default_factory=list)


@dataclass(frozen=True)
class Books:
    rows: int
    results: dict
    calls: int
    # Sent, and not yet journalled, when its worker was killed or while it was away.
    in_flight: int
    # Already past the last look at the lease when the worker went, and arriving on its return.
    on_the_way_out: int
    stalled: int
    repeated: int
    repeated_without_cause: int
    replies_missing: int
    replies_stored_twice: int
    acted_on_unstored: int
    late_replies_stored: int
    dollars_off: float


def read_books(db, requests, stalled, mishaps):
    """Holds the journal against the provider's log, request by request."""
    clock = time.monotonic() - time.time()
    journal = db.run_with_retry(
        """
        SELECT substring(k.response FOR 100), extract(epoch FROM k.received_at),
               j.attempt_errors @> jsonb_build_array(jsonb_build_object('attempt', k.attempt))
        FROM store.calls k LEFT JOIN store.jobs j ON j.id = k.job_id
        """
    )
    stored_at = {reply_number(response): float(at) + clock for response, at, _ in journal}
    of_lost_leases = {reply_number(response) for response, _, lost in journal if lost}
    unstored = {request for request in requests if request.number not in stored_at}

    at_kills = {request for request in unstored if _key(request) in mishaps.killed}
    while_away, may_be_lost, leaving = set(), set(), set()
    for key, start, end, is_cut in mishaps.absences:
        own = [request for request in requests if _key(request) == key]
        caught = {r for r in own if r.at < end and stored_at.get(r.number, end) > start}
        while_away |= caught
        leaving |= {r for r in _first_after(end, own, caught) if r.number in of_lost_leases}
        may_be_lost |= caught if is_cut else set()
    in_flight = at_kills | while_away

    by_call = defaultdict(list)
    # A job whose call keeps failing sends its model a test, which repeats no job's call.
    for request in (r for r in requests if r.text != TEST_PROMPT or r.functions):
        by_call[call_of(request)].append(request)
    repeats = [same for same in by_call.values() if len(same) > 1]
    excused = in_flight | set(stalled)
    leaving = {r for same in repeats for r in same if r in leaving and r not in excused}
    excused |= leaving

    runs = db.run_with_retry(
        """
        SELECT sweep, task_id, outcome, reason, md5(reply), input_tokens, output_tokens, cost_usd
        FROM runs
        """
    )
    [(spent, charged_off)] = db.run_with_retry(
        """
        SELECT sum(spent_usd) * 1000000, sum(abs(charged_usd - spent_usd - unsettled_usd))
        FROM sweeps v JOIN store.sweeps s ON s.name = v.sweep JOIN store.budgets ON sweep_id = s.id
        """
    )
    usages = [request.usage for request in requests if request.number in stored_at]
    billed = sum(2 * usage["prompt_tokens"] + 10 * usage["completion_tokens"] for usage in usages)
    return Books(
        rows=sum(run.sweep == SWEEP for run in runs),
        results={(run.sweep, run.task_id): tuple(run[2:]) for run in runs},
        calls=len(requests),
        in_flight=len(in_flight - set(stalled)),
        on_the_way_out=len(leaving),
        stalled=len(stalled),
        repeated=sum(len(same) - 1 for same in repeats),
        repeated_without_cause=sum(max(0, len(set(same) - excused) - 1) for same in repeats),
        replies_missing=len(unstored - at_kills - may_be_lost - set(stalled)),
        replies_stored_twice=len(journal) - len(stored_at),
        acted_on_unstored=_acted_on(unstored - set(stalled) - may_be_lost, requests, by_call),
        late_replies_stored=len(while_away - unstored),
        dollars_off=float(abs(spent - billed) / 1000000 + charged_off),
    )


def _key(request):
    return request.headers["authorization"].removeprefix("Bearer ")


def _first_after(moment, own, caught):
    """The first request after a worker's return, for each job that had no call in flight."""
    first = {}
    for request in own:
        if moment <= request.at:
            first.setdefault(_job(request), request)
    busy = {_job(request) for request in caught}
    return {request for job, request in first.items() if job not in busy}


def _job(request):
    return request.model.removesuffix("-judge"), request.item


def _acted_on(unstored, requests, by_call):
    """A kill excuses only a job's last call: a worker that journalled late would show here."""
    last = {(_key(request), _job(request)): request for request in requests}
    went_on = sum(r.role != "probe" and last[_key(r), _job(r)] is not r for r in unstored)
    return went_on + sum(set(same) <= unstored for same in by_call.values())


def outcomes(books):
    return Counter(result[0] for (sweep, _), result in books.results.items() if sweep == SWEEP)
