"""The ablation's promises, in seeded simulations of the real policy, and how arms draw."""

import random
from dataclasses import replace

import pytest

from benchmarks.ablation import DISTRACTORS, World, figures
from sweepbench.search.ablation.conclusion import conclude
from sweepbench.search.ablation.evidence import ArmRun
from sweepbench.search.ablation.policy import Design, next_arms
from sweepbench.spec.grid.arm import Arm


@pytest.mark.slow
def test_one_culprit_among_42_is_named_within_500_runs():
    found = figures(World(costs=(0.4,)), trials=150)

    assert found.named_within_500 >= 0.9
    assert found.innocent_blamed <= 0.05


@pytest.mark.slow
def test_nobody_is_blamed_where_only_length_matters():
    assert figures(World(length_cost=0.4), trials=150).innocent_blamed <= 0.05


def test_a_quick_sample_of_ablations():
    two, none = figures(World(costs=(0.4, 0.4)), 10), figures(World(length_cost=0.6), 10)

    assert min(two.named, two.part_right) >= 0.9
    assert none.length_blamed >= 0.8
    assert max(two.innocent_blamed, none.innocent_blamed) <= 0.1


def test_a_fall_too_small_to_trace_is_not_put_down_to_length():
    assert figures(World(costs=(0.08,)), trials=10).length_blamed == 0


def test_length_is_not_blamed_when_the_tasks_now_fail_without_any_distractor():
    design, arms = Design(tuple("abcdefghij"), DISTRACTORS, 21), []
    runs = [ArmRun(None, task, frozenset(), passed=False) for task in design.task_ids]
    while added := next_arms(design, arms, runs):
        arms += added
        runs += [replace(run, arm=arm) for arm in added for run in runs[:10]]

    assert conclude(design, arms, runs, fall=0.9).verdict == "unclear"


@pytest.mark.parametrize("seed", range(20))
def test_a_suspect_takes_the_place_of_one_distractor(seed):
    dice = random.Random(seed)
    pool = DISTRACTORS[: dice.randint(6, 42)]
    size, repeat = dice.randint(1, len(pool) // 2), dice.randint(1, 6)
    cleared = Arm(draw=4, without=tuple(dice.sample(pool, 3)))
    suspect = cleared.without[0]

    without = cleared.subset(pool, size, str(seed), repeat)
    with_it = replace(cleared, suspect=suspect).subset(pool, size, str(seed), repeat)

    assert len(set(without) - set(cleared.without)) == size
    assert [new for old, new in zip(without, with_it, strict=True) if old != new] == [suspect]


def test_two_repeats_of_a_screen_show_a_task_each_distractor_once():
    halves = [Arm(draw=1).subset(DISTRACTORS, 21, "task", repeat) for repeat in (1, 2)]

    assert sorted(halves[0] + halves[1]) == list(DISTRACTORS)


def test_the_order_in_which_runs_end_changes_no_decision():
    dice, design = random.Random(0), Design(tuple("abcdefghij"), DISTRACTORS, 21)
    arms = next_arms(design, [], [])
    runs = [
        ArmRun(arm, task, frozenset(arm.subset(DISTRACTORS, 21, task, repeat)), dice.random() < 0.5)
        for arm in arms
        for task in design.task_ids
        for repeat in (1, 2)
    ]

    decisions = {tuple(next_arms(design, arms, dice.sample(runs, len(runs)))) for _ in range(10)}

    assert [len(decision) for decision in decisions] == [4]
