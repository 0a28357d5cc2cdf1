import random
from collections import Counter

import pytest

from benchmarks.improve import make_tasks
from sweepbench.errors import SweepbenchError
from sweepbench.search.improve.design import design_of, significance_level
from sweepbench.spec.study import Dataset
from sweepbench.spec.task import Task


def design(tasks, seed=0, max_runs=1000, has_control=False, earlier_tests=0):
    return design_of([Dataset("d", tuple(tasks))], seed, max_runs, has_control, earlier_tests)


def ids(part):
    return [each.task.task_id for each in part]


def parts(found):
    return [ids(found.train), ids(found.validation), ids(found.test)]


def test_each_class_is_split_alike_and_by_the_seed_alone():
    tasks = make_tasks(120)
    found = design(tasks)
    for part, size in ((found.train, 12), (found.validation, 6), (found.test, 12)):
        assert set(Counter(each.task.task_class for each in part).values()) == {size}
    assert len({task_id for part in parts(found) for task_id in part}) == 120
    assert parts(design(reversed(tasks))) == parts(found) != parts(design(tasks, seed=1))


@pytest.mark.parametrize("seed", range(8))
def test_wordings_and_duplicates_stay_together(seed):
    alike = [
        Task(task_id="a", prompt="Cancel my plan.", paraphrases=("End my plan",), task_class="x"),
        Task(task_id="b", prompt="  cancel MY plan!", task_class="y", reference_reply="Done."),
        Task(task_id="c", prompt="Stop it", paraphrases=("End my plan.",), task_class="z"),
        Task(task_id="d", prompt="Stop it", task_class="z"),
    ]
    found = parts(design([*alike, *make_tasks(30)], seed))
    assert sorted(len({*"abcd"} & {*part}) for part in found) == [0, 0, 4]


def test_one_prompt_in_different_situations_is_different_tasks():
    tasks = [
        Task(task_id=str(n), prompt="Fix it.", state={"n": n}, task_class="x") for n in range(20)
    ]
    assert len(design(tasks).test) == 8


def test_the_shares_never_pass_max_runs():
    dice = random.Random(0)
    for _ in range(60):
        has_control, max_runs = dice.random() < 0.5, dice.choice([48, 49, 75, 200, 1000, 5000])
        found = design(make_tasks(dice.randint(14, 150)), 0, max_runs, has_control)
        assert found.search_runs + found.test_runs(found.repeats) == max_runs
        one_round = len(found.sample) + 2 * len(found.validation) + 2 * found.minibatch
        assert found.validation
        assert len(found.test) >= 6
        assert one_round <= found.search_runs


def test_too_few_tasks_or_runs_are_refused_with_the_number_needed():
    with pytest.raises(SweepbenchError, match="at least 14 different tasks, and the spec has 13"):
        design(make_tasks(13) * 2)
    assert len(design(make_tasks(14)).test) == 6
    with pytest.raises(
        SweepbenchError, match=r"at least 16 different tasks.*used in a test before"
    ):
        design(make_tasks(14), earlier_tests=1)
    with pytest.raises(SweepbenchError, match="--max-runs is 23, but must be at least 24"):
        design(make_tasks(50), max_runs=23)
    assert len(design(make_tasks(50), max_runs=24).test) == 6


def test_any_number_of_tests_on_the_same_tasks_share_five_percent():
    assert significance_level(0) == 0.05
    assert sum(significance_level(earlier) / 2 for earlier in range(10_000)) < 0.05
