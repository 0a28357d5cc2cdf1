"""A pass rate and its interval."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from sweepbench.stats.distributions import bernoulli_divergence, t_quantile


@dataclass(frozen=True)
class Tally:
    """The scored runs of one task in one cell."""

    passed: int
    scored: int

    @property
    def rate(self) -> Fraction:
        return Fraction(self.passed, self.scored)


@dataclass(frozen=True)
class Rate:
    value: float
    low: float
    high: float


def pass_rate(tallies: Iterable[Tally]) -> Rate | None:
    """The mean of task means with its 95% interval, as in the views; None if nothing is scored."""
    alike = Counter([(tally.passed, tally.scored) for tally in tallies if tally.scored])
    return _rate_of({(tally,): tasks for tally, tasks in alike.items()}) if alike else None


def pass_rate_over_cells(tallies: Iterable[tuple[Hashable, Tally]]) -> Rate:
    """For tasks that have a tally, with a scored run, in each of several cells.

    A task's cells weigh the same. Were its runs pooled, errors in a hard cell would raise its rate.
    """
    by_task = defaultdict(list)
    for task, tally in tallies:
        by_task[task].append((tally.passed, tally.scored))
    return _rate_of(Counter(map(tuple, by_task.values())))


def _rate_of(alike: Mapping[tuple[tuple[int, int], ...], int]) -> Rate:
    """`alike` counts the tasks by their passed and scored runs in each cell."""
    rates, runs, total = [], [], Fraction()
    for cells, tasks in alike.items():
        rate = sum(Fraction(*cell) for cell in cells) / Fraction(len(cells))
        total += rate * tasks
        rates += [float(rate)] * tasks
        runs += [sum(scored for _, scored in cells)] * tasks
    return wilson(float(total / len(rates)), _effective_size(rates, runs), len(rates))


def interval_of_rates(rates: Sequence[float], runs: Sequence[int], unseen_variance: float) -> Rate:
    """The same for tasks' rates that are estimates, and vary less than the true ones do."""
    rate = math.fsum(rates) / len(rates)
    return wilson(rate, _effective_size(rates, runs, unseen_variance), len(rates))


def wilson(rate: float, size: float, tasks: int) -> Rate:
    """Wilson's interval for an effective sample size, with Student's t for the normal quantile."""
    if tasks == 1:
        return Rate(rate, 0.0, 1.0)
    weight = t_quantile(tasks - 1) ** 2 / size
    margin = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4)
    low, high = ((rate + weight / 2 + side * margin) / (1 + weight) for side in (-1, 1))
    return Rate(rate, 0.0 if rate == 0 else low, 1.0 if rate == 1 else high)


def effective_sample_size(tallies: Sequence[Tally]) -> float:
    """How many independent runs these tasks are worth. Each needs a scored run.

    It is at least the number of tasks. With equal repeats it is at most the number of runs, and
    with unequal ones less, since a task with 20 repeats weighs no more than a task with one.
    `store.rate_interval` computes the same for the views.
    """
    rates = [tally.passed / tally.scored for tally in tallies]
    return _effective_size(rates, [tally.scored for tally in tallies])


def _effective_size(rates: Sequence[float], runs: Sequence[int], unseen: float = 0) -> float:
    tasks = len(rates)
    rate = math.fsum(rates) / tasks
    if tasks == 1 or rate in (0, 1):
        return tasks
    most = tasks**2 / math.fsum(1 / count for count in runs)
    variance = math.fsum((one - rate) ** 2 for one in rates) / (tasks - 1) + unseen
    return min(most, max(tasks, rate * (1 - rate) * tasks / variance)) if variance else most


def distance_from(rate: float, threshold: float) -> float:
    """How far the rate is from the threshold, in the standard errors of one run.

    This is the root of the likelihood ratio, which stays accurate near a rate of 0 or 1.
    """
    return math.sqrt(2 * bernoulli_divergence(rate, threshold))
