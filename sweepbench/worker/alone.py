"""Runs a job that may have killed its workers in its own process, where it can harm no other."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.util import get_temp_dir
from pathlib import Path

from sweepbench.db.queue import jobs
from sweepbench.db.queue.jobs import Claim
from sweepbench.settings import Servers, Timing
from sweepbench.system import scratch, waiting
from sweepbench.system.logs import log_to_stderr
from sweepbench.worker import stuck
from sweepbench.worker.job import attempt
from sweepbench.worker.leases import Lease
from sweepbench.worker.runtime import Runtime

log = logging.getLogger(__name__)

# When a worker crashes twice, every job that it held comes under suspicion. Each process opens two
# connections to Postgres, so only a few run at once.
_process_slots = threading.Semaphore(4)
# Two threads that ask multiprocessing for its folder at once would each make one.
_folder_lock = threading.Lock()


def attempt_alone(runtime: Runtime, claim: Claim, lease: Lease) -> str:
    with waiting.locked(_process_slots):
        exit_code = _run_process(runtime, claim, lease)
    # This changes nothing if the process finished the job or handed it back. Otherwise the job
    # ended the process, even if the exit code is 0.
    how = f"signal {-exit_code}" if exit_code < 0 else f"exit code {exit_code}"
    if jobs.record_death_alone(runtime.db, claim, f"the job killed its process ({how})"):
        log.warning("killed its process (%s)", how)
        return "died alone"
    return "ran alone"


def _run_process(runtime: Runtime, claim: Claim, lease: Lease) -> int:
    # A fork server pays for the imports once, and has no threads whose locks a child could inherit.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    with _folder_lock:
        # The server's socket is in this folder, which Python removes only at a normal exit.
        scratch.adopt(Path(get_temp_dir()))
    stop_reasons, to_process = context.Pipe(duplex=False)
    worker = (runtime.servers, runtime.timing, runtime.name, runtime.pool)
    process = context.Process(target=_main, args=(*worker, claim, stop_reasons))
    with stop_reasons, to_process:
        process.start()
        while process.is_alive() and not lease.is_stopped:
            process.join(0.2)
        # The process now stops as any job does: at once, unless a paid reply is on its way.
        to_process.send("its worker stopped it")
        with waiting.shield():
            process.join()
    return process.exitcode or 0


def _main(
    servers: Servers, timing: Timing, name: str, pool: str, claim: Claim, stop_reasons: Connection
) -> None:
    # Leave the worker's process group, so that a Ctrl-C meant for the worker does not arrive here,
    # and a job that signals its own group does not hit the worker.
    os.setsid()
    log_to_stderr()
    stuck.die_if_stuck(timing)
    runtime = Runtime(servers, timing, name, pool, connections=1)
    threading.Thread(target=_follow_worker, args=(stop_reasons, runtime), daemon=True).start()
    with runtime.leases.holding(claim, time.monotonic()) as lease:
        runtime.start_heartbeat()
        attempt(runtime, claim, lease)
    scratch.clear()
    os._exit(0)  # A normal exit would wait for any thread that a tool left behind.


def _follow_worker(stop_reasons: Connection, runtime: Runtime) -> None:
    """Stop when the worker says so, and die when it does."""
    with suppress(EOFError):
        while True:
            runtime.leases.stop_all(stop_reasons.recv())
    os.kill(os.getpid(), signal.SIGKILL)
