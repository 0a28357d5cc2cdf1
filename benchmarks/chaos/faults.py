"""The faults that the chaos benchmark deals."""

import itertools
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.chaos.keys import POOLS
from benchmarks.chaos.mix import MIX, PLAIN, POISON
from benchmarks.chaos.script import BREAKS, STALLS, STREAM_BREAKS
from sweepbench.broker import RUN_JOB, celery_app, queue_of, redis_client
from sweepbench.db import sweeps
from sweepbench.scheduler.planning.submit import submit
from tests.support.fleet import wait_until
from tests.support.trial import living

# These can be dealt only to a system that works, so in a round they come before the others.
_FIRST = (
    *("lose_messages", "double_messages", "submit_twice_at_once", "pause_and_resume"),
    *("stall_the_model", "break_off_replies", "take_the_provider_down", "submit_a_job_that_kills"),
)
# And these leave no worker for another fault to strike.
_LAST = ("kill_all_workers", "kill_everything")
FAULTS = (
    *_FIRST,
    *("kill_a_worker", "drain_a_worker", "freeze_a_worker", "cut_off_a_host"),
    *("kill_the_scheduler", "freeze_the_scheduler", "restart_redis", "wipe_redis"),
    *("restart_postgres", "kill_postgres", "make_postgres_read_only"),
    *_LAST,
)
# Each of these starts several processes, and together they cost as much CPU as all the others.
_COSTLY = (*_LAST, "submit_a_job_that_kills")
_QUEUES = [queue_of(pool) for pool in POOLS]


def draw_faults(random, count, kinds):
    """Like cards from one shuffled deck after another. Every other deck lacks the costly ones."""
    cheap = [kind for kind in kinds if kind not in _COSTLY]
    decks = (random.sample(deck, len(deck)) for deck in itertools.cycle([kinds, cheap]))
    return list(itertools.islice(itertools.chain.from_iterable(decks), count))


def in_order(round_):
    return sorted(round_, key=lambda fault: (fault not in _FIRST, fault in _LAST))


class Faults:
    """A fault that lasts is healed later, so the next one may strike while it is still on.

    One that strikes a single worker returns that worker's key.
    """

    def __init__(self, cluster, random):
        self._cluster, self._random = cluster, random
        self._fleet, self._script = cluster.fleet, cluster.provider.script
        self._need, self._until, self._mishaps = cluster.need, cluster.until, cluster.mishaps
        self._lease = float(self._fleet.environment["SWEEPBENCH_LEASE_SECONDS"])

    def deal(self, fault):
        key = getattr(self, fault)()
        self._mishaps.dealt.append((fault, time.monotonic(), key))

    def kill_a_worker(self):
        worker = self._at_work()
        self._cluster.leftovers.kill_alone(worker.process)
        return worker.key

    def kill_all_workers(self):
        self._until(self._working)
        for worker in self._cluster.workers:
            self._cluster.leftovers.kill_alone(worker.process)

    def drain_a_worker(self):
        worker = self._at_work()
        self._cluster.drain(worker)
        return worker.key

    def freeze_a_worker(self):
        worker = self._at_work()
        worker.process.signal(signal.SIGSTOP)
        thaw = lambda: worker.process.signal(signal.SIGCONT)  # noqa: E731
        self._send_away(worker, [worker], thaw, is_cut=False)
        return worker.key

    def cut_off_a_host(self):
        worker = self._at_work()
        host = worker.host
        host.cut_off()
        on_it = [other for other in self._cluster.workers if other.host is host]
        self._send_away(host, on_it, host.bring_back, is_cut=True)
        return worker.key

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

    def make_postgres_read_only(self):
        def set_read_only(value):
            with self._cluster.new_connection() as db:
                db.run_with_retry(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
                db.run("SELECT pg_reload_conf()")
                shown = "SHOW default_transaction_read_only"
                wait_until(lambda: db.run(shown) == [(value,)], what="the setting to take hold")

        self._need("postgres")
        set_read_only("on")
        self._break("postgres", (0.3, 1.5), lambda: set_read_only("off"))

    def kill_everything(self):
        self._need("postgres", "redis")
        self._until(self._working)
        for process in living(self._fleet.processes):
            self._cluster.leftovers.kill_alone(process)
        for server in (self._cluster.private.postgres, self._cluster.private.redis):
            server.kill()
            server.start()

    def lose_messages(self):
        with redis_client(self._fleet.servers.redis_url) as redis:
            self._until(lambda: "redis" not in self._cluster.broken and redis.delete(*_QUEUES))

    def double_messages(self):
        """The copies also go to the wrong pool, whose workers must refuse them."""
        self._need("postgres", "redis")
        recent = self._fleet.db.run_with_retry(
            "SELECT id FROM store.jobs WHERE queued_at IS NOT NULL ORDER BY queued_at DESC LIMIT 99"
        )
        with celery_app(self._fleet.servers.redis_url) as app:
            for (job_id,), queue in itertools.product(recent, _QUEUES):
                app.send_task(RUN_JOB, [job_id], queue=queue)

    def submit_twice_at_once(self):
        self._need("postgres")
        with self._cluster.new_connection() as db, ThreadPoolExecutor(2) as pool:
            for plan in (*self._cluster.latest_plans, self._cluster.plan):
                list(pool.map(submit, [db, db], [plan, plan]))
        self._cluster.commands.run_twice_at_once()

    def pause_and_resume(self):
        def resume():
            self._cluster.resume_paused_models()
            with self._cluster.new_connection() as db:
                for sweep_id in paused:
                    db.atomically(partial(sweeps.resume, sweep_id=sweep_id))

        self._need("postgres", "sweeps")
        active = self._fleet.db.run_with_retry("SELECT id FROM store.sweeps WHERE state = 'active'")
        paused = [id_ for (id_,) in active if sweeps.pause_if_active(self._fleet.db, id_)]
        self._break("sweeps", (0, 0.6), resume)

    def stall_the_model(self):
        self._script.spoilers[PLAIN] += STALLS
        for kind in MIX:
            self._script.spoilers[kind] += STALLS[:1]

    def break_off_replies(self):
        for kind in (PLAIN, *MIX):
            self._script.spoilers[kind] += STREAM_BREAKS if kind == "stream" else BREAKS

    def take_the_provider_down(self):
        outage = self._script.outage
        # An outage during a model's first probe pauses it, by design, until someone resumes it.
        unprobed = "SELECT FROM store.models WHERE state <> 'ready'"
        self._need("provider", "postgres")
        self._until(lambda: not self._fleet.db.run_with_retry(unprobed))
        outage.set()
        self._break("provider", (0.5, 2), outage.clear)

    def submit_a_job_that_kills(self):
        self._cluster.submit(self._cluster.plans_of([f"{POISON}-{len(self._mishaps.dealt) + 1}"]))

    def _break(self, target, leases, heal):
        due = time.monotonic() + self._random.uniform(*leases) * self._lease
        self._cluster.broken[target] = due, heal

    def _take_down(self, name, how, leases):
        self._need(name)
        server = getattr(self._cluster.private, name)
        getattr(server, how)()
        self._break(name, leases, server.start)

    def _send_away(self, target, workers, bring_back, *, is_cut):
        start = time.monotonic()

        def heal():
            self._mishaps.absences += [(w.key, start, time.monotonic(), is_cut) for w in workers]
            bring_back()

        self._break(target, (1.3, 2.2), heal)

    def _working(self):
        return [worker for worker in self._cluster.workers if worker.key in self._script.callers]

    def _at_work(self):
        """A worker that has made calls and is in no other trouble, so that the fault meets work."""

        def well():
            broken = self._cluster.broken
            return [w for w in self._working() if not (w.draining or {w, w.host} & broken.keys())]

        pick = self._random.random()
        workers = self._until(well)
        return workers[int(pick * len(workers))]

    def _leader(self):
        def leaders():
            said = {s: s.log.splitlines() for s in living(self._fleet.schedulers)}
            led = {s: [line for line in said[s] if "the active one" in line] for s in said}
            return sorted((s for s in led if led[s]), key=lambda s: led[s][-1])

        self._need("scheduler")
        return self._until(leaders)[-1]
