"""What holds for any goal: the order of results, pauses and cancels."""

import random

import pytest

from sweepbench.db import sweeps
from tests.search.harness import SEARCH, Sweep, by_model, falls_at, race


@pytest.mark.sample(1)
@pytest.mark.parametrize("spec", [SEARCH, race("a", "b", "c")])
def test_the_order_in_which_jobs_end_changes_no_decision(db, tmp_path, spec):
    def outcome(run):
        rate = {"a": 0.9, "b": 0.6, "c": 0.2}[run.model] - 0.08 * run.domain_count
        dice = random.Random(f"{run.model} {run.domain_count} {run.task_id} {run.repeat}")
        return "passed" if dice.random() < rate else "failed"

    results = []
    for most in (1000, 3):
        sweep = Sweep(db, tmp_path, f"by-{most}")
        sweep.submit(**spec)
        sweep.play(outcome, most)
        columns = "model, domain_count, task_id, repeat, outcome"
        results.append(sweep.rows("runs", columns, columns))

    assert results[0] == results[1]
    assert {row[-1] for row in results[0]} == {"passed", "failed", "skipped"}


def test_a_paused_model_holds_no_other_models_search(sweep, db):
    sweep.submit(**race("a", "b") | SEARCH)
    db.run("UPDATE store.models SET state = 'paused', pause_reason = 'No key.' WHERE name = 'b'")
    sweep.step(falls_at(5))
    assert not sweep.progress.at_rest

    sweep.play(falls_at(5))

    assert (sweep.progress.at_rest, sweep.point) == (True, (3, 5, 5, 5))


def test_a_pause_or_a_cancel_loses_no_answer(sweep, db):
    sweep.submit(**race("a", "b"), tasks=6)
    db.atomically(lambda tx: sweeps.cancel(tx, sweep.id))
    db.atomically(lambda tx: sweeps.resume(tx, sweep.id))
    sweep.step(by_model(a="passed", b="failed"))
    sweeps.pause_if_active(db, sweep.id)

    db.atomically(lambda tx: sweeps.resume(tx, sweep.id))
    sweep.play(by_model())

    assert sweep.rows("standings", "standing, settled") == [("best", True), ("dropped", True)]


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("spec", "view"), [(SEARCH, "breaking_points"), (race("a", "b"), "standings")]
)
def test_an_answer_is_not_settled_while_its_jobs_are_cancelled(sweep, db, spec, view):
    sweep.submit(**spec)
    sweep.step(lambda run: "error" if run.task_id < "t2" else "passed")
    db.atomically(lambda tx: sweeps.cancel(tx, sweep.id))

    assert db.atomically(lambda tx: sweeps.retry(tx, sweep.id))
    sweep.play(lambda run: "passed")

    assert set(sweep.rows(view, "settled")) == {(False,)}
