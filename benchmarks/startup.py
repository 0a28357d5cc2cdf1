"""Time from `sweepbench run` to the first request, on a local stack that is down.

    python -m benchmarks.startup [--against CHECKOUT] [--rounds N]

The first request is the model's probe. The first job's request is timed too, so that work which
has only moved to after the probe shows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks.harness import Figures
from sweepbench.local.servers.binaries import server_binaries
from tests.support.provider import Provider, write_sweep

HERE = Path(__file__).resolve().parent.parent
# In this order, since the second is the home that the first leaves behind.
CASES = ("A new home", "A home that is stopped")
LEAST_SPEED_UP = 2


class Start(NamedTuple):
    first_request_seconds: float
    first_job_seconds: float
    # Of the command and all that it started, up to the first request.
    cpu_seconds: float


def environment(checkout, home):
    """Bytecode is cached, as it is in an installed package."""
    left_out = ("SWEEPBENCH_", "LANGSMITH_", "LANGCHAIN_", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(left_out)}
    return inherited | {"PYTHONPATH": str(checkout), "SWEEPBENCH_HOME": str(home)}


def cpu_seconds_of_family(pid):
    parent, total = psutil.Process(pid), 0.0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            used = process.cpu_times()
            total += used.user + used.system + used.children_user + used.children_system
    return total


def time_a_start(checkout, home):
    """Run a sweep of one task to its end, by which time the stack is down again."""
    with tempfile.TemporaryDirectory(prefix="sweep-") as folder, Provider() as provider:
        spec = write_sweep(Path(folder), provider, tasks=1)
        began = time.monotonic()
        with subprocess.Popen(
            [sys.executable, "-m", "sweepbench", "run", spec],
            cwd=folder,
            env=environment(checkout, home),
            stdout=subprocess.DEVNULL,
        ) as command:
            first = provider.wait_for()[0]
            cpu_seconds = cpu_seconds_of_family(command.pid)
        if command.returncode:
            raise SystemExit(f"`sweepbench run` of {checkout} ended with {command.returncode}.")
        return Start(first.at - began, provider.seen(item=1)[0].at - began, cpu_seconds)


def measure(checkouts, rounds):
    """The median start for each case and checkout. The checkouts take turns."""
    starts = defaultdict(list)
    for _ in range(rounds):
        for checkout in checkouts:
            with tempfile.TemporaryDirectory(prefix="sweepbench-benchmark-") as home:
                for case in CASES:
                    starts[case, checkout].append(time_a_start(checkout, home))
    return {key: Start(*map(median, zip(*all_, strict=True))) for key, all_ in starts.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--against", type=Path, help="a checkout of release 1, to measure in turns")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    checkouts = {"this checkout": HERE}
    if arguments.against:
        # Without this check, Python would find the installed package and measure that instead.
        if not (arguments.against / "sweepbench" / "__main__.py").is_file():
            parser.error(f"{arguments.against} is not a checkout of sweepbench")
        checkouts["the other"] = arguments.against.resolve()
    server_binaries(print)
    medians = measure(checkouts.values(), arguments.rounds)

    figures = Figures()
    for case in CASES:
        figures.heading(f"{case}, median of {arguments.rounds}")
        starts = {name: medians[case, checkout] for name, checkout in checkouts.items()}
        for name, start in starts.items():
            figures.show(f"{name}: seconds to the first request", start[0], "{:.2f}")
            figures.show(f"{name}: seconds to the first job's request", start[1], "{:.2f}")
            figures.show(f"{name}: CPU seconds to the first request", start[2], "{:.2f}")
        if arguments.against:
            ours, theirs = starts.values()
            gain = theirs.first_request_seconds / ours.first_request_seconds
            figures.show(
                "times as fast to the first request", gain, "{:.2f}", at_least=LEAST_SPEED_UP
            )
            gain = theirs.first_job_seconds / ours.first_job_seconds
            figures.show("times as fast to the first job's request", gain, "{:.2f}")
    figures.exit()


if __name__ == "__main__":
    main()
