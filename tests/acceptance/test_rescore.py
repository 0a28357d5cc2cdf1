"""A second judge on stored runs."""

import json
from collections import Counter

import pytest

from sweepbench.analysis.agreement import Agreement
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


@pytest.mark.slow
def test_two_rescores_at_once_pay_for_each_run_once(fleet, tmp_path):
    with Provider(well_behaved) as provider:
        spec = write_sweep(tmp_path, provider, tasks=12, judged=True, name="together")
        assert fleet.cli("run", spec).code == 0
        hold = Hold(provider, lambda request: request.model == "second")
        command = ("rescore", "together", "--judge", json.dumps(provider.model("second")))
        first = fleet.start(*command)
        hold.wait_for(1)
        second = fleet.start(*command)
        wait_for_text(second, "Another rescore")
        hold.release()
        assert (first.wait(), second.wait()) == (0, 0)
        assert sum(request.model == "second" for request in provider.seen(role="judge")) == 12
