"""The search for the domain count at which a model breaks."""

from collections import Counter

import pytest

from sweepbench.db import sweeps
from sweepbench.render.terminal.summary import print_summary
from sweepbench.spec.seeded import seeded_order
from tests.search.harness import SEARCH, by_model, falls_at, race


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("count", "point", "claim"),
    [
        (5, (3, 5, 5, 5), "a holds 60% at 3 domains, and falls under it at 5."),
        (1, (None, 1, 1, 1), "a is under 60% at 1 domain, and holds at no fewer."),
        (9, (8, None, None, None), "a holds 60% up to 8 domains."),
    ],
)
def test_a_search_finds_the_break_on_few_runs(sweep, count, point, claim):
    sweep.run(falls_at(count), **SEARCH)

    assert (sweep.point, sweep.findings[0]) == (point, claim)
    assert sweep.progress.complete
    assert sweep.progress.jobs["skipped"] >= 270


@pytest.mark.slow
def test_the_same_spec_without_its_goal_fills_in_the_rest(sweep):
    sweep.run(falls_at(5), **SEARCH)
    done = sweep.rows("runs", "job_id, outcome")
    assert set(sweep.rows("pass_rates", "stopped_early")) == {(True,)}

    sweep.submit(**SEARCH)
    assert (sweep.progress.state, sweep.rows("runs", "job_id, outcome")) == ("finished", done)

    sweep.submit(domain_counts=SEARCH["domain_counts"])
    assert sweep.step(falls_at(5)) == sum(outcome == "skipped" for _, outcome in done)
    assert set(sweep.rows("pass_rates", "scored, stopped_early")) == {(60, False)}
    assert sweep.rows("breaking_points", "model") == []

    sweep.run(falls_at(5), **SEARCH)
    assert (sweep.point, sweep.progress.jobs["skipped"]) == ((3, 5, 5, 5), 0)


def test_a_curve_that_recovers_is_called_unsteady(sweep, capsys):
    sweep.run(lambda run: "failed" if run.domain_count == 2 else "passed", **SEARCH)

    assert sweep.point == (1, 2, 2, 2)
    assert sweep.rows("breaking_points", "falls_steadily, recovers_at") == [(False, 3)]
    assert "does not fall steadily" in sweep.findings[0]
    print_summary(sweep.db, "s")
    assert "does not fall steadily" in capsys.readouterr().out


def test_each_position_and_axis_value_has_its_own_breaking_point(sweep):
    def outcome(run):
        is_cold = run.axes["params.temperature"] == 0
        return falls_at({"first": 5, "last": 2}[run.position] if is_cold else 8)(run)

    sweep.run(outcome, **SEARCH, positions=["first", "last"], axes={"params.temperature": [0, 1]})

    found = sweep.rows("breaking_points", "axes::text, position, holds_at, breaks_at", "1, 2")
    assert [row[1:] for row in found] == [
        *[("first", 3, 5), ("last", 1, 2)],
        *[("first", 5, 8), ("last", 5, 8)],
    ]


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("beyond", "row"),
    [("unsupported", (3, None, 5)), ("error", (3, None, None)), ("unjudged", (3, None, None))],
)
def test_counts_without_a_verdict_neither_break_nor_hold(sweep, beyond, row):
    sweep.run(lambda run: "passed" if run.domain_count < 5 else beyond, **SEARCH)

    assert sweep.rows("breaking_points", "holds_at, breaks_at, unsupported_from") == [row]


def test_a_retry_or_a_new_count_makes_it_search_again(sweep, db):
    sweep.run(lambda run: "passed" if run.domain_count < 5 else "error", **SEARCH)

    db.atomically(lambda tx: sweeps.retry(tx, sweep.id))
    sweep.play(falls_at(4))
    assert (sweep.point, sweep.progress.complete) == ((3, 5, 5, 5), True)

    sweep.run(falls_at(4), **SEARCH | {"domain_counts": [4]})
    assert sweep.point == (3, 4, 4, 4)


def test_more_tasks_and_repeats_join_one_seeded_order(sweep, db):
    sweep.run(by_model(a="passed", b="passed"), **race("a", "b"), tasks=10, repeats=1)
    sweep.submit(**race("a", "b"))

    first_look = db.run(
        """
        SELECT t.task_id, j.repeat FROM store.jobs j JOIN store.tasks t ON t.key = j.task_key
        WHERE j.look = 1
        """
    )
    first_tasks = seeded_order([f"t{number}" for number in range(1, 31)], 0)[:12]
    assert Counter(map(tuple, first_look)) == {(task, 1): 2 for task in first_tasks}
    sweep.play(by_model(a="passed", b="passed"))
    assert sweep.progress.jobs == {"passed": 120}
