"""Compares two sides on the same tasks."""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from statistics import fmean, stdev
from typing import NamedTuple

from sweepbench.stats import permutation
from sweepbench.stats.distributions import normal_cdf, normal_quantile, t_cdf, t_quantile
from sweepbench.stats.rates import Rate, Tally
from sweepbench.stats.significance import ALPHA, POWER, Alternative


class Pair(NamedTuple):
    """One task on both sides. Pairs that share a `task` are averaged, and count as one sample."""

    task: Hashable
    a: Tally
    b: Tally


@dataclass(frozen=True)
class Difference:
    """B's pass rate less A's, with its interval, of 95% by default, and its uncorrected p-value."""

    tasks: int
    rate_a: float
    rate_b: float
    value: float
    low: float
    high: float
    p_value: float


def paired_difference(
    pairs: Iterable[Pair], alternative: Alternative = "different", alpha: float = ALPHA
) -> Difference:
    """Compare B with A by a sign-flip test on per-task differences. Needs at least one pair."""
    tasks = PairedTasks.of(pairs)
    flips = (permutation.sign_flip(*alike) for alike in tasks.differences.items())
    p_value = permutation.p_value(flips, alternative)
    if not tasks.has_equal_repeats:
        # With unequal repeats, the two signs are not equally likely even for one and the same
        # model: if it mostly passes, one run usually beats the mean of ten. So the difference must
        # also pass a permutation test, which shuffles each task's runs between the two sides.
        kinds = Counter((pair.a, pair.b, len(task)) for task in tasks.pairs for pair in task)
        shuffled = (
            permutation.shuffled_runs(a, b, Fraction(1, size), times)
            for (a, b, size), times in kinds.items()
        )
        p_value = max(p_value, permutation.p_value(shuffled, alternative))
    found = adjusted_interval(len(tasks), tasks.rate_b - tasks.rate_a, tasks.squares, alpha)
    rates = float(tasks.rate_a), float(tasks.rate_b)
    return Difference(len(tasks), *rates, found.value, found.low, found.high, p_value)


def adjusted_interval(
    tasks: int, mean: Fraction | float, squares: Fraction | float, alpha: float = ALPHA
) -> Rate:
    """Agresti and Min's, from the mean of the tasks' differences and the sum of their squares."""
    value, (centre, variance) = float(mean), _with_pseudo_tasks(tasks, mean, squares)
    error = math.sqrt(variance / (tasks + 2))
    margin = t_quantile(tasks - 1, 1 - alpha / 2) * error if tasks > 1 else math.inf
    low, high = min(value, centre - margin), max(value, centre + margin)
    return Rate(value, max(-1.0, low), min(1.0, high))


def _with_pseudo_tasks(
    tasks: int, mean: Fraction | float, squares: Fraction | float
) -> tuple[float, float]:
    """The mean and variance with two tasks added. Otherwise ties would give no width at all."""
    centre = mean * tasks / (tasks + 2)
    return float(centre), float((squares + 1) / (tasks + 2) - centre**2)


def paired_means(pairs: Sequence[tuple[float, float]]) -> Difference:
    """Student's paired test on each task's mean in A and in B. One task gives no interval."""
    mean_a, mean_b = map(fmean, zip(*pairs, strict=True))
    differences = [0.0 if math.isclose(a, b, rel_tol=1e-12) else b - a for a, b in pairs]
    tasks, value = len(pairs), fmean(differences)
    if tasks == 1:
        return Difference(tasks, mean_a, mean_b, value, -math.inf, math.inf, 1.0)
    error = stdev(differences) / math.sqrt(tasks)
    margin = t_quantile(tasks - 1) * error
    p_value = 2 * t_cdf(tasks - 1, -abs(value) / error) if error else 0.0
    # On a short scale a few tasks easily move by one and the same step, which the t-test would
    # take for certainty. No sign-flip test could give less than this.
    least = min(1.0, 2.0 ** (1 - sum(map(bool, differences))))
    return Difference(
        tasks, mean_a, mean_b, value, value - margin, value + margin, max(p_value, least)
    )


def detectable_difference(
    pairs: Iterable[Pair], alternative: Alternative = "different", alpha: float = ALPHA
) -> float | None:
    """About the smallest true gap that these tasks would show four times in five.

    None if there are so few that no result at all could be significant.
    """
    tasks = PairedTasks.of(pairs)
    tail = alpha / 2 if alternative == "different" else alpha
    needed, size = tasks_needed(tail), len(tasks)
    if size < max(2, needed):
        return None
    one_run, value = tasks.one_run(), tasks.rate_b - tasks.rate_a
    spread = float(sum((d - value) ** 2 * n for d, n in tasks.differences.items()) / (size - 1))
    least = (needed + normal_quantile(POWER) * math.sqrt(needed)) * one_run / size
    errors = t_quantile(size - 1, 1 - tail) + t_quantile(size - 1, POWER)
    from_half = abs(float(tasks.rate_b) - 0.5)
    gap = least
    for _ in range(5):  # A gap that brings B nearer to one half also makes its runs noisier.
        added = (from_half**2 - max(0, from_half - gap) ** 2) * one_run
        gap = max(least, errors * math.sqrt((spread + added) / size) + one_run / size)
    return min(1.0, gap)


def tasks_to_detect(pairs: Iterable[Pair], gap: float, alpha: float = ALPHA) -> int:
    """About how many tasks like these would show a true gap of that size four times in five."""
    tasks = PairedTasks.of(pairs)
    one_run = tasks.one_run()
    _, spread = _with_pseudo_tasks(len(tasks), tasks.rate_b - tasks.rate_a, tasks.squares)
    # Even if these tasks all tie, a true gap would make some of them differ.
    spread = max(spread, gap * (1 - gap) * one_run)
    z = normal_quantile(1 - alpha / 2)
    # The test takes the gap itself for spread too, since it allows only for a change of signs.
    errors = z * math.sqrt(spread + gap**2) + normal_quantile(POWER) * math.sqrt(spread)
    return max(tasks_needed(alpha / 2), math.ceil((errors / gap) ** 2 + 2 * one_run / gap))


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


class PairedTasks:
    """Pairs by task. Give one to several of the functions above, and they share this work.

    Rates are exact, but are summed in whole numbers, which is far quicker.
    """

    def __init__(self, pairs: Iterable[Pair]) -> None:
        by_task, pairs = defaultdict(list), list(pairs)
        for pair in pairs:
            by_task[pair.task].append(pair)
        self.pairs = tasks = list(by_task.values())
        runs = {(a.scored, b.scored) for _, a, b in pairs}
        self.has_equal_repeats = all(a == b for a, b in runs)
        whole = math.lcm(*chain(*runs)) * math.lcm(*set(map(len, tasks)))
        in_a = [sum([whole * p.a.passed // p.a.scored for p in t]) // len(t) for t in tasks]
        in_b = [sum([whole * p.b.passed // p.b.scored for p in t]) // len(t) for t in tasks]
        self.rate_a = Fraction(sum(in_a), whole * len(tasks) or 1)
        self.rate_b = Fraction(sum(in_b), whole * len(tasks) or 1)
        counts = Counter(map(operator.sub, in_b, in_a))
        # How many tasks have each difference.
        self.differences = {Fraction(gap, whole): count for gap, count in counts.items()}
        self.squares = sum((gap**2 * n for gap, n in self.differences.items()), Fraction())

    @classmethod
    def of(cls, pairs: Iterable[Pair]) -> "PairedTasks":
        return pairs if isinstance(pairs, cls) else cls(pairs)

    def __iter__(self) -> Iterator[Pair]:
        return chain.from_iterable(self.pairs)

    def __len__(self) -> int:
        return len(self.pairs)

    def one_run(self) -> float:
        """How far one run moves a task's difference."""
        return fmean([1 / sum([min(p.a.scored, p.b.scored) for p in task]) for task in self.pairs])
