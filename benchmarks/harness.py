"""What the benchmarks share: a private fleet, and figures that are held to their targets."""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.fleet import Fleet
from tests.support.servers import PrivateServers

MB = 1e6


class Figures:
    """Prints each figure as it is measured. A busy machine spoils timings, so the load shows."""

    def __init__(self):
        self._missed = []

    def heading(self, text):
        print(f"\n{text}", flush=True)

    def show(self, label, value, form="{:,.0f}", *, under=None, at_least=None):
        if under is not None:
            self._judge(label, form.format(value), f"under {form.format(under)}", value < under)
        elif at_least is not None:
            self._judge(
                label, form.format(value), f"at least {form.format(at_least)}", value >= at_least
            )
        else:
            self._print(label, form.format(value), "")

    def expect(self, label, value, expected):
        self._judge(label, str(value), str(expected), value == expected)

    def exit(self):
        print(f"\nMissed: {'; '.join(self._missed)}" if self._missed else "\nEvery target is met.")
        sys.exit(1 if self._missed else 0)

    def _judge(self, label, value, target, is_met):
        self._print(label, value, f"{'ok' if is_met else 'MISSED'}: {target}")
        if not is_met:
            self._missed.append(label)

    def _print(self, label, value, verdict):
        load = os.getloadavg()[0]
        print(f"  {label:<54}{value:>14}  {verdict:<26}load {load:.1f}", flush=True)


@contextmanager
def private_fleet():
    """A fleet with no process yet, on servers of its own that sync to disk as a user's do."""
    with (
        tempfile.TemporaryDirectory(prefix="sweepbench-benchmark-") as folder,
        PrivateServers(durable=True) as private,
        Fleet(private.servers, Path(folder)) as fleet,
    ):
        yield fleet


def start_services(fleet, workers, concurrency):
    fleet.start_scheduler()
    for _ in range(workers):
        fleet.start_worker(concurrency)
    fleet.wait_for_workers(workers)


def command(fleet, *args):
    """Run a command that must succeed, and return its standard output."""
    code, stdout, stderr = fleet.cli(*args)
    if code:
        raise SystemExit(f"`sweepbench {args[0]}` ended with code {code}:\n{stderr}")
    return stdout


def while_active(fleet, *, at_most_seconds, every_seconds=1.0):
    """Yields now and then, until no sweep is active."""
    deadline = time.monotonic() + at_most_seconds
    while scalar(fleet, "SELECT count(*) FROM store.sweeps WHERE state = 'active'"):
        if time.monotonic() > deadline or not all(worker.is_running for worker in fleet.workers):
            raise SystemExit(f"The sweep did not finish.\n{fleet.all_logs(20)}")
        yield
        time.sleep(every_seconds)


def scalar(fleet, statement, **values):
    return fleet.db.run(statement, **values)[0][0]


def resident_mb(*processes):
    return sum(psutil.Process(process.pid).memory_info().rss for process in processes) / MB


def stored_bytes(fleet):
    statement = """
        SELECT sum(pg_total_relation_size(oid))::float8 FROM pg_class
        WHERE relnamespace = 'store'::regnamespace AND relkind = 'r'
    """
    return scalar(fleet, statement)
