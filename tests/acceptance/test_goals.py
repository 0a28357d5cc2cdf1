"""Each goal from `run` to its answer on a fleet whose scheduler is killed on the way."""

from collections import Counter

import pytest

from tests.support.fleet import wait_until
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import text
from tests.support.trial import Hold, bare_fleet, living, staff  # noqa: F401


def run_through_a_death(fleet, provider, spec, name):
    """The scheduler dies with the first look in flight, and is replaced once that has ended."""
    staff(fleet)
    hold = Hold(provider, lambda request: request.role == "agent")
    run = fleet.start("run", spec)
    wait_until(lambda: hold.requests, what="the first look")
    for scheduler in living(fleet.schedulers):
        scheduler.kill()
    hold.release()
    live = "SELECT FROM store.jobs WHERE state = 'running'"
    wait_until(lambda: not fleet.db.run(live), what="the jobs in flight to end")
    assert run.is_running

    staff(fleet)
    assert run.wait() == 0
    rows = fleet.db.run("SELECT outcome FROM runs WHERE sweep = %(name)s", name=name)
    outcomes = Counter(row.outcome for row in rows)
    first_calls = [request for request in provider.seen(role="agent") if request.turn == 0]
    assert len(first_calls) == outcomes["passed"] + outcomes["failed"]
    return run.log, outcomes


def test_a_breaking_point_is_found(fleet, tmp_path):
    def script(request):
        domains = request.messages[0]["content"].count("\n# ")
        is_lost = request.role == "agent" and domains >= 5
        return text("I give up.") if is_lost else well_behaved(request)

    with Provider(script) as provider:
        goal = {"goal": {"breaking_point": 0.6}, "domain_counts": [1, 3, 7, 9]}
        spec = write_sweep(tmp_path, provider, 30, name="search", **goal)
        printed, outcomes = run_through_a_death(fleet, provider, spec, "search")

    assert outcomes == {"passed": 12, "failed": 12, "skipped": 96}
    [row] = fleet.db.run("SELECT holds_at, breaks_at, breaks_from, breaks_to FROM breaking_points")
    assert tuple(row) == (3, 7, 7, 7)
    assert "holds 60% at 3 domains, and falls under it at 7." in printed


@pytest.mark.slow
def test_the_best_is_found(fleet, tmp_path):
    def script(request):
        is_lost = request.role == "agent" and "weak" in request.model
        return text("I give up.") if is_lost else well_behaved(request)

    with Provider(script) as provider:
        models = [provider.model("weak"), provider.model("strong")]
        spec = write_sweep(tmp_path, provider, 40, name="race", models=models, goal="best")
        printed, outcomes = run_through_a_death(fleet, provider, spec, "race")

    assert outcomes == {"passed": 12, "failed": 12, "skipped": 56}
    standings = dict(fleet.db.run("SELECT model, standing FROM standings"))
    assert standings == {"weak": "dropped", "strong": "best"}
    assert "strong is the best at 1 domain." in printed
