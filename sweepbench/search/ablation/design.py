"""Chooses the tasks, distractors and subset size of an ablation from a sweep's results."""

from collections.abc import Mapping

from sweepbench.search.ablation.policy import MOST_TASKS
from sweepbench.spec.seeded import seeded_order
from sweepbench.stats.rates import Tally


def choose_tasks(tallies: Mapping[str, tuple[Tally, Tally]], seed: int) -> tuple[str, ...]:
    """The tasks that fell furthest, given each one's tally before and after the fall.

    A distractor often harms only some kinds of task, and runs of the others would dilute it.
    """

    def priority(task_id: str) -> tuple[float, float]:
        before, after = tallies[task_id]
        return float(before.rate - after.rate), float(before.rate)

    ranked = sorted(seeded_order(tallies, seed), key=priority, reverse=True)
    return tuple(sorted(ranked[:MOST_TASKS]))


def subset_size(candidates: int, in_the_sweep: int) -> int:
    """A half tells most about each distractor. No prompt is to be longer than the sweep's were."""
    return min(candidates // 2, in_the_sweep)
