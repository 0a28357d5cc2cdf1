"""Runs the sweeps on a fleet of their own, through the faults or without them."""

import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.chaos.books import read_books
from benchmarks.chaos.cluster import Cluster
from benchmarks.chaos.evidence import keep_evidence
from benchmarks.chaos.faults import Faults, in_order
from benchmarks.chaos.keys import POOLS
from benchmarks.chaos.leftovers import Leftovers
from benchmarks.chaos.mix import MIX, PLAIN
from benchmarks.chaos.script import Script
from benchmarks.chaos.work import plan_of, work_of
from sweepbench.sandbox import bubblewrap
from tests.support.fleet import SHORT_TIMINGS, Fleet
from tests.support.hosts import ADDRESS, private_network
from tests.support.provider import Provider
from tests.support.servers import PrivateServers

# The plain sweep has a share of its jobs for each round, and this many in case it runs ahead.
_SPARE_SHARES = 4


@dataclass(frozen=True)
class Setup:
    # Of the plain sweep.
    jobs: int
    seed: int = 1
    # The kinds of work that run beside it.
    mix: tuple = ()
    faults_per_round: int = 10
    slots: int = 20
    schedulers: int = 2
    latency_seconds: float = 0.2
    on_hosts: bool = False
    durable: bool = True

    def rounds(self, faults):
        size = self.faults_per_round
        return [faults[start : start + size] for start in range(0, len(faults), size)]

    def sweeps_of_round(self, number, *, with_commands):
        kinds = [kind for kind in self.mix if bool(MIX[kind].commands) == with_commands]
        return [f"{kind}-{number}" for kind in kinds]

    @property
    def pools(self):
        """Of each worker. The second pool has just one, so only the wrong pool could stand in."""
        return (POOLS[0], *POOLS) if self.mix else (POOLS[0],) * 2


def run_storm(setup, faults, logs):
    script, rounds, started = Script(setup.latency_seconds), setup.rounds(faults), time.monotonic()
    with _cluster(setup, script, logs / "storm", SHORT_TIMINGS, setup.schedulers) as cluster:
        dealer, kills = Faults(cluster, Random(setup.seed)), Random(setup.seed)
        for number, round_ in enumerate(rounds, start=1):
            plans = cluster.plans_of(names := setup.sweeps_of_round(number, with_commands=False))
            # By progress, so that every fault falls in mid-sweep on a machine of any speed.
            share = setup.jobs / (len(rounds) + _SPARE_SHARES)
            script.pace(due=number * share, leeway=max(share, 100))
            _await_judged(cluster, int(number * share))
            cluster.spare_the_unlucky()
            cluster.resume_paused_models()
            cluster.latest_plans = []
            # Commands are slow to start, and their work lasts, so they go first.
            for name in _add_commands(setup, cluster, number, kills):
                cluster.until(lambda n=name: script.calls[n] or cluster.commands.have_ended(n))
            cluster.submit(plans)
            # Two kinds in turn are sure to have begun. Waiting for all lets the quick ones end.
            for name in [names[(number + step) % len(names)] for step in (0, 3) if names]:
                cluster.until(lambda name=name: script.calls[name] or cluster.has_ended(name))
            for fault in in_order(round_):
                dealer.deal(fault)
                print(
                    f"  {time.monotonic() - started:4.0f} s  {time.strftime('%X')}"
                    f"{len(script.judged):7,} plain jobs  round {number}"
                    f"  fault {len(cluster.mishaps.dealt)}: {fault.replace('_', ' ')}",
                    flush=True,
                )
        script.pace(due=setup.jobs, leeway=1)
        return _finish(setup, cluster)


def run_calm(setup, faults, logs):
    """The sweeps of that storm. Nothing dies, so a long lease costs nothing and bears any load."""
    timings = SHORT_TIMINGS | {"SWEEPBENCH_LEASE_SECONDS": "120"}
    rounds = len(setup.rounds(faults))
    with _cluster(setup, Script(0), logs / "calm", timings, schedulers=1) as cluster:
        for number in range(1, rounds + 1):
            plans = cluster.plans_of(setup.sweeps_of_round(number, with_commands=False))
            _await_judged(cluster, setup.jobs * number // (rounds + _SPARE_SHARES))
            _add_commands(setup, cluster, number)
            cluster.submit(plans)
        return _finish(setup, cluster)


def _add_commands(setup, cluster, number, kills=None):
    names = setup.sweeps_of_round(number, with_commands=True)
    cluster.need("postgres", "provider")
    cluster.submit(cluster.plans_of(name for name in names if work_of(name).is_preparation))
    for name in names:
        cluster.commands.add(name, kills)
    return names


@contextmanager
def _cluster(setup, script, logs, timings, schedulers):
    if {"sandbox", "coding"} & set(setup.mix):
        # On a fresh machine this downloads it, which a worker in a network namespace cannot do.
        bubblewrap.program()
    with ExitStack() as stack:
        hosts, address = [None] * len(setup.pools), None
        if setup.on_hosts:
            network, address = stack.enter_context(private_network()), ADDRESS
            hosts = [network.add_host() for _ in hosts]
        private = stack.enter_context(PrivateServers(also_listen_on=address, durable=setup.durable))
        provider = stack.enter_context(Provider(script, address or "127.0.0.1"))
        servers = private.servers_at(address) if address else private.servers
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="sweepbench-scratch-"))
        fleet = stack.enter_context(Fleet(servers, logs, timings | {"no_proxy": "*"}))
        cluster = Cluster(
            fleet,
            private,
            provider,
            plan_of(PLAIN, logs, provider, setup.jobs),
            list(zip(setup.pools, hosts, strict=True)),
            Leftovers(Path(scratch)),
            slots=setup.slots,
            schedulers=schedulers,
        )
        stack.callback(keep_evidence, cluster)
        yield cluster


def _await_judged(cluster, count):
    judged = cluster.provider.script.judged
    while (before := len(judged)) < count:
        cluster.until(lambda: len(judged) > before)


def _finish(setup, cluster):
    _await_judged(cluster, setup.jobs * 99 // 100)
    while (before := cluster.unfinished()) or cluster.broken:
        cluster.until(lambda: not cluster.broken and cluster.unfinished() < max(before, 1))
    cluster.retire()
    return read_books(cluster)
