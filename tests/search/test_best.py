"""The race for the best model."""

from collections import Counter

import pytest

from sweepbench.db import sweeps
from sweepbench.errors import InputError
from sweepbench.render.status import needs_attention
from sweepbench.search.driver import reconsider, revise_answer
from tests.search.harness import Sweep, by_model, race


def test_a_race_drops_the_weak_and_names_a_best_only_when_it_is_alone(sweep):
    sweep.run(by_model(a="passed", b="passed", c="failed"), **race("a", "b", "c"))
    assert sweep.rows("standings", "standing, scored, stopped_early", "model") == [
        ("contender", 60, False),
        ("contender", 60, False),
        ("dropped", 12, True),
    ]
    assert sweep.findings[0].startswith("a leads at 1 domain, but is not clearly better than b.")


def test_a_model_that_joins_late_runs_the_same_tasks(sweep):
    sweep.run(by_model(a="failed", b="passed"), **race("a", "b"))
    assert sweep.standings == {"a": "dropped", "b": "best"}

    sweep.run(by_model(c="failed"), **race("c"))

    assert sweep.standings == {"a": "dropped", "b": "best", "c": "dropped"}
    ran = Counter(
        task for task, outcome in sweep.rows("runs", "task_id, outcome") if outcome != "skipped"
    )
    assert list(ran.values()) == [3] * 12


@pytest.mark.sample(1)
@pytest.mark.parametrize("fault", ["error", "unjudged"])
def test_faults_drop_neither_their_model_nor_its_rivals(sweep, fault):
    sweep.run(by_model(a="passed", b=fault), **race("a", "b"))
    assert sweep.standings == {"a": "contender", "b": "contender"}

    other = Sweep(sweep.db, sweep.folder, "other")
    other.run(by_model(a="failed", b=fault), **race("a", "b"))
    assert other.standings == {"a": "contender", "b": "contender"}


def test_a_model_that_fits_no_task_is_out_of_the_race(sweep):
    sweep.run(by_model(a="unsupported", b="passed"), **race("a", "b"))

    assert sweep.standings == {"a": "dropped", "b": "best"}
    assert "No task fits a." in sweep.findings[0]


def test_changed_verdicts_reopen_a_race_but_wait_for_the_user(sweep, db):
    sweep.run(by_model(a="passed", b="failed"), **race("a", "b"))
    db.atomically(lambda tx: reconsider(tx, sweep.id, "under the same verdicts"))
    assert (sweep.progress.state, sweep.standings["b"]) == ("finished", "dropped")

    db.run("UPDATE store.jobs SET state = 'passed' WHERE state = 'failed'")
    db.atomically(lambda tx: reconsider(tx, sweep.id, "under the adopted judge"))

    assert sweep.progress.pause_reason == "under the adopted judge, the goal skips fewer jobs."
    assert sweep.standings == {"a": "contender", "b": "contender"}
    assert sweep.findings[0].startswith("So far, ")


def test_a_race_that_labels_have_reopened_goes_on_when_resumed(sweep, db):
    sweep.run(by_model(a="passed", b="failed"), **race("a", "b"))
    (job_id,), *_ = db.run(
        "UPDATE store.jobs SET state = 'passed' WHERE state = 'failed' RETURNING id"
    )
    db.atomically(lambda tx: revise_answer(tx, job_id))
    assert sweep.step(lambda run: "passed") == 0

    db.atomically(lambda tx: sweeps.resume(tx, sweep.id))
    sweep.play(lambda run: "passed")

    assert (sweep.progress.state, sweep.progress.jobs) == ("finished", {"passed": 120})


def test_verdicts_changed_in_mid_race_bring_a_dropped_model_back(sweep, db):
    sweep.submit(**race("a", "b", "c"))
    for _ in range(2):
        sweep.step(by_model(a="passed", b="passed", c="failed"))
    assert sweep.progress.jobs["skipped"] == 48

    db.run("UPDATE store.jobs SET state = 'passed' WHERE state = 'failed'")
    sweep.play(lambda run: "passed")

    assert (sweep.progress.state, sweep.progress.jobs) == ("finished", {"passed": 180})


def test_a_race_rests_while_a_rival_is_paused_but_not_between_looks(sweep, db):
    sweep.submit(**race("a", "b"))
    sweep.step(by_model(a="passed", b="passed"))
    assert not sweep.progress.at_rest
    assert [model.held_by_policy for model in sweep.progress.models] == [48, 48]

    db.run("UPDATE store.models SET state = 'paused', pause_reason = 'No key.' WHERE name = 'b'")
    sweep.play(by_model(a="passed"))

    assert (sweep.progress.at_rest, sweep.progress.complete) == (True, False)
    assert "The race waits for the paused model, and holds back a." in needs_attention(
        sweep.progress
    )


def test_the_oracle_is_not_let_into_a_race(sweep):
    with pytest.raises(InputError, match="the oracle would win"):
        sweep.plan(**race("a", "b"), agents=["react", "oracle"])
