"""How long work takes to resume after kill -9, at the default settings.

    python -m benchmarks.chaos_resume

The clock runs from the kill until every call that it cut short has been sent again, and the
sweep's last job has begun. What was killed is started again at once, as a supervisor would.
"""

import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil

from benchmarks.harness import Figures
from sweepbench.db.connection import Database
from sweepbench.local.stack import local_stack
from sweepbench.settings import Timing
from tests.support.fleet import SHORT_TIMINGS, SWEEPBENCH, Fleet
from tests.support.local import local_home
from tests.support.provider import Provider
from tests.support.servers import PrivateServers
from tests.support.trial import SLOTS, Hold, Trial, call_of, staff

PROMISED_SECONDS = 30
# More than are ever queued at once, so that the last needs a scheduler.
_JOBS = 40
_DEFAULTS = dict.fromkeys(SHORT_TIMINGS)


def after_killing(victims, servers, folder):
    """`victims` is "a worker", "all workers", "the scheduler" or "all services"."""
    with Fleet(servers, folder, _DEFAULTS) as fleet, Provider() as provider:
        trial = Trial(fleet, provider, folder / "sweep")
        workers = staff(fleet, workers=2)
        hold = trial.start_and_hold(2 * SLOTS, _JOBS)
        killed = {
            "a worker": workers[:1],
            "all workers": workers,
            "the scheduler": fleet.schedulers,
            "all services": fleet.processes,
        }[victims]
        lost = [r for w in workers if w in killed for r in trial.held_by(w, hold.requests)]
        killed_at = time.monotonic()
        for process in killed:
            process.kill()
        hold.release()
        staff(fleet, workers=2)
        trial.assert_whole(repeated=lost, lost=lost)
        return _resumed_at(provider, lost) - killed_at


def after_killing_run(folder):
    """`run` on the local stack, with its supervisor, Postgres, Redis and all the services."""
    with local_home(folder / "home") as home, Provider() as provider:
        trial, hold = Trial(None, provider, folder / "sweep"), Hold(provider)
        run = (*SWEEPBENCH, "run", trial.write(_JOBS), "--workers", 2, "--concurrency", SLOTS)
        first = home.start(*run, environment=_DEFAULTS)
        lost = hold.wait_for(2 * SLOTS)
        killed_at = time.monotonic()
        # Frozen first, so that none sees another die and tidies up.
        everything = [psutil.Process(first.pid), *home.processes()]
        for strike in (psutil.Process.suspend, psutil.Process.kill):
            for process in everything:
                with suppress(psutil.NoSuchProcess):
                    strike(process)
        hold.release()

        again = home.start(*run, environment=_DEFAULTS)
        assert again.wait() == 0, again.log
        with local_stack() as stack, closing(Database(stack.servers.database_url)) as db:
            trial.fleet = SimpleNamespace(db=db)
            trial.assert_whole(repeated=lost, lost=lost)
        return _resumed_at(provider, lost) - killed_at


def _resumed_at(provider, lost):
    cut_short = set(map(call_of, lost))
    sent_again = [r.at for r in provider.requests if call_of(r) in cut_short]
    return max([provider.seen(item=_JOBS)[0].at, *sent_again])


def main():
    figures = Figures()
    figures.heading(f"Seconds until work has resumed, with leases of {Timing().lease_seconds:g} s")
    with (
        tempfile.TemporaryDirectory(prefix="sweepbench-resume-") as name,
        PrivateServers(durable=True) as private,
    ):
        for victims in ("a worker", "all workers", "the scheduler", "all services"):
            with private.fresh_servers() as servers:
                seconds = after_killing(victims, servers, Path(name, victims))
            figures.show(f"kill -9 of {victims}", seconds, "{:.1f}", under=PROMISED_SECONDS)
        seconds = after_killing_run(Path(name))
        figures.show(
            "kill -9 of `run` and all it started", seconds, "{:.1f}", under=PROMISED_SECONDS
        )
    figures.exit()


if __name__ == "__main__":
    main()
