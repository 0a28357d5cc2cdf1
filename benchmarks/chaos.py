"""Runs a sweep through random faults, and checks it against the provider's log and a calm run.

    python -m benchmarks.chaos [--seed N] [--jobs N] [--faults N] [--logs FOLDER]

The seed fixes which faults come, in what order and for how long; timing decides what they hit.
"""

import argparse
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.chaos_faults import FAULTS, Cluster, draw_faults
from benchmarks.chaos_sweep import SWEEP, Script, outcomes, plan_of, read_books
from benchmarks.harness import Figures
from tests.support.fleet import SHORT_TIMINGS, Fleet
from tests.support.hosts import ADDRESS, can_make_hosts, private_network
from tests.support.provider import Provider
from tests.support.servers import PrivateServers


@dataclass(frozen=True)
class Setup:
    jobs: int
    seed: int = 1
    workers: int = 2
    slots: int = 16
    schedulers: int = 2
    latency_seconds: float = 0.2
    on_hosts: bool = False
    durable: bool = True


def run_sweep(setup, faults, logs):
    """Returns the books, and the names of the sweeps whose one job kills its worker."""
    with ExitStack() as stack:
        hosts, address = [None] * setup.workers, None
        if setup.on_hosts:
            network, address = stack.enter_context(private_network()), ADDRESS
            hosts = [network.add_host() for _ in hosts]
        private = stack.enter_context(PrivateServers(also_listen_on=address, durable=setup.durable))
        script = Script(setup.latency_seconds if faults else 0)
        provider = stack.enter_context(Provider(script, address or "127.0.0.1"))
        servers = private.servers_at(address) if address else private.servers
        fleet = stack.enter_context(Fleet(servers, logs, SHORT_TIMINGS | {"no_proxy": "*"}))
        cluster = Cluster(
            fleet,
            private,
            provider,
            plan_of(logs, provider, setup.jobs),
            hosts,
            slots=setup.slots,
            schedulers=setup.schedulers if faults else 1,
            random=Random(setup.seed),
        )
        started = time.monotonic()
        for number, fault in enumerate(faults, start=1):
            # By progress, so that every fault falls in mid-sweep on a machine of any speed.
            due = setup.jobs * number // (len(faults) + 2)
            cluster.until(lambda due=due: len(script.judged) >= due)
            getattr(cluster, fault)()
            seconds, done = time.monotonic() - started, len(script.judged)
            print(f"  {seconds:4.0f} s {done:6,} jobs  {fault.replace('_', ' ')}", flush=True)
        for due in range(0, setup.jobs, 100):
            cluster.until(lambda due=due: len(script.judged) >= due)
        cluster.until(cluster.is_finished)
        cluster.retire()
        books = read_books(fleet.db, provider.requests, script.stalled, cluster.mishaps)
        return books, cluster.poisoned


def measure(setup, faults, logs, figures):
    figures.heading(f"{setup.jobs:,} jobs through {len(faults)} faults, with seed {setup.seed}")
    started = time.monotonic()
    storm, poisoned = run_sweep(setup, faults, logs / "storm")
    figures.show("seconds", time.monotonic() - started)
    _check_books(storm, setup, figures)
    figures.show("calls in flight at kills, freezes and cuts", storm.in_flight)
    figures.show("  of them stored by a worker that came back", storm.late_replies_stored)
    figures.show("calls that left as a worker came back, and repeated", storm.on_the_way_out)
    figures.show("calls that the provider stalled, broke off or refused", storm.stalled)
    allowed = storm.in_flight + storm.on_the_way_out + storm.stalled
    figures.show("repeated calls", storm.repeated, under=allowed + 1)
    ended = Counter(storm.results[name, "t1"][:2] for name in poisoned)
    figures.expect(
        "worker-killing jobs that ended so", ended["error", "killed_worker"], len(poisoned)
    )

    figures.heading("The same jobs with no fault")
    calm, _ = run_sweep(setup, [], logs / "calm")
    _check_books(calm, setup, figures)
    figures.expect("repeated calls", calm.repeated, 0)
    differ = sum(storm.results.get((SWEEP, job[1])) != run for job, run in calm.results.items())
    figures.expect("runs whose outcome, reply, tokens or cost differ", differ, 0)
    return storm


def _check_books(books, setup, figures):
    ended = outcomes(books)
    figures.expect("rows in `runs`", books.rows, setup.jobs)
    figures.expect("jobs that passed or failed", ended["passed"] + ended["failed"], setup.jobs)
    figures.show("  passed", ended["passed"])
    figures.show("calls in the provider's log", books.calls)
    figures.expect("replies to living workers that were not stored", books.replies_missing, 0)
    figures.expect("replies stored twice", books.replies_stored_twice, 0)
    figures.expect("replies acted on before they were stored", books.acted_on_unstored, 0)
    figures.expect("dollars by which the books are off", books.dollars_off, 0)
    figures.expect("repeats of calls that were not in flight", books.repeated_without_cause, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--faults", type=int, default=3 * len(FAULTS))
    parser.add_argument("--logs", type=Path, help="Keep the services' logs in this folder.")
    given = parser.parse_args()
    setup = Setup(given.jobs, given.seed, on_hosts=can_make_hosts())
    kinds = [kind for kind in FAULTS if setup.on_hosts or kind != "cut_off_a_host"]
    if not setup.on_hosts:
        print("Network namespaces cannot be made here, so no host will be cut off.")
    faults, figures = draw_faults(Random(given.seed), given.faults, kinds), Figures()
    with tempfile.TemporaryDirectory(prefix="sweepbench-chaos-") as folder:
        measure(setup, faults, (given.logs or Path(folder)).resolve(), figures)
    figures.exit()


if __name__ == "__main__":
    main()
