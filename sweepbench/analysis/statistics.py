"""Intervals and paired tests. The unit is the task: 30 tasks with 3 repeats are not 90 samples."""

import math
import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from statistics import NormalDist, harmonic_mean, mean, variance
from typing import Literal

ALPHA = 0.05
POWER = 0.8
# What a test looks for: that B differs from A, or that B is worse.
Alternative = Literal["different", "worse"]

# The values that one term of a sum may take by chance, each with its probability.
_Chances = dict[Fraction, float]
# About a tenth of a second of exact convolution.
_EXACT_STEPS = 1_000_000
_TERMS_FOR_NORMAL = 200
_DRAWS = 20_000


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


def pass_rate(tallies: Iterable[Tally]) -> Rate | None:
    """The mean of task means with its 95% interval, as in the views; None if nothing is scored."""
    scored = [tally for tally in tallies if tally.scored]
    if not scored:
        return None
    tasks, rates = len(scored), [tally.rate for tally in scored]
    rate = float(mean(rates))
    if tasks == 1:
        return Rate(rate, 0.0, 1.0)
    # The effective sample size is at most this. With equal repeats it is the number of runs. With
    # unequal ones it is less, since a task with 20 repeats weighs no more than a task with one.
    most_runs = tasks * harmonic_mean([tally.scored for tally in scored])
    spread = float(variance(rates)) / tasks
    if rate in (0, 1):
        size = float(tasks)
    else:
        size = min(most_runs, max(tasks, rate * (1 - rate) / spread)) if spread else most_runs
    pull = student_t(tasks - 1) ** 2 / size
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = ((rate + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return Rate(rate, 0.0 if rate == 0 else low, 1.0 if rate == 1 else high)


def paired_difference(pairs: Iterable[Pair], alternative: Alternative = "different") -> Difference:
    """Compare B with A by a sign-flip test on per-task differences. Needs at least one pair."""
    tasks = _by_task(pairs)
    differences = _differences(tasks)
    total = sum(differences, Fraction())
    p_value = _tail([{d: 0.5, -d: 0.5} for d in differences if d], total, alternative)
    if any(pair.a.scored != pair.b.scored for task in tasks for pair in task):
        # With unequal repeats, the two signs are not equally likely even for one and the same
        # model: if it mostly passes, one run usually beats the mean of ten. So the difference must
        # also pass a permutation test, which shuffles each task's runs between the two sides.
        shuffled = [_shuffled(pair, len(task)) for task in tasks for pair in task]
        p_value = max(p_value, _tail([d for d in shuffled if len(d) > 1], total, alternative))
    value = float(total / len(tasks))
    centre, error = _centre_and_error(differences)
    reach = student_t(len(tasks) - 1) * error if len(tasks) > 1 else math.inf
    return Difference(
        tasks=len(tasks),
        rate_a=float(mean(_mean_rate([pair.a for pair in task]) for task in tasks)),
        rate_b=float(mean(_mean_rate([pair.b for pair in task]) for task in tasks)),
        value=value,
        low=max(-1.0, min(value, centre - reach)),
        high=min(1.0, max(value, centre + reach)),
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
    must_move = tasks_needed(tail)
    if len(tasks) < max(2, must_move):
        return None
    # How far one run moves a task's difference.
    one_run = mean(1 / sum(min(p.a.scored, p.b.scored) for p in task) for task in tasks)
    size, spread = len(tasks), float(variance(_differences(tasks)))
    least = (must_move + NormalDist().inv_cdf(POWER) * math.sqrt(must_move)) * one_run / size
    errors = student_t(size - 1, 1 - tail) + student_t(size - 1, POWER)
    from_even = abs(float(_mean_rate([p.b for task in tasks for p in task])) - 0.5)
    gap = least
    for _ in range(5):  # A gap that brings B nearer to one half also makes its runs noisier.
        added = (from_even**2 - max(0, from_even - gap) ** 2) * one_run
        gap = max(least, errors * math.sqrt((spread + added) / size) + one_run / size)
    return min(1.0, gap)


def tasks_needed(tail: float) -> int:
    """Even with no noise, a sign-flip test needs this many tasks to move in the same direction."""
    return math.ceil(-math.log2(tail))


def run_variance(pairs: Sequence[Pair]) -> float:
    """The variance of one run's outcome, as far as a regression cannot have inflated it.

    For an unchanged agent it is p(1 - p), the chance that a task fails in A and passes in B. One
    such run and one other are added, so that a few runs with no rise do not prove that none varies.
    """
    runs = [min(pair.a.scored, pair.b.scored) for pair in pairs]
    rises = (n * (1 - p.a.rate) * p.b.rate for n, p in zip(runs, pairs, strict=True))
    return (math.fsum(rises) + 1) / (sum(runs) + 2)


def chance_of_fall(pairs: Sequence[Pair], variance_of_a_run: float) -> float:
    """About how often noise alone would lower these pairs as far, by the normal approximation."""
    total = math.fsum(pair.b.rate - pair.a.rate for pair in pairs)
    half_step = 0.5 / max(max(pair.a.scored, pair.b.scored) for pair in pairs)
    spread = variance_of_a_run * math.fsum(1 / p.a.scored + 1 / p.b.scored for p in pairs)
    return NormalDist(0, math.sqrt(spread)).cdf(total + half_step)


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, in the same order, corrected for being tested together."""
    corrected, highest = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        corrected[index] = highest
    return corrected


@cache
def student_t(df: int, quantile: float = 0.975) -> float:
    """An upper quantile of Student's t."""
    if df > 2000:  # From here on, two terms of the Cornish-Fisher series give nine digits.
        z = NormalDist().inv_cdf(quantile)
        return z + (z**3 + z) / (4 * df) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * df**2)
    low, high = 0.0, math.pi / 2
    for _ in range(55):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_mass(angle, df) < 2 * quantile - 1 else (low, angle)
    return math.sqrt(df) * math.tan(low)


def _t_mass(angle: float, df: int) -> float:
    """The chance that |t| is under sqrt(df) * tan(angle): a finite series for whole df."""
    cosine = math.cos(angle)
    term, series = cosine if df % 2 else 1.0, 0.0
    for power in range(df % 2, df - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    series *= math.sin(angle)
    return (angle + series) * 2 / math.pi if df % 2 else series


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


def _shuffled(pair: Pair, averaged_over: int) -> _Chances:
    """The distribution of the pair's difference if its runs were shuffled between the sides."""
    a, b, passes = pair.a.scored, pair.b.scored, pair.a.passed + pair.b.passed
    ways = math.comb(a + b, passes)
    return {
        (Fraction(in_b, b) - Fraction(passes - in_b, a)) / averaged_over: (
            math.comb(b, in_b) * math.comb(a, passes - in_b) / ways
        )
        for in_b in range(max(0, passes - a), min(b, passes) + 1)
    }


def _tail(terms: list[_Chances], observed: Fraction, alternative: Alternative) -> float:
    """The chance that independent terms of mean zero add up to something as extreme."""
    if not terms:
        return 1.0
    # Scaled to integers so that ties are exact, and sorted so that the tasks' order has no effect.
    scale = math.lcm(*(value.denominator for term in terms for value in term))
    whole = sorted(sorted((int(v * scale), p) for v, p in term.items()) for term in terms)
    edge = int((observed if alternative == "worse" else -abs(observed)) * scale)
    sums = _exact_sums(whole)
    if sums is None and len(whole) >= _TERMS_FOR_NORMAL:
        deviation = math.sqrt(
            math.fsum(float(v) ** 2 * p for term in terms for v, p in term.items())
        )
        half_step = math.gcd(*(v - term[0][0] for term in whole for v, _ in term)) / (2 * scale)
        below = NormalDist(0, deviation).cdf(edge / scale + half_step)
        return below if alternative == "worse" else min(1.0, 2 * below)
    if sums is None:
        sums = _drawn_sums(whole, edge)
    both_ways = alternative == "different"
    return min(
        1.0, math.fsum(p for s, p in sums.items() if s <= edge or (both_ways and -s <= edge))
    )


def _exact_sums(terms: list[list[tuple[int, float]]]) -> dict[int, float] | None:
    """Every possible sum with its chance, or None if there are too many."""
    sums, steps = {0: 1.0}, 0
    for done, term in enumerate(terms):
        if steps + len(sums) * len(term) * (len(terms) - done) > _EXACT_STEPS:
            return None
        steps += len(sums) * len(term)
        earlier, sums = sums, defaultdict(float)
        for value, chance in term:
            for total, so_far in earlier.items():
                sums[total + value] += chance * so_far
    return sums


def _drawn_sums(terms: list[list[tuple[int, float]]], observed: int) -> dict[int, float]:
    """A seeded Monte Carlo estimate. Counting the observed sum as a draw keeps the test valid."""
    draw, totals = random.Random(0).choices, [0] * _DRAWS
    for term in terms:
        values = draw([v for v, _ in term], [p for _, p in term], k=_DRAWS)
        totals = [total + value for total, value in zip(totals, values, strict=True)]
    sums: dict[int, float] = defaultdict(float)
    for total in (observed, *totals):
        sums[total] += 1 / (_DRAWS + 1)
    return sums
