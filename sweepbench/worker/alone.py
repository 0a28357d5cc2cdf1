"""Runs a suspect job in a process of its own, so that if it dies, it takes no neighbour along."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from sweepbench.db.queue import jobs
from sweepbench.db.queue.jobs import Claim
from sweepbench.llm.faults import Interrupted
from sweepbench.logs import log_to_stderr
from sweepbench.settings import Servers, Timing
from sweepbench.worker import stuck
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
        exit_code = _run_process(runtime, claim, lease)
    finally:
        _places.release()
    # Even with exit code 0: a process that left its job unfinished has died on it.
    how = f"signal {-exit_code}" if exit_code < 0 else f"exit code {exit_code}"
    if jobs.record_death_alone(runtime.db, claim, f"the job killed its process ({how})"):
        log.warning("killed its process (%s)", how)
        return "died alone"
    return "ran alone"


def _run_process(runtime: Runtime, claim: Claim, lease: Lease) -> int:
    # A fork server pays for the imports once, and has no threads whose locks a child could inherit.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    orders, to_process = context.Pipe(duplex=False)
    process = context.Process(
        target=_main, args=(runtime.servers, runtime.timing, runtime.name, claim, orders)
    )
    with orders, to_process:
        process.start()
        while process.is_alive() and not lease.is_stopped:
            process.join(0.2)
        to_process.send("its worker stopped it")
        process.join()
    return process.exitcode or 0


def _main(servers: Servers, timing: Timing, name: str, claim: Claim, orders: Connection) -> None:
    # Its own group, so that neither a Ctrl-C nor a job that signals its group reaches the other.
    os.setsid()
    log_to_stderr()
    stuck.die_if_stuck(timing)
    runtime = Runtime(servers, timing, name, connections=1)
    threading.Thread(target=_follow_worker, args=(orders, runtime), daemon=True).start()
    with runtime.leases.holding(claim, time.monotonic()) as lease:
        runtime.start_heartbeat()
        attempt(runtime, claim, lease)
    os._exit(0)  # Without waiting for any thread that a tool left behind.


def _follow_worker(orders: Connection, runtime: Runtime) -> None:
    """Stop when the worker says so, and die when it does."""
    with suppress(EOFError):
        while True:
            runtime.leases.stop_all(orders.recv())
    os.kill(os.getpid(), signal.SIGKILL)
