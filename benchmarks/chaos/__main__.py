"""Runs sweeps through random faults, and checks them against the provider's log and a calm run.

    python -m benchmarks.chaos [--seed N] [--faults N] [--jobs N] [--round N] [--work KIND...]
                               [--logs FOLDER]

One plain sweep of `--jobs` jobs lasts through the whole run. The faults come in rounds, and each
round starts with a small sweep of each kind of `--work`, in two pools. The seed fixes which faults
come, in what order and for how long; timing decides what they hit.
"""

import argparse
import multiprocessing
import os
import signal
import sys
import tempfile
from pathlib import Path
from random import Random

from benchmarks.chaos.faults import FAULTS, draw_faults
from benchmarks.chaos.measuring import measure
from benchmarks.chaos.mix import MIX
from benchmarks.chaos.running import Setup, run_calm
from benchmarks.harness import Figures
from tests.support.hosts import can_make_hosts

_JOBS_PER_FAULT = 35


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=500)
    parser.add_argument("--jobs", type=int, help=f"By default, {_JOBS_PER_FAULT} for each fault.")
    parser.add_argument("--round", type=int, default=Setup.faults_per_round, help="Faults in each.")
    parser.add_argument("--work", nargs="*", choices=MIX, default=list(MIX))
    parser.add_argument("--logs", type=Path, help="Keep the logs and records in this new folder.")
    given = parser.parse_args()
    if given.logs and given.logs.exists() and any(given.logs.iterdir()):
        parser.error(f"{given.logs} is not empty. Name a new folder for --logs.")
    jobs = given.jobs or _JOBS_PER_FAULT * given.faults
    setup = Setup(jobs, given.seed, tuple(given.work), given.round, on_hosts=can_make_hosts())
    kinds = [kind for kind in FAULTS if setup.on_hosts or kind != "cut_off_a_host"]
    if not setup.on_hosts:
        print("Network namespaces cannot be made here, so no host will be cut off.")
    faults, figures = draw_faults(Random(given.seed), given.faults, kinds), Figures()
    # So that both runs stop their servers and workers when they are told to end.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))
    with (
        tempfile.TemporaryDirectory(prefix="sweepbench-chaos-") as folder,
        # A storm spends much of its time waiting, and the calm run takes the CPU that it leaves.
        multiprocessing.get_context("fork").Pool(1, os.nice, [5]) as pool,
    ):
        logs = (given.logs or Path(folder)).resolve()
        calm = pool.apply_async(run_calm, [setup, faults, logs])
        measure(setup, faults, logs, figures, calm.get)
        pool.close()
        pool.join()
    figures.exit()


if __name__ == "__main__":
    main()
