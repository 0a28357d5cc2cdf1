"""A second judge on stored runs."""

import json
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import sweepbench
from sweepbench.analysis.agreement import Agreement
from tests.support.fleet import wait_until
from tests.support.local import wait_for_text
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import call, error, text, verdicts
from tests.support.trial import Hold


def outcomes(fleet, sweep):
    rows = fleet.db.run("SELECT outcome FROM runs WHERE sweep = %(s)s ORDER BY task_id", s=sweep)
    return [row.outcome for row in rows]


def test_outcomes_follow_the_first_judge_until_the_second_is_adopted(fleet, tmp_path):
    def script(request):
        if request.role == "judge":
            return verdicts(request.item not in {"judge": (1,), "strict": (2, 3)}[request.model])
        if request.item == 5 and request.turn == 0:
            return call("look_up", {"item": 0})
        return well_behaved(request)

    with Provider(script) as provider:
        spec = write_sweep(tmp_path, provider, tasks=5, judged=True, name="twice")
        assert fleet.cli("run", spec).code == 0
        first = ["failed", "passed", "passed", "passed", "failed"]
        assert outcomes(fleet, "twice") == first
        strict = json.dumps(provider.model("strict"))

        code, stdout, stderr = fleet.cli("rescore", "twice", "--judge", strict)

        assert code == 0, stderr
        assert "agree on 2 of 5 verdicts (40.0%; Cohen's kappa -0.36)" in stdout
        assert outcomes(fleet, "twice") == first
        kept = fleet.db.run("SELECT judge, adopted FROM all_verdicts WHERE sweep = 'twice'")
        assert Counter(map(tuple, kept)) == {("judge", True): 5, ("strict", False): 5}

        assert fleet.cli("rescore", "twice", "--judge", "strict", "--adopt").code == 0

        assert outcomes(fleet, "twice") == ["passed", "failed", "failed", "passed", "failed"]
        shown = fleet.db.run("SELECT passed FROM verdicts WHERE sweep = 'twice'")
        assert sum(row.passed for row in shown) == 3
        assert "Nothing ran" in fleet.cli("run", spec).stderr
        assert len(provider.seen(role="agent")) == 10
        assert len(provider.seen(model="strict")) == 5


@pytest.mark.slow
def test_a_judge_that_fails_changes_nothing_and_a_rerun_asks_only_for_the_rest(fleet, tmp_path):
    with Provider() as provider:
        assert (
            fleet.cli("run", write_sweep(tmp_path, provider, judged=True, name="flaky")).code == 0
        )
        rescore = ("rescore", "flaky", "--judge", json.dumps(provider.model("second")))

        provider.script = lambda request: error(401)
        assert fleet.cli(*rescore, "--adopt").code == 3
        provider.script = lambda request: text("Hmm.") if request.item == 2 else verdicts(False)
        code, _, stderr = fleet.cli(*rescore)
        assert code == 3
        assert "no verdict on 1 runs" in stderr
        assert outcomes(fleet, "flaky") == ["passed"] * 3

        before = len(provider.requests)
        provider.script = lambda request: verdicts(False)
        assert fleet.cli(*rescore, "--adopt").code == 0
        assert [request.item for request in provider.requests[before:]] == [2]
        assert outcomes(fleet, "flaky") == ["failed"] * 3


@pytest.mark.parametrize(
    ("both", "first_only", "second_only", "neither", "kappa"),
    [(20, 5, 10, 15, 0.4), (3, 0, 0, 2, 1.0), (1, 1, 1, 1, 0.0), (4, 0, 0, 0, None)],
)
def test_kappa(both, first_only, second_only, neither, kappa):
    pairs = [(True, True), (True, False), (False, True), (False, False)]
    counts = Counter(dict(zip(pairs, (both, first_only, second_only, neither), strict=True)))
    assert Agreement(counts).kappa == pytest.approx(kappa)


def verdicts_by_second(fleet, sweep):
    statement = "SELECT FROM all_verdicts WHERE sweep = %(s)s AND judge = 'second' AND passed"
    return len(fleet.db.run(statement, s=sweep))


@pytest.mark.slow
def test_it_goes_on_without_its_command_and_changes_nothing_meanwhile(fleet, tmp_path):
    def results():
        views = ("runs", "pass_rates", "verdicts")
        return [fleet.db.run(f"SELECT * FROM {v} WHERE sweep = 'gone' ORDER BY {v}") for v in views]

    with Provider() as provider:
        spec = write_sweep(tmp_path, provider, tasks=6, judged=True, name="gone")
        assert fleet.cli("run", spec).code == 0
        before, hold = results(), Hold(provider, lambda request: request.model == "second")
        judge = json.dumps(provider.model("second"))
        command = fleet.start("rescore", "gone", "--judge", judge, "--concurrency", "2")
        hold.wait_for(2)
        command.kill()

        assert "still active" in fleet.cli("delete", "gone", "--yes").stderr
        assert len(hold.requests) == 2
        assert results() == before
        hold.release()
        wait_until(lambda: verdicts_by_second(fleet, "gone") == 6, what="all verdicts")
        assert results() == before
        assert len(provider.seen(model="second")) == 6
        assert fleet.cli("delete", "gone", "--yes").code == 0


@pytest.mark.slow
def test_the_fleet_waits_out_an_outage_of_the_judge(fleet, tmp_path):
    with Provider() as provider:
        assert fleet.cli("run", write_sweep(tmp_path, provider, judged=True, name="down")).code == 0
        provider.script = lambda request: error(502)
        judge = json.dumps(provider.model("second", max_retries=1))
        command = fleet.start("rescore", "down", "--judge", judge)
        wait_for_text(command, "second is not answering")
        provider.script = well_behaved
        assert command.wait() == 0, command.log
        assert verdicts_by_second(fleet, "down") == 3


@pytest.mark.slow
def test_ctrl_c_stops_it_and_two_commands_then_pay_for_each_run_once(fleet, tmp_path):
    with Provider() as provider:
        spec = write_sweep(tmp_path, provider, tasks=12, judged=True, name="together")
        assert fleet.cli("run", spec).code == 0
        hold = Hold(provider, lambda request: request.model == "second")
        judge = json.dumps(provider.model("second"))
        command = ("rescore", "together", "--judge", judge, "--concurrency", "2")
        first = fleet.start(*command)
        hold.wait_for(2)
        first.signal(signal.SIGINT)
        assert first.wait() == 130
        hold.release()
        assert "nothing to pause" in fleet.cli("pause", "together").stdout
        assert len(provider.seen(model="second")) == 2

        both = [fleet.start(*command) for _ in range(2)]
        assert [one.wait() for one in both] == [0, 0]
        assert len(provider.seen(model="second")) == verdicts_by_second(fleet, "together") == 12


@pytest.mark.slow
def test_the_fleet_adds_a_scorer_and_status_shows_it_under_way(fleet, tmp_path):
    released = tmp_path / "released"
    (tmp_path / "m.py").write_text(
        "import os, time\n"
        "def item(run):\n"
        f"    while not os.path.exists({str(released)!r}): time.sleep(0.02)\n"
        "    return run.tool_calls[0].arguments['item']\n"
        "def stock(run): return len(run.state)\n"
    )
    with Provider() as provider:
        assert fleet.cli("run", write_sweep(tmp_path, provider, name="numbers")).code == 0
    rescore = ("rescore", "numbers", "--scorer")
    with ThreadPoolExecutor() as pool:
        done = pool.submit(fleet.cli, *rescore, f"{tmp_path}/m.py:item")
        try:
            under_way = "Rescoring by item: 0 of 3 runs done."
            wait_until(lambda: under_way in fleet.cli("status", "numbers").stdout)
        finally:
            released.touch()
    assert done.result().code == 0, done.result().stderr
    assert "Rescoring" not in fleet.cli("status", "numbers").stdout
    gates = [
        fleet.cli("check", "numbers", "--min-score", g).code for g in ("item=2", "item=3", "2")
    ]
    assert gates == [0, 1, 2]
    code, _, stderr = fleet.cli(*rescore, f"{tmp_path}/m.py:stock")
    assert code == 3
    assert "stock reads run.states" in stderr


@pytest.mark.slow
def test_python_adds_a_scorer_and_adopts_a_judge(fleet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in fleet.servers.environment().items():
        monkeypatch.setenv(name, value)
    (tmp_path / "m.py").write_text(
        "def item(run): return run.tool_calls[0].arguments['item']\n"
        "def inverse(run): return 1 / (item(run) - 1)\n"
    )
    with Provider() as provider:
        sweep = sweepbench.run(write_sweep(tmp_path, provider, judged=True, name="python"))
        [mean] = sweepbench.rescore(sweep, scorers="m.py:item").scores
        assert (mean.name, mean.mean, mean.scored) == ("item", 2, 3)
        with pytest.raises(sweepbench.SweepbenchError, match="unknown for 1 of 3 runs"):
            sweepbench.rescore(sweep, scorers=["m.py:inverse"])
        rescored = sweepbench.rescore(sweep, scorers="m.py:inverse", allow_incomplete=True)
        assert (rescored.scores[0].mean, len(rescored.unknowns)) == (0.75, 1)

        provider.script = lambda request: verdicts(request.item != 2)
        rescored = sweepbench.rescore("python", judge=provider.model("strict"), adopt=True)
    assert (rescored.judge, rescored.agreement.agreed) == ("strict", 2)
    assert outcomes(fleet, "python") == ["passed", "failed", "passed"]
