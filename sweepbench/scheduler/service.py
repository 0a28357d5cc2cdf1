"""The scheduler service. Any number may run; the one that holds the advisory lock acts."""

import itertools
import logging
import time
from collections.abc import Mapping, Sequence
from datetime import datetime

from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError
from sqlalchemy.exc import DBAPIError

from sweepbench.broker import PROBE_MODEL, RUN_JOB, celery_app, queue_of, redis_client
from sweepbench.db import locks, schema
from sweepbench.db.connection import Database, Transaction, explain
from sweepbench.db.queue import dispatch, rescorings, workers
from sweepbench.db.queue.dispatch import Fleet, ModelQueue
from sweepbench.llm.limits.pressure import read_pressure
from sweepbench.scheduler.windows import Windows, groups_of
from sweepbench.search.driver import advance_sweeps
from sweepbench.settings import Servers, Timing
from sweepbench.system.logs import about

log = logging.getLogger(__name__)

# Queued beyond the workers' slots, so that none idles between ticks, even with very short jobs.
_LEAST_BACKLOG = 16
_SLOWEST_TICKS = 4


class Scheduler:
    def __init__(self, servers: Servers, timing: Timing) -> None:
        self._timing = timing
        self._db = Database(servers.database_url, connections=1)
        self._redis = redis_client(servers.redis_url)
        self._celery = celery_app(servers.redis_url)
        self._windows = Windows()
        self._last_sent_at = time.monotonic()
        self._probing_since: dict[int, datetime] = {}
        self._missing: set[int] = set()

    def serve(self) -> None:
        schema.await_current(self._db)
        silence_seconds = max(self._timing.lease_seconds, 5)
        while True:
            try:
                with (
                    locks.lock(self._db, locks.SCHEDULER, silence_seconds=silence_seconds) as lead,
                    self._db.engine.connect() as connection,
                ):
                    dispatch.tune_session(tx := Transaction(connection), silence_seconds)
                    self._lead_when_free(tx, lead)
            except DBAPIError as error:
                log.warning("Postgres failed (%s); trying again", explain(error))
                time.sleep(min(1.0, self._timing.heartbeat_seconds))
            finally:
                # Closing the connection ends any open transaction.
                self._db.close()

    def _lead_when_free(self, tx: Transaction, lead: locks.Lock) -> None:
        timing = self._timing
        for tries in itertools.count():
            if lead.try_to_take():
                break
            if not tries:
                log.info("another scheduler is active, so this one stands by")
            time.sleep(min(1.0, timing.heartbeat_seconds))
        # A migration may be why the last connection failed.
        schema.require_current(tx)
        log.info("this scheduler is the active one")
        connected_since = last_tick = last_repair = dispatch.read_fleet(tx).now
        while True:
            lead.renew()
            fleet = dispatch.read_fleet(tx)
            if _seconds(last_tick, fleet.now) > timing.lease_seconds / 2:
                connected_since = fleet.now
            last_tick = fleet.now
            # After an outage every lease has run out. Living workers get time to renew theirs.
            take_back = _seconds(connected_since, fleet.now) > timing.lease_seconds
            try:
                if _seconds(last_repair, fleet.now) > timing.heartbeat_seconds / 2:
                    last_repair = fleet.now
                    self._repair(tx, fleet, take_back=take_back)
                self._dispatch(tx, fleet, take_back=take_back)
            except (RedisError, BrokerError, OSError) as error:
                # What was marked queued but not sent is taken back like any lost message.
                log.warning("Redis failed (%s); trying again", error)
                time.sleep(timing.heartbeat_seconds / 2)
            time.sleep(self._pause_seconds())

    def _pause_seconds(self) -> float:
        """Longer while there has been nothing to send, since slow models can take hours."""
        timing = self._timing
        quiet_seconds = time.monotonic() - self._last_sent_at
        longest = min(_SLOWEST_TICKS * timing.tick_seconds, timing.heartbeat_seconds)
        return max(timing.tick_seconds, min(quiet_seconds / 10, longest))

    def _repair(self, tx: Transaction, fleet: Fleet, *, take_back: bool) -> None:
        schema.require_current(tx)
        workers.forget_dead(tx)
        if fleet.running and take_back:
            for sweep, job_id, attempt in dispatch.take_back_expired(tx, fleet.now):
                with about(sweep=sweep, job=job_id, attempt=attempt):
                    log.warning("the lease ran out")
        if fleet.queued:
            self._take_back_undelivered(tx, fleet)

    def _take_back_undelivered(self, tx: Transaction, fleet: Fleet) -> None:
        with self._redis.pipeline(transaction=False) as pipeline:
            for pool in fleet.slots:
                pipeline.llen(queue_of(pool))
            in_redis = dict(zip(fleet.slots, pipeline.execute(), strict=True))
        missing = dispatch.missing_from_queues(tx, in_redis, self._timing.lease_seconds / 3)
        # A message that a worker has only just taken is missing too, so it takes two checks.
        missed_twice, self._missing = missing & self._missing, missing
        if missed_twice and (lost := dispatch.take_back_if_queued(tx, missed_twice)):
            log.warning("%d messages were lost; their jobs will be sent again", lost)

    def _dispatch(self, tx: Transaction, fleet: Fleet, *, take_back: bool) -> None:
        queues = dispatch.read_model_queues(tx)
        unready = [queue for queue in queues if queue.state not in ("ready", "paused")]
        probing = {q.sweep_id for q in unready if q.pool in fleet.slots and not q.held_back}
        self._probing_since = {id_: self._probing_since.get(id_, fleet.now) for id_ in probing}
        for pool in fleet.slots.keys() & {queue.pool for queue in unready}:
            due = dispatch.queue_probes(tx, pool, self._timing.lease_seconds, take_back=take_back)
            self._publish(pool, PROBE_MODEL, dict.fromkeys(due, "a model's first test"))
        if not all(queue.has_pending or queue.has_no_cells for queue in queues):
            for name in advance_sweeps(tx):
                with about(sweep=name):
                    log.info("finished")
        # Jobs that wait for a worker must not fill a window that other pools share.
        if not (queues := [queue for queue in queues if queue.pool in fleet.slots]):
            return
        pressure = read_pressure(self._redis, {g for queue in queues for g in groups_of(queue)})
        capacity = {pool: n + max(n // 2, _LEAST_BACKLOG) for pool, n in fleet.slots.items()}
        shares = self._windows.share_out(queues, self._runnable(queues, fleet), pressure, capacity)
        for queue, count in shares.items():
            if queue.rescoring_id is None:
                titles = dispatch.queue_pending(tx, queue.model_id, count)
            else:
                titles = rescorings.queue_pending(tx, queue.rescoring_id, count)
            self._publish(queue.pool, RUN_JOB, titles)

    def _runnable(self, queues: Sequence[ModelQueue], fleet: Fleet) -> list[ModelQueue]:
        # A sweep waits for all its probes, but one slow probe holds the other models only so long.
        held = {
            sweep_id
            for sweep_id, since in self._probing_since.items()
            if _seconds(since, fleet.now) < self._timing.lease_seconds
        }
        return [
            queue
            for queue in queues
            if queue.has_pending and queue.state == "ready" and queue.roles_ready
            if queue.sweep_id not in held
        ]

    def _publish(self, pool: str, task: str, titles: Mapping[int, str]) -> None:
        """Only the id reaches the worker's code. The title is what Flower shows."""
        with self._celery.producer_or_acquire() as producer:
            for id_, title in titles.items():
                self._celery.send_task(
                    task,
                    [id_],
                    argsrepr=f"[{id_}] {title}",
                    queue=queue_of(pool),
                    producer=producer,
                    ignore_result=True,
                )
                self._last_sent_at = time.monotonic()


def _seconds(since: datetime, now: datetime) -> float:
    return (now - since).total_seconds()
