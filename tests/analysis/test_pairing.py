"""Tasks pair when they ask and check the same, whatever they are called and wherever they are."""

import random
from dataclasses import replace

import pytest

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.gating.gates import Gates
from sweepbench.db.reading.runs import other_runs
from sweepbench.errors import Exit
from sweepbench.render.comparing.comparison import compare
from sweepbench.render.comparing.history import read_history
from sweepbench.render.gating.checked import check
from tests.support.stored import runs_of, store_sweep, task

LATER = "s-20300101-000000-000"
PLAN = [{"tool_name": "f"}]


def runs(letters, dataset="tasks", **fields):
    return [
        run
        for n, letter in enumerate(letters)
        for run in runs_of(task(f"t{n}", **fields), letter, dataset=dataset)
    ]


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("dataset", "labels"),
    [
        ("tasks", {"tags": ["hard"]}),
        ("tasks", {"task_class": "other", "task_type": "new"}),
        ("renamed", {"task_class": "renamed"}),
        ("renamed", {"task_class": "renamed", "tags": ["hard"], "metadata": {"owner": "ann"}}),
    ],
)
def test_relabelled_tasks_that_now_fail_are_a_regression(db, dataset, labels):
    [first, *_] = store_sweep(db, "s", runs("P" * 20))
    store_sweep(db, LATER, runs("F" * 18, dataset, **labels) + runs("P" * 20, dataset)[18:])
    assert check(db, LATER, Gates(baseline="s")).exit_code == Exit.GATE_FAILED
    narrowed = Gates(baseline="s", task_classes=(labels.get("task_class", "general"),))
    assert check(db, LATER, narrowed).exit_code == Exit.GATE_FAILED
    compared = compare(db, Side("s"), Side(LATER))
    assert (compared.gaps[0].tasks, compared.gaps[0].difference, compared.caveats) == (20, -0.9, [])
    assert "18 of 18 runs" in compared.top_causes[0]
    assert all(flip.passed_job_id and flip.failed_job_id for flip in compared.flips)
    assert read_history(db, "s")[-1].change == compared.gaps[0]
    assert [run.sweep for run in other_runs(db, first, ["s", LATER], 9)] == [LATER]


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        ({}, {"reference_reply": "Done.", "oracle_plan": PLAN}, True),
        ({"check": "checks.py:ok"}, {"check": "evals/checks.py:ok"}, True),
        ({"check": "checks.py:ok"}, {"check": "checks.py:strict"}, False),
        ({"check": "c.py:ok"}, {"check": "c.py:ok", "metadata": {"answer": 1}}, False),
        ({"exact_state": True}, {"exact_state": True, "oracle_plan": PLAN}, False),
        ({}, {"state": {"stock": 0}}, False),
        ({}, {"acceptance_criteria": {"kind": "Is kind."}}, False),
    ],
)
def test_only_what_can_change_an_outcome_keeps_two_tasks_apart(db, before, after, is_same):
    store_sweep(db, "a", runs("P", **before) + runs_of("anchor", "P"))
    store_sweep(db, "b", runs("P", **after) + runs_of("anchor", "P"))
    assert compare(db, Side("a"), Side("b")).gaps[0].tasks == 1 + is_same


@pytest.mark.sample(1)
@pytest.mark.parametrize("seed", range(5))
def test_each_task_pairs_once_however_files_are_split_merged_or_renumbered(db, seed):
    dice = random.Random(seed)
    # Tasks with one prompt are copies of each other, and end alike.
    prompts = [dice.randrange(15) for _ in range(20)]
    for name in "ab":
        ids = dice.sample(range(25), 20)
        stored = [
            replace(run, dataset=dice.choice(["x", "y", name]))
            for id_, n in zip(ids, prompts, strict=True)
            for run in runs_of(task(f"t{id_}", prompt=f"Do {n}."), "PF"[n % 2])
        ]
        store_sweep(db, name, stored)
    compared = compare(db, Side("a"), Side("b"))
    assert (compared.gaps[0].tasks, compared.flips, compared.caveats) == (20, [], [])
    assert check(db, "b", Gates(baseline="a"))


def test_a_task_that_fits_only_one_side_has_failed_on_the_other(db):
    store_sweep(db, "a", runs("P" * 8 + "U"))
    store_sweep(db, "b", runs("U" * 9))
    compared = compare(db, Side("a"), Side("b"))
    [gap] = compared.gaps
    assert (gap.tasks, gap.difference, gap.significant) == (8, -1, True)
    assert gap.cost_per_run_usd_b is None and compared.top_causes == []
    assert "unsupported" in [caveat.topic for caveat in compared.caveats]
