"""A worker's CPU for each replayed retail conversation, beside one load and hash by tau2.

python -m benchmarks.tau2 CHECKOUT RESULTS_FILE
"""

import sys
import time
from pathlib import Path

import psutil

from benchmarks.harness import Figures, command, private_fleet, scalar, start_services
from sweepbench.integrations.tau2.checkout import Checkout
from sweepbench.integrations.tau2.domain import convert_domain
from tests.support.provider import Provider
from tests.support.tau2.replay import Replay, read_results


def load_and_hash_ms(checkout):
    modules = convert_domain(checkout, "retail", checkout.rules()).loaded.modules
    before = time.process_time()
    for _ in range(3):
        modules.environment.get_environment().get_db_hash()
    return (time.process_time() - before) / 3 * 1e3


def main(root, file):
    simulations, figures = read_results(file)["simulations"], Figures()
    figures.heading(f"{len(simulations)} retail conversations of tau2-bench, replayed")
    with private_fleet() as fleet:
        start_services(fleet, workers=1, concurrency=8)
        worker = psutil.Process(fleet.workers[0].pid)
        # The first sweep is one conversation, which makes the worker load the domain.
        for name, chosen in (("warm", simulations[:1]), ("measured", simulations)):
            out, replay = fleet.logs / name, Replay(chosen)
            command(fleet, "import", "tau2", root, "--domain=retail", "--tasks", file, "--out", out)
            with Provider(replay) as provider:
                before = sum(worker.cpu_times()[:2])
                command(fleet, "run", replay.prepare(out, provider, name=name))
                seconds = sum(worker.cpu_times()[:2]) - before
        passed = "SELECT count(*) FROM runs WHERE sweep = 'measured' AND outcome = 'passed'"
        recorded = sum(simulation["reward_info"]["reward"] == 1 for simulation in simulations)
        figures.expect("Runs that passed", scalar(fleet, passed), recorded)
    figures.show("Model calls in a run", len(provider.requests) / len(simulations), "{:.1f}")
    figures.show("The worker's CPU for a whole run", seconds / len(simulations) * 1e3, "{:.0f} ms")
    figures.show("tau2's CPU for one load and hash", load_and_hash_ms(Checkout(root)), "{:.0f} ms")
    figures.exit()


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
