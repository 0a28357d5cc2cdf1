"""On a shared fleet, a sweep's jobs go only to the workers of its pool."""

import json
import threading
import time

import pytest
from typer.testing import CliRunner

from sweepbench.cli import build_app
from sweepbench.db import models
from sweepbench.db.queue import jobs, pools
from sweepbench.loading.load import load_study
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from tests.support.fleet import wait_until
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import Provider, well_behaved, write_sweep

KEYS = {"default": "sk-default-9Qw3Zk7Lp2", "red": "sk-red-5Tn8Vb2Xc6"}


@pytest.fixture(scope="module")
def fleet_environment():
    return {"TEAM_KEY": KEYS["default"], "SHARED_KEY": "sk-shared-3Hj6Mf9Rd4"}


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


def finish(fleet, *names):
    states = "SELECT count(*) FROM sweeps WHERE state = 'finished' AND sweep = ANY (%(names)s)"
    wait_until(lambda: fleet.db.run(states, names=list(names))[0][0] == len(names))


def start_red_worker(fleet):
    if not any(name.startswith("red.") for name in fleet.live_workers()):
        fleet.start_worker(pool="red", environment={"TEAM_KEY": KEYS["red"]})
        fleet.wait_for_workers(2)


def test_a_sweep_waits_for_its_pool_and_says_so_and_no_key_crosses(fleet, provider, tmp_path):
    for name, pool in [("red", {"pool": "red"}), ("default", {})]:
        model = provider.model(api_key_env="TEAM_KEY")
        task = {"prompt": f"How many of item 1 has team {name}?"}
        task["expected_tool_calls"] = [{"name": "look_up"}]
        code, _, stderr = fleet.cli(
            "submit", write_sweep(tmp_path / name, provider, task=task, models=[model], **pool)
        )
        assert (code, "worker --pool red" in " ".join(stderr.split())) == (0, name == "red")
    finish(fleet, "default")
    status = json.loads(fleet.cli("status", "red", "--json").stdout)
    assert (status["pool"], status["workers"], status["outcomes"]["pending"]) == ("red", 0, 3)
    assert "no workers running in the pool red" in status["waiting"][0]

    start_red_worker(fleet)
    finish(fleet, "red")

    sent = {("red" in r.text, r.headers["authorization"]) for r in provider.seen(role="agent")}
    assert sent == {(name == "red", f"Bearer {key}") for name, key in KEYS.items()}
    groups = [group for (group,) in fleet.db.run("SELECT limit_group FROM store.models")]
    assert len(set(groups)) == 2
    assert not any(key[-10:] in group for key in KEYS.values() for group in groups)


@pytest.mark.slow
def test_two_pools_that_hold_one_key_share_its_limit(fleet, provider, tmp_path):
    start_red_worker(fleet)
    alone, overlaps = threading.Lock(), []

    def answer(request):
        overlaps.append(alone.locked())
        with alone:
            time.sleep(0.02)
        return well_behaved(request)

    provider.script = answer
    limited = provider.model(api_key_env="SHARED_KEY", limits={"concurrent": 1})
    for pool in KEYS:
        spec = write_sweep(tmp_path / f"limited-{pool}", provider, 12, models=[limited], pool=pool)
        submit(fleet.db, make_plan(load_study(spec)))
    finish(fleet, "limited-default", "limited-red")

    groups = "SELECT DISTINCT limit_group FROM store.models WHERE concurrent = 1"
    assert len(fleet.db.run(groups)) == 1
    assert overlaps == [False] * (2 + 48)


@pytest.mark.slow
def test_a_spec_cannot_take_another_teams_jobs_to_its_pool_but_resume_moves_them(
    fleet, provider, tmp_path
):
    theirs = write_sweep(tmp_path / "a", provider, name="nightly", pool="gone")
    ours = write_sweep(tmp_path / "b", provider, name="nightly", models=[provider.model("ours")])
    assert fleet.cli("submit", theirs).code == 0

    code, _, stderr = fleet.cli("submit", ours, "--pool", "default")

    assert (code, "belongs to gone" in stderr, provider.requests) == (2, True, [])
    assert fleet.cli("resume", "nightly", "--pool", "default").code == 0
    finish(fleet, "nightly")


def test_the_pool_that_a_sweep_has_left_can_neither_take_its_jobs_nor_pause_it(sweep):
    sweep.submit(tasks=1)
    sweep.probe()
    [job_id] = sweep.queue()
    [(model_id,)] = sweep.db.run("SELECT id FROM store.models WHERE sweep_id = %(s)s", s=sweep.id)

    sweep.db.atomically(lambda tx: pools.move(tx, sweep.id, "new"))
    models.pause(sweep.db, model_id, "default", "the old key was refused.")

    assert models.is_ready(sweep.db, model_id)
    assert sweep.queue() == [job_id]
    assert jobs.claim_if_queued(sweep.db, job_id, "old", "default", 60) is None
    assert jobs.claim_if_queued(sweep.db, job_id, "new", "new", 60) is not None


@pytest.mark.parametrize("command", [("worker",), ("run", "demo"), ("resume", "any")])
def test_a_name_that_cannot_be_a_pool_is_refused(command):
    result = CliRunner().invoke(build_app(), [*command, "--pool", "team a"])

    assert "cannot name a pool" in str(result.exception)
