"""`rescore` and `audit` wait out an outage of their judge."""

import itertools

import pytest

from sweepbench.audit.judge import open_judge
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import judge_error
from sweepbench.settings import Timing
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.task import Task
from tests.support.one_thread import TIMING
from tests.support.provider import well_behaved
from tests.support.replies import error
from tests.support.scoring import run_replying

TASK = Task(task_id="t", task_class="c", prompt="Hi.", acceptance_criteria={"kind": "Is kind."})


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(Timing, "from_environment", lambda: TIMING)


def down_for(requests):
    numbers = itertools.count()
    return lambda request: error(502) if next(numbers) < requests else well_behaved(request)


def verdicts_by_other(sweep):
    return [row.passed for row in sweep.rows("all_verdicts", "job_id") if row.judge == "other"]


def test_rescoring_outlasts_an_outage(sweep):
    sweep.run(3, judged=True)
    sweep.provider.script = lambda _: error(502)
    held_back = sweep.rescore(max_retries=1)
    assert (held_back.unfinished, held_back.pause_reason) == (3, None)
    assert "502" in held_back.outage_reason
    sweep.provider.script = well_behaved
    assert sweep.rescore(max_retries=1).unfinished == 0
    assert verdicts_by_other(sweep) == [True] * 3


def test_requests_that_fail_while_the_judge_is_up_are_not_waited_for(sweep):
    sweep.run(3, judged=True)
    sweep.provider.script = lambda r: error(502) if r.criteria else well_behaved(r)
    assert sweep.rescore(max_retries=1).unfinished == 0
    assert not any(verdicts_by_other(sweep))


def test_an_outage_past_the_limit_stops_rescoring(sweep):
    sweep.run(3, judged=True)
    sweep.provider.script = lambda _: error(502)
    *_, progress = (sweep.rescore(max_retries=1, max_outage_seconds=0.001) for _ in range(2))
    assert "max_outage_seconds" in progress.pause_reason


def audit_verdicts(sweep, script, **fields):
    sweep.provider.script = script
    model = ModelSpec(**sweep.provider.model(max_retries=1, **fields))
    with open_judge(sweep.runtime.servers, model, None) as judge:
        return judge(TASK, run_replying("Hello."))


def test_an_audit_outlasts_an_outage(sweep):
    assert [score.value for score in audit_verdicts(sweep, down_for(8))] == [True]


def test_an_audit_does_not_wait_for_a_request_that_fails_while_the_judge_is_up(sweep):
    verdicts = audit_verdicts(sweep, lambda r: error(502) if r.criteria else well_behaved(r))
    assert "after 2 tries" in judge_error(verdicts)


def test_an_outage_past_the_limit_stops_an_audit(sweep):
    with pytest.raises(SweepbenchError, match="max_outage_seconds"):
        audit_verdicts(sweep, lambda _: error(502), max_outage_seconds=0.01)
