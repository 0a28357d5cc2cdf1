"""Compares two sides on the same tasks."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import mean, variance

from sweepbench.stats import permutation
from sweepbench.stats.distributions import normal_cdf, normal_quantile, t_quantile
from sweepbench.stats.rates import Tally
from sweepbench.stats.significance import ALPHA, POWER, Alternative


@dataclass(frozen=True)
class Pair:
    """One task on both sides. Pairs that share a `task` are averaged, and count as one sample."""

    task: Hashable
    a: Tally
    b: Tally


@dataclass(frozen=True)
class Difference:
    """B's pass rate less A's, with its 95% interval and its p-value before any correction."""

    tasks: int
    rate_a: float
    rate_b: float
    value: float
    low: float
    high: float
    p_value: float


def paired_difference(pairs: Iterable[Pair], alternative: Alternative = "different") -> Difference:
    """Compare B with A by a sign-flip test on per-task differences. Needs at least one pair."""
    tasks = _by_task(pairs)
    differences = _differences(tasks)
    total = sum(differences, Fraction())
    p_value = permutation.p_value(map(permutation.sign_flip, differences), alternative)
    if any(pair.a.scored != pair.b.scored for task in tasks for pair in task):
        # With unequal repeats, the two signs are not equally likely even for one and the same
        # model: if it mostly passes, one run usually beats the mean of ten. So the difference must
        # also pass a permutation test, which shuffles each task's runs between the two sides.
        shuffled = (
            permutation.shuffled_runs(pair.a, pair.b, Fraction(1, len(task)))
            for task in tasks
            for pair in task
        )
        p_value = max(p_value, permutation.p_value(shuffled, alternative))
    value = float(total / len(tasks))
    centre, error = _centre_and_error(differences)
    margin = t_quantile(len(tasks) - 1) * error if len(tasks) > 1 else math.inf
    return Difference(
        tasks=len(tasks),
        rate_a=float(mean(_mean_rate([pair.a for pair in task]) for task in tasks)),
        rate_b=float(mean(_mean_rate([pair.b for pair in task]) for task in tasks)),
        value=value,
        low=max(-1.0, min(value, centre - margin)),
        high=min(1.0, max(value, centre + margin)),
        p_value=p_value,
    )


def detectable_difference(
    pairs: Iterable[Pair], alternative: Alternative = "different", alpha: float = ALPHA
) -> float | None:
    """About the smallest true gap that these tasks would show four times in five.

    None if there are so few that no result at all could be significant.
    """
    tasks = _by_task(pairs)
    tail = alpha / 2 if alternative == "different" else alpha
    needed = tasks_needed(tail)
    if len(tasks) < max(2, needed):
        return None
    # How far one run moves a task's difference.
    one_run = mean(1 / sum(min(p.a.scored, p.b.scored) for p in task) for task in tasks)
    size, spread = len(tasks), float(variance(_differences(tasks)))
    least = (needed + normal_quantile(POWER) * math.sqrt(needed)) * one_run / size
    errors = t_quantile(size - 1, 1 - tail) + t_quantile(size - 1, POWER)
    from_half = abs(float(_mean_rate([p.b for task in tasks for p in task])) - 0.5)
    gap = least
    for _ in range(5):  # A gap that brings B nearer to one half also makes its runs noisier.
        added = (from_half**2 - max(0, from_half - gap) ** 2) * one_run
        gap = max(least, errors * math.sqrt((spread + added) / size) + one_run / size)
    return min(1.0, gap)


def tasks_needed(tail: float) -> int:
    """Even with no noise, a sign-flip test needs this many tasks to move in the same direction."""
    return math.ceil(-math.log2(tail))


def run_variance(pairs: Sequence[Pair]) -> float:
    """The variance of one run's outcome, estimated so that a regression cannot inflate it.

    For an unchanged agent it is p(1 - p): the chance that a task fails in A and passes in B.
    Laplace's rule of succession keeps the estimate above zero when no task did.
    """
    runs = [min(pair.a.scored, pair.b.scored) for pair in pairs]
    rises = (n * (1 - p.a.rate) * p.b.rate for n, p in zip(runs, pairs, strict=True))
    return (math.fsum(rises) + 1) / (sum(runs) + 2)


def chance_of_fall(pairs: Sequence[Pair], variance_of_a_run: float) -> float:
    """About how often noise alone would lower these pairs as far, by the normal approximation."""
    total = math.fsum(pair.b.rate - pair.a.rate for pair in pairs)
    half_step = 0.5 / max(max(pair.a.scored, pair.b.scored) for pair in pairs)
    spread = variance_of_a_run * math.fsum(1 / p.a.scored + 1 / p.b.scored for p in pairs)
    return normal_cdf((total + half_step) / math.sqrt(spread))


def _by_task(pairs: Iterable[Pair]) -> list[list[Pair]]:
    tasks = defaultdict(list)
    for pair in pairs:
        tasks[pair.task].append(pair)
    return list(tasks.values())


def _differences(tasks: list[list[Pair]]) -> list[Fraction]:
    return [_mean_rate([p.b for p in task]) - _mean_rate([p.a for p in task]) for task in tasks]


def _mean_rate(tallies: list[Tally]) -> Fraction:
    """Exact, but summed in whole numbers, which is several times as quick as adding fractions."""
    common = math.lcm(*[tally.scored for tally in tallies])
    passed = sum([tally.passed * (common // tally.scored) for tally in tallies])
    return Fraction(passed, common * len(tallies))


def _centre_and_error(differences: list[Fraction]) -> tuple[float, float]:
    """The mean and its standard error, after adding two pseudo-tasks as Agresti and Min do.

    Without them, tasks that all tie would give an interval of no width.
    """
    size = len(differences) + 2
    centre = math.fsum(differences) / size
    squares = math.fsum(float(d) ** 2 for d in differences) + 1
    return centre, math.sqrt((squares / size - centre**2) / size)
