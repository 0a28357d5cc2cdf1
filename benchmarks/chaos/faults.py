"""A fleet that is restarted as it dies, and the faults that the chaos benchmark deals it."""

import itertools
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from benchmarks.chaos.books import Mishaps
from benchmarks.chaos.script import BREAKS, STALLS, STREAM_BREAKS
from benchmarks.chaos.work import KEY, POISON, plan_of
from sweepbench.broker import QUEUE, RUN_JOB, celery_app, redis_client
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.scheduler.planning.submit import submit
from tests.support.fleet import wait_until
from tests.support.trial import living


@dataclass(eq=False)
class Seat:
    """A place for one worker process after another."""

    host: Any
    process: Any = None
    key: str = ""
    draining: bool = False


class Cluster:
    """A fault that lasts is healed later, so the next one may strike while it is still on."""

    def __init__(
        self, fleet, private, provider, plan, hosts, leftovers, *, slots, schedulers, random
    ):
        self.fleet, self.private, self.provider, self.plan = fleet, private, provider, plan
        self.mishaps, self.leftovers = Mishaps(), leftovers
        self.poisoned = []
        self._seats = [Seat(host) for host in hosts]
        self._slots, self._schedulers, self._random = slots, schedulers, random
        self._lease = float(fleet.environment["SWEEPBENCH_LEASE_SECONDS"])
        self._numbers = itertools.count(1)
        # By what is out of order: when and how to heal it.
        self._healings = {}
        self._sweep_id = submit(fleet.db, plan).sweep_id

    def until(self, predicate, seconds=300):
        """Tends the fleet while it waits."""
        deadline = time.monotonic() + seconds
        while self._tend() or not predicate():
            if time.monotonic() > deadline:
                raise SystemExit(f"Nothing moved for {seconds} s.\n{self.fleet.all_logs(8)}")
            time.sleep(0.05)

    def submit(self, names):
        for plan in [plan_of(name, self.fleet.logs, self.provider) for name in names]:
            self._need("postgres", "provider")
            with self._new_connection() as db:
                submit(db, plan)

    def has_ended(self, sweep):
        statement = "SELECT FROM store.sweeps WHERE name = %(sweep)s AND state = 'finished'"
        return not self._healings and self.fleet.db.run_with_retry(statement, sweep=sweep)

    def is_finished(self):
        if self._healings:
            return False
        return not self.fleet.db.run_with_retry(
            "SELECT FROM store.sweeps WHERE state <> 'finished'"
        )

    def retire(self):
        """Drain the workers, so that each stores whatever late reply it still holds."""
        workers = living(self.fleet.workers)
        for worker in workers:
            worker.signal(signal.SIGTERM)
        for worker in workers:
            worker.wait()

    def _tend(self):
        for target, (due, heal) in list(self._healings.items()):
            if time.monotonic() > due and not (target == "sweep" and "postgres" in self._healings):
                del self._healings[target]
                heal()
        for seat in self._seats:
            if seat.process and not seat.process.is_running:
                self._bury(seat)
            if seat.process is None:
                seat.key, seat.draining = f"key-of-worker-{next(self._numbers)}", False
                prefix = seat.host.prefix if seat.host else ()
                environment = {KEY: seat.key, "TMPDIR": self.leftovers.scratch}
                seat.process = self.fleet.start_worker(
                    self._slots, environment=environment, prefix=prefix
                )
        while len(living(self.fleet.schedulers)) < self._schedulers:
            self.fleet.start_scheduler()

    def _bury(self, seat):
        code = seat.process.wait()
        if code == -signal.SIGKILL:
            self.mishaps.killed.add(seat.key)
        elif not (seat.draining and code == 0):
            raise SystemExit(f"A worker ended with code {code}:\n{seat.process.log[-3000:]}")
        seat.process = None

    def _break(self, target, leases, heal):
        self._healings[target] = (
            time.monotonic() + self._random.uniform(*leases) * self._lease,
            heal,
        )

    def _need(self, *targets):
        self.until(lambda: not any(target in self._healings for target in targets))

    def _at_work(self):
        """A worker that has started and is in no other trouble, so that the fault meets work."""

        def well():
            seats = [s for s in self._seats if s not in self._healings and not s.draining]
            return [seat for seat in seats if " job=" in seat.process.log]

        pick = self._random.random()
        self.until(well)
        seats = well()
        return seats[int(pick * len(seats))]

    def _leader(self):
        def leaders():
            said = {s: s.log.splitlines() for s in living(self.fleet.schedulers)}
            led = {s: [line for line in said[s] if "the active one" in line] for s in said}
            return sorted((s for s in led if led[s]), key=lambda s: led[s][-1])

        self._need("scheduler")
        self.until(leaders)
        return leaders()[-1]

    def _send_away(self, seat, bring_back, *, is_cut):
        key, start = seat.key, time.monotonic()

        def heal():
            self.mishaps.absences.append((key, start, time.monotonic(), is_cut))
            bring_back()

        self._break(seat, (1.3, 2.2), heal)

    def kill_a_worker(self):
        self.leftovers.kill_alone(self._at_work().process)

    def kill_all_workers(self):
        self._at_work()
        for seat in self._seats:
            self.leftovers.kill_alone(seat.process)

    def drain_a_worker(self):
        seat = self._at_work()
        seat.draining = True
        seat.process.signal(signal.SIGTERM)

    def freeze_a_worker(self):
        seat = self._at_work()
        process = seat.process
        process.signal(signal.SIGSTOP)
        self._send_away(seat, lambda: process.signal(signal.SIGCONT), is_cut=False)

    def cut_off_a_host(self):
        seat = self._at_work()
        seat.host.cut_off()
        self._send_away(seat, seat.host.bring_back, is_cut=True)

    def kill_the_scheduler(self):
        self._leader().kill()

    def freeze_the_scheduler(self):
        leader = self._leader()
        leader.signal(signal.SIGSTOP)
        self._break("scheduler", (1.3, 2), lambda: leader.signal(signal.SIGCONT))

    def restart_redis(self):
        self._take_down("redis", "stop", (0, 1))

    def wipe_redis(self):
        self._take_down("redis", "wipe", (0, 1))

    def restart_postgres(self):
        self._take_down("postgres", "stop", (0, 0.5))

    def kill_postgres(self):
        self._take_down("postgres", "kill", (1.1, 2))

    def _take_down(self, name, how, leases):
        self._need(name)
        server = getattr(self.private, name)
        getattr(server, how)()
        self._break(name, leases, server.start)

    def make_postgres_read_only(self):
        def set_read_only(value):
            with self._new_connection() as db:
                db.run_with_retry(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
                db.run("SELECT pg_reload_conf()")
                shown = "SHOW default_transaction_read_only"
                wait_until(lambda: db.run(shown) == [(value,)], what="the setting to take hold")

        self._need("postgres")
        set_read_only("on")
        self._break("postgres", (0.3, 1.5), lambda: set_read_only("off"))

    def kill_everything(self):
        self._need("postgres", "redis")
        self._at_work()
        for process in living(self.fleet.processes):
            self.leftovers.kill_alone(process)
        for server in (self.private.postgres, self.private.redis):
            server.kill()
            server.start()

    def lose_messages(self):
        with redis_client(self.fleet.servers.redis_url) as redis:
            self.until(lambda: "redis" not in self._healings and redis.delete(QUEUE))

    def double_messages(self):
        self._need("postgres", "redis")
        recent = self.fleet.db.run_with_retry(
            "SELECT id FROM store.jobs WHERE queued_at IS NOT NULL ORDER BY queued_at DESC LIMIT 50"
        )
        with celery_app(self.fleet.servers.redis_url) as app:
            for (job_id,) in recent:
                app.send_task(RUN_JOB, [job_id])

    def submit_twice_at_once(self):
        self._need("postgres")
        with self._new_connection() as db, ThreadPoolExecutor() as pool:
            list(pool.map(lambda _: submit(db, self.plan), range(2)))

    def pause_and_resume(self):
        def resume():
            with self._new_connection() as db:
                db.atomically(lambda tx: sweeps.resume(tx, self._sweep_id))

        self._need("postgres", "sweep")
        sweeps.pause_if_active(self.fleet.db, self._sweep_id)
        self._break("sweep", (0, 0.6), resume)

    def stall_the_model(self):
        self.provider.script.spoilers += STALLS

    def break_off_replies(self):
        self.provider.script.spoilers += BREAKS
        self.provider.script.stream_spoilers += STREAM_BREAKS * 2

    def take_the_provider_down(self):
        outage = self.provider.script.outage
        # An outage during a model's first probe pauses it, by design, until someone resumes it.
        unprobed = "SELECT FROM store.models WHERE state <> 'ready'"
        self._need("provider", "postgres")
        self.until(lambda: not self.fleet.db.run_with_retry(unprobed))
        outage.set()
        self._break("provider", (0.5, 2), outage.clear)

    def submit_a_job_that_kills(self):
        self.poisoned.append(f"{POISON}-{len(self.poisoned) + 1}")
        self.submit(self.poisoned[-1:])

    def _new_connection(self):
        """As a command would make: an older one may date from before a restart."""
        return closing(Database(self.fleet.servers.database_url))


FAULTS = (
    *("kill_a_worker", "kill_all_workers", "drain_a_worker", "freeze_a_worker", "cut_off_a_host"),
    *("kill_the_scheduler", "freeze_the_scheduler", "kill_everything"),
    *("restart_redis", "wipe_redis", "restart_postgres", "kill_postgres"),
    *("lose_messages", "double_messages", "submit_twice_at_once", "pause_and_resume"),
    *("stall_the_model", "break_off_replies", "take_the_provider_down"),
    *("make_postgres_read_only", "submit_a_job_that_kills"),
)


def draw_faults(random, count, kinds):
    """Like cards from one shuffled deck after another, so that every kind comes up."""
    decks = (random.sample(kinds, len(kinds)) for _ in itertools.count())
    return list(itertools.islice(itertools.chain.from_iterable(decks), count))
