"""Runs a suspect job in a process of its own, so that if it dies, it takes no neighbour along."""

import logging
import multiprocessing
import os
import signal
import threading
import time

from sweepbench.db import jobs
from sweepbench.db.jobs import Claim
from sweepbench.llm.faults import Interrupted
from sweepbench.logs import log_to_stderr
from sweepbench.settings import Servers, Timing
from sweepbench.worker.job import attempt
from sweepbench.worker.leases import Lease
from sweepbench.worker.runtime import Runtime

log = logging.getLogger(__name__)

# After two crashes all of a worker's jobs are suspects, and each process takes two connections.
_places = threading.Semaphore(4)


def attempt_alone(runtime: Runtime, claim: Claim, lease: Lease) -> str:
    try:
        while not _places.acquire(timeout=0.5):
            lease.wait()
    except Interrupted:
        jobs.release_if_held(runtime.db, claim)
        return "stopped"
    try:
        exit_code = _run_process(runtime, claim)
    finally:
        _places.release()
    # Even with exit code 0: a process that left its job unfinished has died on it.
    how = f"signal {-exit_code}" if exit_code < 0 else f"exit code {exit_code}"
    if jobs.record_death_alone(runtime.db, claim, f"the job killed its process ({how})"):
        log.warning("job=%d attempt=%d killed its process (%s)", claim.job_id, claim.attempt, how)
        return "died alone"
    return "ran alone"


def _run_process(runtime: Runtime, claim: Claim) -> int:
    # A fork server pays for the imports once, and has no threads whose locks a child could inherit.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    process = context.Process(
        target=_main, args=(runtime.servers, runtime.timing, runtime.name, claim)
    )
    process.start()
    process.join()
    return process.exitcode or 0


def _main(servers: Servers, timing: Timing, name: str, claim: Claim) -> None:
    # Its own group, so that neither a Ctrl-C nor a job that signals its group reaches the other.
    os.setsid()
    log_to_stderr()
    threading.Thread(target=_die_with_worker, daemon=True).start()
    runtime = Runtime(servers, timing, name, connections=1)
    with runtime.leases.holding(claim, time.monotonic()) as lease:
        runtime.start_heartbeat()
        attempt(runtime, claim, lease)
    os._exit(0)  # Without waiting for any thread that a tool left behind.


def _die_with_worker() -> None:
    worker = multiprocessing.parent_process()
    assert worker is not None
    worker.join()
    os.kill(os.getpid(), signal.SIGKILL)
