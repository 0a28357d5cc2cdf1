"""A goal's answer after people have changed outcomes."""

from sweepbench.db.outcomes.labels import ReviewLabel
from sweepbench.db.queue.progress import read_progress
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.render.reporting.record import as_record
from sweepbench.review import labels
from tests.support.ablations import run_stage
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import well_behaved
from tests.support.replies import text


def test_a_goals_answer_follows_labels_and_spends_nothing(sweep):
    models = [sweep.provider.model(name) for name in "ab"]
    sweep.script(lambda request: well_behaved(request) if request.model == "a" else text("No."))
    sweep.run(20, goal="best", models=models)
    while run_stage(sweep):
        pass
    runs = [run for run in sweep.rows("runs") if run.outcome != "skipped"]

    def label(model, passed):
        for run in runs:
            if run.model == model:
                labels.give(sweep.db, run.job_id, ReviewLabel(passed, "ann"))
        found = as_record(describe_sweep(sweep.db, sweep.name))
        assert read_progress(sweep.db, sweep.id).state == "finished"
        return found, {(row.model, row.standing, row.settled) for row in sweep.rows("standings")}

    found, standings = label("b", True)
    assert standings == {("a", "contender", False), ("b", "contender", False)}
    assert found["summary"][0].startswith("So far") and "Resume" in found["warnings"][0]

    found, standings = label("a", False)
    assert standings == {("a", "dropped", True), ("b", "best", True)}
    assert found["choice"]["model"] == "b"
    assert found["findings"]["tasks"][0].startswith("b is the best")
