"""Runs sweeps through random faults, and checks them against the provider's log and a calm run.

    python -m benchmarks.chaos [--seed N] [--jobs N] [--faults N] [--work KIND...] [--logs FOLDER]

One plain sweep of `--jobs` jobs lasts through the whole run. A small sweep of each kind of `--work`
starts just before each fault. The seed fixes which faults come, in what order and for how long;
timing decides what they hit.
"""

import argparse
import tempfile
from pathlib import Path
from random import Random

from benchmarks.chaos.faults import FAULTS, draw_faults
from benchmarks.chaos.measuring import Setup, measure
from benchmarks.chaos.work import MIX
from benchmarks.harness import Figures
from tests.support.hosts import can_make_hosts


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--faults", type=int, default=len(FAULTS))
    parser.add_argument("--work", nargs="*", choices=MIX, default=list(MIX))
    parser.add_argument("--logs", type=Path, help="Keep the services' logs in this folder.")
    given = parser.parse_args()
    setup = Setup(given.jobs, given.seed, mix=tuple(given.work), on_hosts=can_make_hosts())
    kinds = [kind for kind in FAULTS if setup.on_hosts or kind != "cut_off_a_host"]
    if not setup.on_hosts:
        print("Network namespaces cannot be made here, so no host will be cut off.")
    faults, figures = draw_faults(Random(given.seed), given.faults, kinds), Figures()
    with tempfile.TemporaryDirectory(prefix="sweepbench-chaos-") as folder:
        measure(setup, faults, (given.logs or Path(folder)).resolve(), figures)
    figures.exit()


if __name__ == "__main__":
    main()
