"""`rescore` and `audit` wait out an outage of their judge, as workers do."""

import itertools
import threading

import pytest

from sweepbench.audit.judge import open_judge
from sweepbench.db import sweeps
from sweepbench.db.outcomes.rescoring import judged_runs
from sweepbench.llm.faults import Blocked
from sweepbench.records.runs import Answer
from sweepbench.settings import Timing
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.task import Task
from sweepbench.worker.rescore import Rescoring, enrol_judge
from tests.support.one_thread import TIMING
from tests.support.provider import well_behaved
from tests.support.replies import error

TASK = Task(task_id="t", task_class="c", prompt="Hi.", acceptance_criteria={"kind": "Is kind."})


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(Timing, "from_environment", lambda: TIMING)


def down_for(requests):
    numbers = itertools.count()
    return lambda request: error(502) if next(numbers) < requests else well_behaved(request)


def rescore(sweep, script, **fields):
    """Each run's error, or None if it got its verdicts."""
    sweep.run(3, judged=True)
    sweep.provider.script = script
    other = ModelSpec(**sweep.provider.model("other", max_retries=1, **fields))
    judge_id = enrol_judge(sweep.db, sweeps.load(sweep.db, sweep.id), other)
    Rescoring(sweep.runtime.servers, sweep.id, judge_id, other).judge_all(2, lambda *_: None)
    return [run.judgements[judge_id].error for run in judged_runs(sweep.db, sweep.id)]


def test_rescoring_outlasts_an_outage_and_leaves_no_heartbeat(sweep):
    before = set(threading.enumerate())
    assert rescore(sweep, down_for(12)) == [None] * 3
    assert "heartbeat" not in {thread.name for thread in set(threading.enumerate()) - before}


def test_requests_that_fail_while_the_judge_is_up_are_not_waited_for(sweep):
    errors = rescore(sweep, lambda r: error(502) if r.criteria else well_behaved(r))
    assert ["after 2 tries" in message for message in errors] == [True] * 3


def test_an_outage_past_the_limit_stops_rescoring(sweep):
    with pytest.raises(Blocked, match="max_outage_seconds"):
        rescore(sweep, lambda _: error(502), max_outage_seconds=0.01)


def test_an_audit_outlasts_an_outage(sweep):
    sweep.provider.script = down_for(8)
    model = ModelSpec(**sweep.provider.model(max_retries=1))
    with open_judge(sweep.runtime.servers, model, None) as ask:
        assert ask(TASK, Answer("Hello.")).error is None
