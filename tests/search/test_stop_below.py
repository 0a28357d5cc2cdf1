"""`stop_below`, with each cell's outcomes set directly."""

from types import SimpleNamespace

import pytest

from sweepbench.db import sweeps
from sweepbench.db.connection import Transaction
from sweepbench.db.queue import dispatch
from sweepbench.loading.load import load_study
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from sweepbench.search.driver import advance_sweeps
from tests.support.provider import write_sweep

SIMULATED = SimpleNamespace(model=lambda name="a": {"name": name, "provider": "sim"})


class Sweep:
    def __init__(self, db, folder):
        self.db, self.folder = db, folder

    def submit(self, **changes):
        spec = {"name": "s", "tasks": 10, "domain_counts": [1, 2, 3], "stop_below": 0.1} | changes
        study = load_study(write_sweep(self.folder, SIMULATED, **spec))
        self.id = submit(self.db, make_plan(study)).sweep_id
        self.advance()

    def advance(self):
        with self.db.engine.connect() as connection:
            advance_sweeps(Transaction(connection))

    def finish(self, where, outcomes=()):
        """The first jobs get the outcomes, and the rest fail."""
        ids = [row[0] for row in self.db.run(f"SELECT job_id FROM runs WHERE {where} ORDER BY 1")]
        for place, job_id in enumerate(ids):
            self.db.run(
                "UPDATE store.jobs SET state = %(state)s, reason = 'any' WHERE id = %(id)s",
                state=outcomes[place] if place < len(outcomes) else "failed",
                id=job_id,
            )
        self.advance()

    def states(self, where="true"):
        """Of each cell, smallest first: whether its jobs are skipped, kept waiting, or run."""
        with self.db.transaction() as tx:
            for queue in dispatch.read_model_queues(tx):
                dispatch.queue_pending(tx, queue.model_id, 1000)
            rows = tx.run(
                f"""
                SELECT CASE WHEN bool_or(j.state = 'skipped') THEN 'skipped'
                            WHEN bool_or(j.state = 'pending') THEN 'waiting' ELSE 'open' END
                FROM runs JOIN store.jobs j ON j.id = job_id WHERE {where}
                GROUP BY domain_count ORDER BY domain_count
                """
            )
            tx.run("UPDATE store.jobs SET state = 'pending' WHERE state = 'queued'")
        return [state for (state,) in rows]

    def count(self, outcome):
        return len(self.db.run("SELECT FROM runs WHERE outcome = %(o)s", o=outcome))


@pytest.fixture
def sweep(db, tmp_path):
    return Sweep(db, tmp_path)


def test_one_model_is_dropped_while_the_other_goes_on(sweep):
    sweep.submit(models=[SIMULATED.model("a"), SIMULATED.model("b")])
    assert sweep.states("model = 'a'") == ["open", "waiting", "waiting"]

    sweep.finish("model = 'a' AND domain_count = 1")
    sweep.finish("model = 'b' AND domain_count = 1", ["passed"])

    assert sweep.states("model = 'a'") == ["open", "skipped", "skipped"]
    assert sweep.states("model = 'b'") == ["open", "open", "waiting"]
    assert sweep.count("skipped") == 20


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("outcomes", "state"),
    [
        (["error"], "open"),
        (["unjudged"], "open"),
        (["error"] * 10, "open"),
        (["unsupported"] * 10, "open"),
        (["unsupported"] * 9, "skipped"),
        (["pending"], "waiting"),
    ],
)
def test_only_the_models_own_failures_trigger_it(sweep, outcomes, state):
    sweep.submit()
    sweep.finish("domain_count = 1", outcomes)
    assert sweep.states()[1] == state


def test_a_rate_exactly_at_the_threshold_is_not_under_it(sweep):
    sweep.submit(tasks=30, repeats=3)
    sweep.finish("domain_count = 1", ["passed"] * 9)
    assert sweep.states()[1] == "open"


def test_each_position_follows_the_control_and_then_itself(sweep):
    sweep.submit(positions=["middle", "last"])
    sweep.finish("domain_count = 1", ["passed"] * 5)
    sweep.finish("domain_count = 2 AND position = 'last'")
    sweep.finish("domain_count = 2 AND position = 'middle'", ["passed"] * 5)

    assert sweep.states("position = 'last'") == ["open", "skipped"]
    assert sweep.states("position = 'middle'") == ["open", "open"]


def test_a_position_that_stops_does_not_stop_another(sweep):
    sweep.submit(positions=["middle", "last"], domain_counts=[1, 2, 3, 4, 5])
    sweep.finish("domain_count = 1", ["passed"])
    sweep.finish("domain_count = 2 AND position = 'last'")
    for count, outcomes in ((2, ["passed"]), (3, ["passed"]), (4, [])):
        sweep.finish(f"domain_count = {count} AND position = 'middle'", outcomes)

    assert sweep.states("position = 'last'") == ["open", "skipped", "skipped", "skipped"]
    assert sweep.states("position = 'middle'") == ["open", "open", "open", "skipped"]


def test_skips_are_worked_out_afresh_when_the_sweep_changes(sweep, db):
    sweep.submit(stop_below=0.5)
    sweep.finish("domain_count = 1", ["passed"] * 3)
    assert (sweep.count("skipped"), db.run("SELECT state FROM sweeps")[0].state) == (20, "finished")

    sweep.submit(stop_below=0.4)
    assert sweep.count("skipped") == 20

    sweep.submit(stop_below=0.3)
    assert (sweep.states(), sweep.count("pending")) == (["open", "open", "waiting"], 20)


def test_a_retry_that_fails_can_trigger_it(sweep, db):
    sweep.submit()
    sweep.finish("domain_count = 1", ["error"])

    db.atomically(lambda tx: sweeps.retry(tx, sweep.id))
    sweep.finish("domain_count = 1")

    assert sweep.states() == ["open", "skipped", "skipped"]


def test_a_job_that_comes_back_to_a_skipped_cell_is_skipped(sweep, db):
    sweep.submit(stop_below=None)
    sweep.finish("domain_count = 1")
    db.run("UPDATE store.jobs SET state = 'queued' WHERE id = 30")
    sweep.submit()

    db.run("UPDATE store.jobs SET state = 'pending' WHERE id = 30")
    sweep.advance()

    assert (sweep.count("skipped"), db.run("SELECT state FROM sweeps")[0].state) == (20, "finished")
