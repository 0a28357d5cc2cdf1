"""One run through faults and one without, and the checks that both must pass."""

import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.chaos.books import read_books
from benchmarks.chaos.faults import Cluster
from benchmarks.chaos.leftovers import Leftovers
from benchmarks.chaos.script import Script
from benchmarks.chaos.work import MIX, PLAIN, POISON, kind_of, plan_of
from tests.support.fleet import SHORT_TIMINGS, Fleet
from tests.support.hosts import ADDRESS, private_network
from tests.support.provider import Provider
from tests.support.servers import PrivateServers

_EXAMPLES = 8


@dataclass(frozen=True)
class Setup:
    # Of the plain sweep.
    jobs: int
    seed: int = 1
    # The kinds of work that run beside it.
    mix: tuple = ()
    workers: int = 2
    slots: int = 16
    schedulers: int = 2
    latency_seconds: float = 0.2
    on_hosts: bool = False
    durable: bool = True


def run_sweeps(setup, faults, logs):
    """Returns the books, and the names of the sweeps whose one job kills its worker.

    A fault of None is left out, while the sweeps that start before it still run.
    """
    with ExitStack() as stack:
        hosts, address = [None] * setup.workers, None
        if setup.on_hosts:
            network, address = stack.enter_context(private_network()), ADDRESS
            hosts = [network.add_host() for _ in hosts]
        private = stack.enter_context(PrivateServers(also_listen_on=address, durable=setup.durable))
        script = Script(setup.latency_seconds if any(faults) else 0)
        provider = stack.enter_context(Provider(script, address or "127.0.0.1"))
        servers = private.servers_at(address) if address else private.servers
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="sweepbench-scratch-"))
        fleet = stack.enter_context(Fleet(servers, logs, SHORT_TIMINGS | {"no_proxy": "*"}))
        cluster = Cluster(
            fleet,
            private,
            provider,
            plan_of(PLAIN, logs, provider, setup.jobs),
            hosts,
            Leftovers(Path(scratch)),
            slots=setup.slots,
            schedulers=setup.schedulers if any(faults) else 1,
            random=Random(setup.seed),
        )
        _deal(setup, faults, cluster, script)
        for due in range(0, setup.jobs, 100):
            cluster.until(lambda due=due: len(script.judged) >= due)
        cluster.until(cluster.is_finished)
        cluster.retire()
        left = cluster.leftovers.find()
        books = read_books(fleet.db, provider.requests, script.spoiled, cluster.mishaps, *left)
        return books, cluster.poisoned


def _deal(setup, faults, cluster, script):
    started = time.monotonic()
    for number, fault in enumerate(faults, start=1):
        # By progress, so that every fault falls in mid-sweep on a machine of any speed.
        due = setup.jobs * number // (len(faults) + 2)
        cluster.until(lambda due=due: len(script.judged) >= due)
        names = [f"{kind}-{number}" for kind in setup.mix]
        cluster.submit(names)
        if fault:
            # Each kind in turn is sure to be at work when the fault strikes.
            awaited = names[number % len(names)] if names else PLAIN
            cluster.until(lambda name=awaited: script.has_begun(name) or cluster.has_ended(name))
            getattr(cluster, fault)()
            seconds, done = time.monotonic() - started, len(script.judged)
            print(f"  {seconds:4.0f} s {done:6,} jobs  {fault.replace('_', ' ')}", flush=True)


def measure(setup, faults, logs, figures):
    jobs = {PLAIN: setup.jobs}
    jobs |= {kind: len(faults) * MIX[kind].tasks * MIX[kind].jobs_per_task for kind in setup.mix}
    figures.heading(f"{sum(jobs.values()):,} jobs through {len(faults)} faults, seed {setup.seed}")
    started = time.monotonic()
    storm, poisoned = run_sweeps(setup, faults, logs / "storm")
    figures.show("seconds", time.monotonic() - started)
    _check_books(storm, jobs, figures)
    for kind in jobs:
        figures.show(f"{kind}: jobs that took more than one attempt", storm.taken_up_again[kind])
    figures.show("calls in flight at kills, freezes and cuts", storm.in_flight)
    figures.show("  of them stored by a worker that came back", storm.late_replies_stored)
    figures.show("calls that left as a worker came back, and repeated", storm.on_the_way_out)
    figures.show("calls that the provider stalled, broke off or refused", storm.spoiled)
    allowed = storm.in_flight + storm.on_the_way_out + storm.spoiled
    figures.show("repeated calls", storm.repeated, under=allowed + 1)
    ended = Counter(run[:2] for job, run in storm.results.items() if kind_of(job[0]) == POISON)
    figures.expect(
        "worker-killing jobs that ended so", ended["error", "killed_worker"], len(poisoned)
    )

    figures.heading("The same jobs with no fault")
    calm, _ = run_sweeps(setup, [None] * len(faults), logs / "calm")
    _check_books(calm, jobs, figures)
    figures.expect("repeated calls", calm.repeated, 0)
    differ = _differences(storm.results, calm.results)
    _expect_none("runs whose outcome, reply, tokens or cost differ", differ, figures)
    goals = len(faults) * sum(MIX[kind].has_goal for kind in setup.mix)
    figures.expect("goals with a settled answer", len(calm.answers), goals)
    _expect_none("goals whose answers differ", _differences(storm.answers, calm.answers), figures)
    return storm


def _check_books(books, jobs, figures):
    runs = {job: run for job, run in books.results.items() if kind_of(job[0]) != POISON}
    figures.expect("rows in `runs`", books.rows, sum(jobs.values()))
    figures.expect("jobs with a row", len(runs), sum(jobs.values()))
    for kind in jobs:
        ended = Counter(run[0] for job, run in runs.items() if kind_of(job[0]) == kind)
        counts = " / ".join(str(ended[outcome]) for outcome in ("passed", "failed", "skipped"))
        figures.show(f"  {kind}: passed / failed / skipped", counts, "{}")
    unscored = [
        (job, run)
        for job, run in runs.items()
        if run[0] not in ("passed", "failed") and run[:2] != ("skipped", "goal")
    ]
    _expect_none("jobs neither scored nor skipped by a goal", unscored, figures)
    figures.show("calls in the provider's log", books.calls)
    _expect_none("replies to living workers that were not stored", books.replies_missing, figures)
    figures.expect("replies stored twice", books.replies_stored_twice, 0)
    _expect_none("replies acted on before they were stored", books.acted_on_unstored, figures)
    figures.expect("dollars by which the books are off", books.dollars_off, 0)
    _expect_none("repeats of calls that were not in flight", books.repeated_without_cause, figures)
    _expect_none("processes left", books.processes_left, figures)
    _expect_none("temporary folders left", books.folders_left, figures)
    # When Redis goes down, kombu writes the messages that it could not put back to a file.
    figures.show("temporary files left", len(books.files_left))


def _differences(storm, calm):
    return [(key, storm.get(key), calm[key]) for key in calm if storm.get(key) != calm[key]]


def _expect_none(label, found, figures):
    figures.expect(label, len(found), 0)
    for example in found[:_EXAMPLES]:
        print(f"      {example}", flush=True)
