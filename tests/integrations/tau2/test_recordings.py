"""Real conversations of tau2-bench, replayed through the command line and a fleet.

SWEEPBENCH_TEST_TAU2 names a checkout. SWEEPBENCH_TEST_TAU2_RECORDINGS may name a folder of
results files, each with its domain in its name.
"""

import json
import random
from pathlib import Path

import pytest

from sweepbench.integrations.tau2.checkout import DATA_FILES, Checkout
from sweepbench.integrations.tau2.domain import convert_domain
from sweepbench.integrations.tau2.world import World
from sweepbench.spec.tau2 import Tau2Action
from tests.support.provider import Provider
from tests.support.tau2.replay import CHECKOUT, RECORDINGS, Replay, read_results, task_id_of

pytestmark = pytest.mark.skipif(CHECKOUT is None, reason="SWEEPBENCH_TEST_TAU2 is not set")


@pytest.mark.parametrize("file", sorted(RECORDINGS.glob("*.json*")), ids=lambda file: file.name)
def test_every_run_gets_the_recorded_reward_and_tool_outputs(fleet, tmp_path, file):
    domain = next(name for name in DATA_FILES if name in file.name)
    name, simulations = f"replay-{tmp_path.name}", read_results(file)["simulations"]
    imported = fleet.cli(
        "import", "tau2", CHECKOUT, "--domain", domain, "--tasks", file, "--out", tmp_path
    )
    assert imported.code == 0, imported.stderr
    replay = Replay(simulations)
    with Provider(replay) as provider:
        ran = fleet.cli("run", replay.prepare(tmp_path, provider, name=name), timeout=900)
    assert replay.departures == []
    assert ran.code == 0, ran.stderr

    rows = fleet.db.run("SELECT * FROM runs WHERE sweep = %(name)s", name=name)
    runs = {row.task_id: row for row in rows}
    assert len(runs) == len(simulations)
    for simulation in simulations:
        run, reward = runs[task_id_of(simulation)], simulation["reward_info"]["reward"]
        assert run.outcome == ("passed" if reward == 1 else "failed"), (run.task_id, run.detail)
        outputs = [step["result"] for step in run.trajectory if "result" in step]
        assert outputs == [m["content"] for m in simulation["messages"] if m["role"] == "tool"]


@pytest.mark.parametrize("domain", ["retail", "airline"])
def test_equal_changes_mean_equal_hashes_in_tau2(domain):
    """Gold calls are dropped and shuffled, and then made in our copy and in tau2's own."""
    checkout, folder = Checkout(Path(CHECKOUT)), f"data/tau2/domains/{domain}"
    if not (checkout.root / folder / "db.json").exists():
        pytest.skip(f"this checkout lacks the {domain} database")
    loaded = convert_domain(checkout, domain, checkout.rules()).loaded
    draw, hashes, changes = random.Random(0), [], []
    for task in draw.sample(json.loads(checkout.read(f"{folder}/tasks.json")), 6):
        gold = task["evaluation_criteria"]["actions"]
        for calls in (gold, gold[:-1], draw.sample(gold, len(gold))):
            ours, theirs = World(loaded, None), loaded.modules.environment.get_environment()
            for call in calls:
                ours.make_gold_call(Tau2Action(name=call["name"], arguments=call["arguments"]))
                theirs.get_response(loaded.modules.message.ToolCall(id="", **call))
            changes.append(ours.changes())
            hashes.append(theirs.get_db_hash())
    assert 1 < len(set(hashes)) < len(hashes)
    assert list(map(changes.index, changes)) == list(map(hashes.index, hashes))
