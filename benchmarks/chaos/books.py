"""The books of one chaos run: what the provider saw, held against what Postgres stored."""

import re
import time
from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from benchmarks.chaos.keys import count_redactions, key_of, places_with_a_key, pool_with
from benchmarks.chaos.mix import POISON
from benchmarks.chaos.work import call_of, is_preparation, job_of, kind_of, pool_of, sweep_of
from sweepbench.worker.outages import TEST_PROMPT

_JOB, _JOB_COLUMNS = "sweep, task_id, model, domain_count, axes::text", 5


@dataclass
class Mishaps:
    """What befell the fleet. A worker process is known by its key."""

    # (fault, when, the key of the one worker that it struck or else None).
    dealt: list = field(default_factory=list)
    # (model, why), for each that sweepbench paused.
    pauses: list = field(default_factory=list)
    killed: set = field(default_factory=set)
    # (key, from, until, whether it was cut off rather than frozen), on `time.monotonic`.
    absences: list = field(default_factory=list)


@dataclass(frozen=True)
class Books:
    rows: int
    # These four are by job, which is known by its sweep, task, model, domain count and axes.
    results: dict
    verdicts: dict
    scores: dict
    tool_faults: dict
    # What each sweep with a goal has settled on.
    answers: dict
    # These three are as in `Commands`.
    improvements: dict
    command_stops: Counter
    command_failures: list
    # By kind of work, the jobs that took more than one attempt.
    taken_up_again: Counter
    # By fault and kind of work, how often the fault struck while such a job was under way.
    meetings: Counter
    calls_by_pool: Counter
    calls_with_a_foreign_key: list
    places_with_a_key: list
    tables_with_a_redaction: int
    # Sent, and not yet journalled, when its worker was killed or while it was away.
    in_flight: int
    # Already past the last look at the lease when the worker went, and arriving on its return.
    on_the_way_out: int
    spoiled: int
    repeated: int
    repeated_without_cause: list
    replies_missing: list
    replies_stored_twice: int
    acted_on_unstored: list
    late_replies_stored: int
    dollars_off: float
    models_paused: list
    processes_left: list
    files_left: list


def read_books(cluster):
    """Holds the journal against the provider's log, request by request."""
    db, mishaps, commands = cluster.fleet.db, cluster.mishaps, cluster.commands
    requests, spoiled = cluster.provider.requests, cluster.provider.script.spoiled
    processes_left, files_left = cluster.leftovers.find()
    clock = time.monotonic() - time.time()
    journal = db.run_with_retry(
        """
        SELECT substring(k.response FOR 2000), extract(epoch FROM k.received_at),
               j.attempt_errors @> jsonb_build_array(jsonb_build_object('attempt', k.attempt))
               -- A rescoring's calls are filed under the run that they are about, with no attempt.
               OR (k.job_id IS NOT NULL AND k.attempt = 0)
        FROM store.calls k LEFT JOIN store.jobs j ON j.id = k.job_id
        """
    )
    stored_at = {_reply_number(response): float(at) + clock for response, at, _ in journal}
    of_lost_leases = {_reply_number(response) for response, _, lost in journal if lost}
    unstored = {request for request in requests if request.number not in stored_at}

    at_kills = {request for request in unstored if key_of(request) in mishaps.killed}
    while_away, may_be_lost, leaving = set(), set(), set()
    by_key = _grouped(requests, key_of)
    for key, start, end, is_cut in mishaps.absences:
        own = by_key[key]
        caught = {r for r in own if r.at < end and stored_at.get(r.number, end) > start}
        while_away |= caught
        leaving |= {r for r in _first_after(end, own, caught) if r.number in of_lost_leases}
        may_be_lost |= caught if is_cut else set()
    in_flight = at_kills | while_away

    # A job whose call keeps failing sends its model a test, which repeats no job's call.
    by_call = _grouped((r for r in requests if r.text != TEST_PROMPT or r.functions), call_of)
    repeats = [same for same in by_call.values() if len(same) > 1]
    excused = in_flight | set(spoiled)
    leaving = {r for same in repeats for r in same if r in leaving and r not in excused}
    excused |= leaving

    runs = db.run_with_retry(
        f"""
        SELECT {_JOB}, outcome, reason, md5(reply), diff, faults_injected,
               input_tokens, output_tokens, cost_usd, attempts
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
        rows=sum(kind_of(run.sweep) != POISON for run in runs),
        results={_job(run): run[_JOB_COLUMNS:-1] for run in runs},
        verdicts=_by_job(db, "criterion, judge, passed, adopted FROM all_verdicts"),
        scores=_by_job(db, "name, value, reason FROM scores"),
        tool_faults=_by_job(db, "call_number, fault, result FROM tool_calls WHERE fault <> ''"),
        answers=_answers(db),
        improvements=commands.improvements,
        command_stops=commands.stops,
        command_failures=commands.failures,
        taken_up_again=Counter(kind_of(run.sweep) for run in runs if run.attempts > 1),
        meetings=_meetings(requests, mishaps.dealt),
        calls_by_pool=Counter(pool_of(request.model) for request in requests),
        calls_with_a_foreign_key=[
            _describe([r]) for r in requests if pool_with(key_of(r)) != pool_of(r.model)
        ],
        places_with_a_key=places_with_a_key(cluster.fleet, cluster.private.folder),
        tables_with_a_redaction=count_redactions(db),
        in_flight=len(in_flight - set(spoiled)),
        on_the_way_out=len(leaving),
        spoiled=len(spoiled),
        repeated=sum(len(same) - 1 for same in repeats),
        repeated_without_cause=[
            _describe(same) for same in repeats if len(set(same) - excused) > 1
        ],
        replies_missing=[_describe([r]) for r in unstored - at_kills - may_be_lost - set(spoiled)],
        replies_stored_twice=len(journal) - len(stored_at),
        acted_on_unstored=_acted_on(unstored - set(spoiled) - may_be_lost, requests, by_call),
        late_replies_stored=len(while_away - unstored),
        dollars_off=float(abs(spent - billed) / 1000000 + charged_off),
        models_paused=mishaps.pauses,
        processes_left=processes_left,
        files_left=files_left,
    )


def _job(row):
    return sweep_of(row.sweep), *row[1:_JOB_COLUMNS]


def _by_job(db, selection):
    rows = _grouped(db.run_with_retry(f"SELECT {_JOB}, {selection}"), _job)
    return {job: sorted(row[_JOB_COLUMNS:] for row in its) for job, its in rows.items()}


def _grouped(requests, key):
    groups = defaultdict(list)
    for request in requests:
        groups[key(request)].append(request)
    return groups


def _meetings(requests, dealt):
    """A job is under way between two of its calls, on the worker that made the earlier one."""
    times, met = [at for _, at, _ in dealt], set()
    of_jobs = (request for request in requests if request.item and not is_preparation(request))
    for (sweep, *_), calls in _grouped(of_jobs, job_of).items():
        for earlier, later in pairwise(calls):
            between = dealt[bisect(times, earlier.at) : bisect(times, later.at)]
            struck = [(fault, at) for fault, at, key in between if key in (None, key_of(earlier))]
            met |= {(fault, at, kind_of(sweep)) for fault, at in struck}
    return Counter((fault, kind) for fault, _, kind in met)


def _answers(db):
    rows = db.run_with_retry(
        """
        SELECT sweep, concat_ws(' ', model, standing, scored) FROM standings WHERE settled
        UNION ALL
        SELECT sweep, ROW(holds_at, breaks_at, breaks_from, breaks_to, faults)::text
        FROM breaking_points WHERE settled
        """
    )
    answers = defaultdict(set)
    for sweep, part in rows:
        answers[sweep].add(part)
    return dict(answers)


def _reply_number(response):
    return int(re.search(rb'"reply-(\d+)"', response)[1])


def _describe(same):
    """A call, with who sent it each time and when, to be looked up in the workers' logs."""
    return call_of(same[0]), [f"{key_of(r)} {time_of_day(r.at)}" for r in same]


def time_of_day(moment):
    at = datetime.fromtimestamp(moment + time.time() - time.monotonic()).astimezone()
    return at.time().isoformat("milliseconds")


def _first_after(moment, own, caught):
    """The first request after a worker's return, for each job that had no call in flight."""
    first = {}
    for request in own:
        if moment <= request.at:
            first.setdefault(job_of(request), request)
    busy = {job_of(request) for request in caught}
    return {request for job, request in first.items() if job not in busy}


def _acted_on(unstored, requests, by_call):
    """A kill excuses only a job's last call: a worker that journalled late would show here."""
    last = {(key_of(request), job_of(request)): request for request in requests}
    went_on = [[r] for r in unstored if r.role != "probe" and last[key_of(r), job_of(r)] is not r]
    never_stored = [same for same in by_call.values() if set(same) <= unstored]
    return [_describe(same) for same in went_on + never_stored]
