"""A fleet that is restarted as it dies, and mended when a fault has lasted its time."""

import itertools
import signal
import time
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from benchmarks.chaos.books import Mishaps
from benchmarks.chaos.commands import Commands
from benchmarks.chaos.keys import KEY, key_for
from benchmarks.chaos.work import plan_of
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.scheduler.planning.submit import submit
from tests.support.trial import living

_PATIENCE_SECONDS = 300
_PAUSED = "SELECT sweep_id, name, pause_reason FROM store.models WHERE state = 'paused'"


@dataclass(eq=False)
class Worker:
    host: Any
    process: Any
    key: str
    draining: bool = False


class Cluster:
    def __init__(self, fleet, private, provider, plan, seats, leftovers, *, slots, schedulers):
        """`seats` has a pool and a host for each worker."""
        self.fleet, self.private, self.provider = fleet, private, provider
        self.mishaps, self.leftovers = Mishaps(), leftovers
        self.workers, self.commands = [], Commands(fleet, provider)
        # By what is out of order: when and how to heal it.
        self.broken = {}
        # The plain sweep's plan, and those of the latest round.
        self.plan, self.latest_plans = plan, []
        self._seats, self._slots, self._schedulers = seats, slots, schedulers
        self._seated = [None] * len(seats)
        self._numbers = itertools.count(1)
        submit(fleet.db, plan)

    def until(self, predicate):
        """Tends the fleet while it waits, and returns the predicate's first true value."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (value := self._tend() or predicate()):
            if time.monotonic() > deadline:
                logs = [f"--- {p.log_path}\n{p.log[-1500:]}" for p in living(self.fleet.processes)]
                raise RuntimeError("\n".join([f"Nothing moved for {_PATIENCE_SECONDS} s.", *logs]))
            time.sleep(0.05)
        return value

    def need(self, *targets):
        self.until(lambda: not any(target in self.broken for target in targets))

    def plans_of(self, names):
        return [plan_of(name, self.fleet.logs, self.provider) for name in names]

    def submit(self, plans):
        for plan in plans:
            self.need("postgres", "provider")
            with self.new_connection() as db:
                submit(db, plan)
        self.latest_plans += plans

    def new_connection(self):
        """As a command would make: an older one may date from before a restart."""
        return closing(Database(self.fleet.servers.database_url))

    def has_ended(self, sweep):
        statement = "SELECT FROM store.sweeps WHERE name = %(sweep)s AND state = 'finished'"
        return not self.broken and self.fleet.db.run_with_retry(statement, sweep=sweep)

    def unfinished(self):
        self.need("postgres")
        self.resume_paused_models()
        statement = "SELECT FROM store.sweeps WHERE state <> 'finished'"
        return len(self.fleet.db.run_with_retry(statement)) + len(self.commands.unfinished)

    def spare_the_unlucky(self):
        """A job that loses ten leases ends in error by design, so one that is halfway may end."""
        unlucky = "SELECT FROM store.jobs WHERE lost_leases >= 5 AND finished_at IS NULL"
        self.need("postgres")
        self.until(lambda: not self.fleet.db.run_with_retry(unlucky))

    def resume_paused_models(self):
        """No fault should pause a model. If one does, that is a miss, and the run goes on."""
        for sweep_id, name, why in self.fleet.db.run_with_retry(_PAUSED):
            print(f"  {name} was paused: {why}", flush=True)
            self.mishaps.pauses.append((name, why))
            with self.new_connection() as db:
                db.atomically(partial(sweeps.resume, sweep_id=sweep_id))

    def retire(self):
        """Drain the workers, so that each stores whatever late reply it still holds."""
        # One that has not yet said that it is ready may have no handler for the signal.
        self.until(lambda: all("is ready" in worker.process.log for worker in self.workers))
        for worker in self.workers:
            if not worker.draining:
                self.drain(worker)
        for worker in list(self.workers):
            self._bury(worker)

    def drain(self, worker):
        worker.draining = True
        worker.process.signal(signal.SIGTERM)

    def _tend(self):
        for target, (due, heal) in list(self.broken.items()):
            if time.monotonic() > due and not (target == "sweeps" and "postgres" in self.broken):
                del self.broken[target]
                heal()
        for worker in [worker for worker in self.workers if not worker.process.is_running]:
            self._bury(worker)
        # As in a rolling restart, a worker that drains is replaced without waiting for its end.
        for seat, worker in enumerate(self._seated):
            if worker not in self.workers or worker.draining:
                self._seated[seat] = self._start_worker(*self._seats[seat])
        while len(living(self.fleet.schedulers)) < self._schedulers:
            self.fleet.start_scheduler()
        self.commands.tend(may_start=not {"postgres", "sweeps"} & self.broken.keys())

    def _start_worker(self, pool, host):
        name = f"worker-{next(self._numbers)}"
        key = key_for(pool, name)
        process = self.fleet.start_worker(
            self._slots,
            name,
            pool,
            environment={KEY: key, "TMPDIR": self.leftovers.scratch},
            prefix=host.prefix if host else (),
        )
        self.workers.append(Worker(host, process, key))
        return self.workers[-1]

    def _bury(self, worker):
        code = worker.process.wait()
        if code == -signal.SIGKILL:
            self.mishaps.killed.add(worker.key)
        elif not (worker.draining and code == 0):
            raise RuntimeError(f"A worker ended with code {code}:\n{worker.process.log[-3000:]}")
        self.workers.remove(worker)
