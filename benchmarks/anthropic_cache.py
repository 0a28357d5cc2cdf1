"""The whole overload example on a stand-in that keeps Anthropic's caching rules and its own bill.

Usage: python -m benchmarks.anthropic_cache [REPEATS]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Figures, command, private_fleet, scalar, start_services, while_active
from sweepbench.loading.load import load_study
from sweepbench.options import Overrides
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import make_plan
from tests.support.overload import Solver, write_overload
from tests.support.protocols.stand_ins import Anthropic
from tests.support.provider import Provider

WORKERS, SLOTS = 2, 8
# Long enough that calls which start together would all miss the cache.
SECONDS_TO_BEGIN = 0.1


def main():
    figures = Figures()
    changes = {"repeats": int(sys.argv[1])} if sys.argv[1:] else {}
    with tempfile.TemporaryDirectory() as folder, Provider() as provider, private_fleet() as fleet:
        path = write_overload(Path(folder) / "overload-claude", provider, **changes)
        study = load_study(str(path), Overrides())
        provider.script = server = Anthropic(Solver(study), seconds_to_begin=SECONDS_TO_BEGIN)
        start_services(fleet, WORKERS, SLOTS)
        command(fleet, "submit", str(path))
        for _ in while_active(fleet, at_most_seconds=1800):
            # The requests are large, and only the bill is needed.
            provider.requests.clear()
        figures.heading("The overload example on a stand-in for Anthropic")
        figures.show("jobs", scalar(fleet, "SELECT count(*) FROM runs"))
        not_passed = scalar(fleet, "SELECT count(*) FROM runs WHERE outcome <> 'passed'")
        figures.expect("jobs not passed", not_passed, 0)
        figures.show(
            "input read from the cache", server.share_read_from_cache, "{:.1%}", at_least=0.9
        )
        stored = scalar(fleet, "SELECT sum(cost_usd) FROM model_calls")
        figures.expect("stored cost, against the bill", f"${stored:.6f}", f"${server.bill:.6f}")
        figures.show("estimated by plan", estimate(make_plan(study), SLOTS).cost_usd, "${:.2f}")
        figures.show("the bill without caching", server.bill_without_caching, "${:.2f}")
    figures.exit()


if __name__ == "__main__":
    main()
