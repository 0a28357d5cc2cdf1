"""Starts sweeps and waits for them."""

import math
import time
from contextlib import ExitStack
from dataclasses import dataclass

from sweepbench.analysis.lookup import require_sweep
from sweepbench.api.calling import Spec, log, session, warn, with_keywords_of
from sweepbench.api.planning import read_study
from sweepbench.api.results import IncompleteSweep, Sweep
from sweepbench.db import sweeps
from sweepbench.db.queue import pools
from sweepbench.db.queue.progress import Progress, read_progress
from sweepbench.local.connect import Connected, connect
from sweepbench.local.launch import Launched, launch
from sweepbench.local.project import local_project, pool_request
from sweepbench.options import SweepOptions
from sweepbench.render.status import OUTCOMES, counts, retry_advice, watch, why_waiting


@dataclass(frozen=True, kw_only=True)
class RunOptions(SweepOptions):
    allow_incomplete: bool = False


@with_keywords_of(RunOptions)
def run(spec: Spec, options: RunOptions) -> Sweep:
    """Submit a spec and wait for it. An interrupt pauses it, and running it again resumes it."""
    with session(), launch(read_study(spec, options), options) as launched:
        connected, submitted = launched.connected, launched.submitted
        try:
            _announce(launched)
            sweep = _follow(connected, submitted.sweep_id, math.inf)
        except KeyboardInterrupt:
            sweeps.pause_if_active(connected.db, submitted.sweep_id)
            warn(f"Interrupted: {submitted.name} is paused. Run it by that name to go on.")
            raise
    return _checked(sweep, options.allow_incomplete)


@with_keywords_of(SweepOptions)
def submit(spec: Spec, options: SweepOptions) -> Sweep:
    """Submit a spec and return at once. A local stack then runs until `sweepbench down`."""
    with session(), launch(read_study(spec, options), options, keep=True) as launched:
        _announce(launched)
        connected = launched.connected
        return _sweep(connected, read_progress(connected.db, launched.submitted.sweep_id))


def wait(
    sweep: Sweep | str, *, timeout_seconds: float | None = None, allow_incomplete: bool = False
) -> Sweep:
    """Wait until a sweep finishes or stops. A TimeoutError or an interrupt does not pause it."""
    deadline = math.inf if timeout_seconds is None else time.monotonic() + timeout_seconds
    with session(), ExitStack() as stack:
        connected = stack.enter_context(connect())
        sweep_id = _id_of(connected, sweep)
        progress = read_progress(connected.db, sweep_id)
        has_work = progress.state == "active" and progress.unfinished
        if has_work and not progress.workers and (project := local_project()):
            connected.db.atomically(lambda tx: pools.move_to_project(tx, sweep_id, project))
            connected = stack.enter_context(connect(pool_request()))
        return _checked(_follow(connected, sweep_id, deadline), allow_incomplete)


def status(sweep: Sweep | str) -> Sweep:
    """A stored sweep as it stands now, whoever submitted it."""
    with session(), connect() as connected:
        return _sweep(connected, read_progress(connected.db, _id_of(connected, sweep)))


def _id_of(connected: Connected, sweep: Sweep | str) -> int:
    return require_sweep(connected.db, sweep if isinstance(sweep, str) else sweep.name).id


def _announce(launched: Launched) -> None:
    submitted = launched.submitted
    for notice in launched.notices:
        warn(notice)
    if not (submitted.is_new or submitted.has_work or submitted.added_jobs):
        advice = retry_advice(read_progress(launched.connected.db, submitted.sweep_id))
        warn(
            f"Nothing ran: {submitted.name} was already finished, so these are its stored "
            f"results. {advice or 'Pass fresh=True to measure again.'}"
        )


def _follow(connected: Connected, sweep_id: int, deadline: float) -> Sweep:
    last_summary = ""
    for progress in watch(connected.db, sweep_id, connected.logs, warn):
        if (summary := f"{progress.sweep}: {counts(progress.jobs)}") != last_summary:
            log.info("%s", last_summary := summary)
        if time.monotonic() > deadline and not progress.at_rest:
            notes = _sweep(connected, progress).notes
            raise TimeoutError("\n".join([f"Gave up waiting for {summary}.", *notes]))
    return _sweep(connected, progress)


def _sweep(connected: Connected, progress: Progress) -> Sweep:
    jobs = progress.jobs
    return Sweep(
        name=progress.sweep,
        state=progress.state,
        complete=progress.complete,
        simulated=progress.simulated,
        outcomes={outcome: jobs[outcome] for outcome in OUTCOMES},
        notes=tuple(why_waiting(progress, connected.servers.redis_url)),
    )


def _checked(sweep: Sweep, allow_incomplete: bool) -> Sweep:
    if not (sweep.complete or allow_incomplete):
        raise IncompleteSweep(sweep)
    return sweep
