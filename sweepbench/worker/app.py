"""The worker service: Celery's threads pool, taking job ids from Redis."""

import logging
import os
import signal
import socket
import sys
import threading
import time
import warnings
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import NoReturn

from celery import Celery, signals
from celery.exceptions import SecurityWarning
from sqlalchemy.exc import DBAPIError

from sweepbench.broker import PROBE_MODEL, RUN_JOB, celery_app, queue_of
from sweepbench.db import schema
from sweepbench.db.connection import Database
from sweepbench.db.queue import jobs, rescorings, workers
from sweepbench.errors import Exit
from sweepbench.llm.faults import Interrupted
from sweepbench.settings import DEFAULT_POOL, Servers, Timing
from sweepbench.system import imports, scratch, waiting
from sweepbench.system.logs import about
from sweepbench.usercode.time_limit import count_abandoned_threads
from sweepbench.worker import stuck
from sweepbench.worker.consumer import Consumer
from sweepbench.worker.probe import probe_model
from sweepbench.worker.runtime import Runtime
from sweepbench.worker.same_code import stale_file

log = logging.getLogger(__name__)

# Statements take a millisecond and no connection is held across a model call, so few are enough.
_CONNECTIONS = 5
_RESTART_AT_ABANDONED_THREADS = 8


@cache
def _load_job_code() -> None:
    """A job needs LangGraph and a probe does not, so it loads while the first probes are out.

    Every job waits for this before it begins, so the time is in no run's latency.
    """
    with imports.lock:
        import_module("sweepbench.worker.job")
        import_module("sweepbench.worker.alone")


class Worker:
    def __init__(
        self, servers: Servers, timing: Timing, name: str | None, pool: str, slots: int
    ) -> None:
        name = name or f"worker-{os.getpid()}"
        # Flower lists workers by name alone, so the name shows the pool.
        name = name if pool == DEFAULT_POOL else f"{pool}.{name}"
        full_name = f"{name}@{socket.gethostname()}"
        self._runtime = Runtime(servers, timing, full_name, pool, connections=_CONNECTIONS)
        self._slots = slots
        self._ready = False
        self._draining_since: float | None = None
        self._restart = False
        # Acquired, and never released, by whichever thread ends the process.
        self._exiting = threading.Lock()
        self._mismatch: schema.SchemaMismatch | None = None

    def serve(self) -> None:
        """Work until SIGTERM, then drain."""
        runtime = self._runtime
        schema.await_current(runtime.db)
        # Celery replaces the logging set-up unless something listens to this signal.
        signals.setup_logging.connect(lambda **_: None, weak=False)
        signals.worker_ready.connect(self._on_ready)
        signals.worker_shutting_down.connect(self._on_shutdown)
        # Celery warns against running as root because of pickle, but we accept only JSON.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        celery_worker = self._celery_app().Worker(
            hostname=runtime.name,
            queues=[queue_of(runtime.pool)],
            pool="threads",
            consumer_cls=Consumer,
            concurrency=self._slots,
            heartbeat_interval=1,
            without_mingle=True,
            without_gossip=True,
            quiet=True,
        )
        runtime.start_heartbeat(self._announce, self._drain_if_outdated)
        stuck.die_if_stuck(runtime.timing)
        celery_worker.start()
        if celery_worker.exitcode and self._draining_since is None:
            # Celery has logged a failure of its own, and has waited for the jobs under way.
            if not self._ready:
                sys.exit(celery_worker.exitcode)
            self._restart = True
        self._exit()

    def _exit(self) -> NoReturn:
        """End or restart the process, without waiting for threads that users' code left behind."""
        self._exiting.acquire()
        self._ready = False
        with suppress(DBAPIError):
            workers.withdraw(self._runtime.db, self._runtime.name)
        scratch.clear()
        if self._mismatch:
            log.error("%s", self._mismatch)
        elif self._restart:
            stuck.disarm()
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        os._exit(Exit.BAD_INPUT if self._mismatch else Exit.DONE)

    def _celery_app(self) -> Celery:
        app = celery_app(self._runtime.servers.redis_url)

        def run_job(job_id: int) -> str:
            return self._run_job(job_id)

        def probe(model_id: int) -> str:
            return probe_model(self._runtime, model_id)

        app.task(name=RUN_JOB, shared=False)(run_job)
        app.task(name=PROBE_MODEL, shared=False)(probe)
        return app

    def _run_job(self, job_id: int) -> str:
        runtime, asked_at = self._runtime, time.monotonic()
        claim = None
        if self._draining_since is None:
            asking = (runtime.db, job_id, runtime.name, runtime.pool, runtime.timing.lease_seconds)
            claim = jobs.claim_if_queued(*asking) or rescorings.claim_if_queued(*asking)
        if claim is None:
            jobs.unqueue(runtime.db, job_id)
            return "ignored"
        with about(**claim.subject), runtime.leases.holding(claim, asked_at) as lease:
            _load_job_code()
            from sweepbench.worker.alone import attempt_alone
            from sweepbench.worker.job import attempt, outcome_of

            try:
                return (attempt_alone if claim.suspect else attempt)(runtime, claim, lease)
            except Interrupted:
                jobs.release_if_held(runtime.db, claim)
                return "stopped"
            except Exception as error:
                jobs.finish_if_held(runtime.db, claim, outcome_of(error, first_request=False))
                return "error"

    def _on_ready(self, **_: object) -> None:
        self._ready = True
        log.info("%s is ready, with %d slots", self._runtime.name, self._slots)
        with suppress(DBAPIError):
            self._announce(self._runtime.db)
        threading.Thread(target=_load_job_code, name="imports", daemon=True).start()

    def _on_shutdown(self, **_: object) -> None:
        self._restart = self._restart and self._draining_since is None
        if self._draining_since is not None:
            return
        self._draining_since = time.monotonic()
        log.info("%s is draining", self._runtime.name)
        # Jobs get the length of one lease to finish. After that they are told to stop.
        stop = threading.Timer(self._runtime.timing.lease_seconds, self._release_jobs)
        stop.daemon = True
        stop.start()

    def _release_jobs(self) -> None:
        self._runtime.leases.stop_all("the worker is shutting down")
        log.info("%s waits for its calls in flight, and hands its jobs back", self._runtime.name)
        self._wait_for_paid_work()
        # Had the jobs stopped, the process would have ended by now. One is stuck in users' code.
        for claim in self._runtime.leases.claims():
            with about(**claim.subject):
                log.warning("did not stop when told to; handing it back")
                jobs.release_if_held(self._runtime.db, claim)
        self._exit()

    def _wait_for_paid_work(self) -> None:
        """Until no reply has been awaited or stored for the length of a lease."""
        quiet_since = time.monotonic()
        while time.monotonic() - quiet_since < self._runtime.timing.lease_seconds:
            time.sleep(0.1)
            if waiting.is_anything_shielded():
                quiet_since = time.monotonic()

    def _announce(self, db: Database) -> None:
        if not self._ready:
            return
        slots = self._slots if self._draining_since is None else 0
        runtime = self._runtime
        workers.announce(db, runtime.name, runtime.pool, slots, runtime.timing.lease_seconds)

    def _drain_if_outdated(self, db: Database) -> None:
        """Drain if the schema or loaded code has changed, or tool calls have left many threads."""
        if not self._ready or self._draining_since is not None:
            return
        try:
            schema.require_current(db)
        except schema.SchemaMismatch as mismatch:
            self._mismatch = mismatch
        if (abandoned := count_abandoned_threads()) >= _RESTART_AT_ABANDONED_THREADS:
            log.warning("restarting, to be rid of %d tool calls that never returned", abandoned)
            self._restart = True
        if edited := stale_file():
            log.warning("restarting, to load the new version of %s", edited)
            self._restart = True
        if self._mismatch or self._restart:
            os.kill(os.getpid(), signal.SIGTERM)
