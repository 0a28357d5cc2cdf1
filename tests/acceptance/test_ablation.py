"""`explain --ablate` as a script runs it, through its budget, its death and the scheduler's."""

import json

import pytest

from tests.support.ablations import SETTINGS, fails_if, instructions_in
from tests.support.fleet import wait_until
from tests.support.provider import Provider, write_sweep
from tests.support.trial import Hold, bare_fleet, living, staff  # noqa: F401


@pytest.mark.slow
def test_a_culprit_is_found_and_no_run_is_paid_for_twice(fleet, tmp_path):
    staff(fleet)
    with Provider(fails_if(lambda request: "payroll" in instructions_in(request))) as provider:
        model = provider.model(price={"input": 1, "output": 1}, max_output_tokens=50)
        # One call for each run keeps the 500 runs cheap.
        settings = SETTINGS | {"models": [model], "task": {"single_turn": True}}
        spec = write_sweep(tmp_path, provider, 10, name="fall", **settings)
        assert fleet.cli("run", spec).code == 0

        starved = fleet.cli("explain", "fall", "--ablate", "--json", "--budget-usd", "0.001")
        assert (starved.code, json.loads(starved.stdout)["culprits"]) == (3, [])
        assert starved.stderr.index("Estimated cost") < starved.stderr.index("Ablation: screening")

        hold = Hold(provider, lambda request: len(provider.requests) > 100)
        ablation = fleet.start("explain", "fall", "--ablate", "--budget-usd", "50")
        hold.wait_for(1)
        for scheduler in living(fleet.schedulers):
            scheduler.kill()
        hold.release()
        live = "SELECT FROM store.jobs WHERE state = 'running'"
        wait_until(lambda: not fleet.db.run(live), what="the jobs in flight to end")
        assert ablation.is_running
        ablation.kill()
        staff(fleet)
        unfinished = "SELECT FROM sweeps WHERE state <> 'finished'"
        wait_until(lambda: not fleet.db.run(unfinished), timeout=600, what="every stage to run")
        said = " ".join(fleet.cli("explain", "fall").stdout.split())
        assert "payroll is a culprit: it costs these tasks 100 points, by its instructions" in said

        again = fleet.cli("explain", "fall", "--ablate", "--json")
        assert (again.code, json.loads(again.stdout)["culprits"]) == (0, ["payroll"])
        assert "Nothing ran" in again.stderr
        assert len(provider.seen(role="agent")) == len(fleet.db.run("SELECT FROM runs")) == 520
