"""A rescoring's jobs share the sweep's budget, and leave its own jobs alone."""

from sweepbench.db import sweeps
from sweepbench.db.queue import dispatch, rescorings
from sweepbench.review import rescoring
from sweepbench.spec.model import ModelSpec
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import well_behaved
from tests.support.replies import error

FREE = {"price": {"input": 0, "output": 0}, "max_output_tokens": 100}


def test_the_sweeps_budget_stops_it(sweep):
    sweep.run(3, FREE, judged=True, judge=sweep.provider.model("judge", **FREE), budget_usd=0.5)
    progress = sweep.rescore(price={"input": 0, "output": 10_000}, max_output_tokens=100)
    assert (progress.unfinished, sweep.provider.seen(model="other")) == (3, [])
    assert "budget of $0.50 is used up" in progress.pause_reason


def test_a_paused_sweep_is_rescored_and_none_of_its_own_jobs_runs(sweep):
    sweep.submit(3, judged=True)
    sweep.probe()
    first, *others = sweep.queue()
    sweep.attempt(first)
    sweeps.pause_if_active(sweep.db, sweep.id)
    assert sweep.rescore().unfinished == 0
    assert [sweep.attempt(job_id) for job_id in others] == [None, None]
    assert [run.outcome for run in sweep.rows("runs", "job_id")] == ["passed", *["pending"] * 2]
    assert [(c.job_id, c.called_model) for c in sweep.calls("judge")] == [
        (first, "judge"),
        (first, "other"),
    ]


def test_a_refused_key_stops_it_until_it_is_started_again(sweep):
    sweep.run(2, judged=True)
    sweep.provider.script = lambda _: error(401)
    assert sweep.rescore().pause_reason
    sweep.provider.script = well_behaved
    progress = sweep.rescore()
    assert (progress.unfinished, progress.pause_reason) == (0, None)


def test_only_its_pool_takes_a_job_and_a_lost_lease_is_taken_back(sweep):
    sweep.run(judged=True)
    with sweep.db.transaction() as tx:
        judge = ModelSpec(**sweep.provider.model("other"))
        _, rescoring_id = rescoring.start(tx, sweep.id, judge, "ours", 1)
        [job_id] = rescorings.queue_pending(tx, rescoring_id, 1)
    assert rescorings.claim_if_queued(sweep.db, job_id, "w", "theirs", 0) is None
    assert rescorings.claim_if_queued(sweep.db, job_id, "w", "ours", 0)
    with sweep.db.transaction() as tx:
        assert dispatch.take_back_expired(tx, dispatch.read_fleet(tx).now) == [
            (sweep.name, job_id, 1)
        ]
        assert [*rescorings.queue_pending(tx, rescoring_id, 1)] == [job_id]
