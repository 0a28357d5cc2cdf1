"""Pass rates corrected for the judge, from people's blind labels on some of its runs.

Runs are stratified by the judge's verdict. The share of a stratum's labelled runs that people
passed stands in for each of its other runs. Two things then make a rate uncertain: which tasks
were drawn, and which runs were labelled. The first has the usual interval over tasks, the second a
Jeffreys interval for each stratum, and their margins are added in squares (the MOVER method).
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from sweepbench.stats.distributions import beta_quantile
from sweepbench.stats.paired import adjusted_interval
from sweepbench.stats.rates import Rate, interval_of_rates


@dataclass(frozen=True)
class JudgedRun:
    task: Hashable
    # Its outcome, after any labels.
    passed: bool
    # None if the outcome did not hang on the judge, as when a check failed.
    judge_passed: bool | None = None
    # It was dealt at random, and labelled without sight of the verdict.
    is_sampled: bool = False
    # The runs of one group were equally likely to be dealt, if the judge said the same of them.
    group: Hashable = None
    # A task's cells weigh the same, however many runs each has.
    cell: Hashable = None


@dataclass(frozen=True)
class Stratum:
    """The runs of one group that the judge gave one verdict."""

    judge_passed: bool
    # Its part of the pass rate, were all of its runs to pass.
    weight: float
    runs: int
    sampled: int
    # Of the sampled runs, the share that people passed. Without any, the judge is believed.
    share: float

    @property
    def doubt(self) -> float:
        """The variance of one run's true outcome. A few labels that agree do not make it 0."""
        share = (self.share * self.sampled + 0.5) / (self.sampled + 1)
        return share * (1 - share)

    @property
    def value_of_a_label(self) -> float:
        """About how much one more label takes off the variance of the rate."""
        if self.sampled == self.runs:
            return 0
        return self.weight**2 * self.doubt / ((self.sampled + 0.1) * (self.sampled + 1))

    def margins(self) -> tuple[float, float]:
        """How far below and above the rate could be, had all of these runs been labelled."""
        passed = self.share * self.sampled
        a, b = passed + 0.5, self.sampled - passed + 0.5
        low, high = (beta_quantile(a, b, tail) for tail in (0.025, 0.975))
        scale = self.weight * math.sqrt(1 - self.sampled / self.runs)
        return scale * max(0, self.share - low), scale * max(0, high - self.share)


@dataclass(frozen=True)
class CorrectedGap:
    """B's corrected pass rate less A's, with its 95% interval."""

    value: float
    low: float
    high: float
    # About how many more labels would keep 0 out of the interval, if they are like those so far.
    # None if labelling every run would not.
    labels_to_settle: int | None

    @property
    def is_significant(self) -> bool:
        return not self.low <= 0 <= self.high

    def bears_out(self, judged: float) -> bool:
        """Whether a gap that is significant by the judge still stands.

        The first few labels leave the interval wide even if they all agree with the judge. That
        is no evidence against it, so the gap falls only once they take half of it away.
        """
        return self.value / judged > (0 if self.is_significant else 0.5)


def stratify(runs: Sequence[JudgedRun]) -> dict[tuple[Hashable, bool], Stratum]:
    """By group and verdict. Tasks weigh the same, however many runs they have."""
    weighted, of_task = _weighted(runs)
    members = defaultdict(list)
    for run, units in weighted:
        if run.judge_passed is not None:
            members[run.group, run.judge_passed].append((run, units / of_task[run.task]))
    strata = {}
    for (group, judge_passed), found in members.items():
        weight = math.fsum(part for _, part in found) / len(of_task)
        sample = [run.passed for run, _ in found if run.is_sampled]
        weights = [part for run, part in found if run.is_sampled]
        share = fmean(sample, weights) if sample else float(judge_passed)
        strata[group, judge_passed] = Stratum(judge_passed, weight, len(found), len(sample), share)
    return strata


def corrected_rate(runs: Sequence[JudgedRun], among: Sequence[JudgedRun] = ()) -> Rate:
    """If the runs are part of those in `among`, the labels of all those correct them."""
    strata = stratify(runs)
    if whole := stratify(among):
        strata = {key: replace(whole[key], weight=own.weight) for key, own in strata.items()}
    tasks = list(_by_task(runs, strata).values())
    found = interval_of_rates(
        [task.rate for task in tasks],
        [task.runs for task in tasks],
        unseen_variance=fmean(task.variance for task in tasks),
    )
    low, high = _widened(found, [stratum.margins() for stratum in strata.values()])
    return Rate(found.value, max(0.0, low), min(1.0, high))


def corrected_gap(a: Sequence[JudgedRun], b: Sequence[JudgedRun]) -> CorrectedGap:
    """Both sides must have the same tasks. Neither borrows the other's labels."""
    strata_a, strata_b = stratify(a), stratify(b)
    tasks_a, tasks_b = _by_task(a, strata_a), _by_task(b, strata_b)
    pairs = [(tasks_a[task], tasks_b[task]) for task in tasks_a]
    differences = [in_b.rate - in_a.rate for in_a, in_b in pairs]
    unseen = len(pairs) * fmean(in_a.variance + in_b.variance for in_a, in_b in pairs)
    squares = math.fsum(difference**2 for difference in differences) + unseen
    over_tasks = adjusted_interval(len(pairs), fmean(differences), squares)
    strata = [*strata_a.values(), *strata_b.values()]

    def interval() -> tuple[float, float]:
        # The gap is lower where A's rate is higher.
        of_a = [stratum.margins()[::-1] for stratum in strata[: len(strata_a)]]
        return _widened(over_tasks, of_a + [each.margins() for each in strata[len(strata_a) :]])

    low, high = bounds = interval()
    more = None if over_tasks.low <= 0 <= over_tasks.high else 0
    while more is not None and bounds[0] <= 0 <= bounds[1]:
        best = max(range(len(strata)), key=lambda place: strata[place].value_of_a_label)
        # A large sweep may need thousands, which would take seconds to count one by one.
        step = min(1 + more // 50, strata[best].runs - strata[best].sampled)
        strata[best] = replace(strata[best], sampled=strata[best].sampled + step)
        more, bounds = more + step if step else None, interval()
    return CorrectedGap(over_tasks.value, max(-1.0, low), min(1.0, high), more)


@dataclass(frozen=True)
class _Task:
    runs: int
    rate: float
    # Of its true rate around that one. The judge is taken to err alike on all runs of a task.
    variance: float


def _weighted(runs: Sequence[JudgedRun]) -> tuple[list[tuple[JudgedRun, int]], Counter[Hashable]]:
    """Each run with its weight within its task, and each task's total. Whole numbers are exact."""
    repeats = Counter((run.task, run.cell) for run in runs)
    whole = math.lcm(*set(repeats.values()))
    totals: Counter[Hashable] = Counter()
    for task, _ in repeats:
        totals[task] += whole
    return [(run, whole // repeats[run.task, run.cell]) for run in runs], totals


def _by_task(
    runs: Sequence[JudgedRun], strata: Mapping[tuple[Hashable, bool], Stratum]
) -> dict[Hashable, _Task]:
    (weighted, total), counts = _weighted(runs), Counter(run.task for run in runs)
    known: Counter[Hashable] = Counter()
    unlabelled: dict[Hashable, Counter[Stratum]] = defaultdict(Counter)
    for run, units in weighted:
        if run.judge_passed is None or run.is_sampled:
            known[run.task] += run.passed * units
        else:
            unlabelled[run.task][strata[run.group, run.judge_passed]] += units
    tasks = {}
    for task, count in total.items():
        parts = unlabelled[task].items()
        rate = (known[task] + sum(n * stratum.share for stratum, n in parts)) / count
        variance = sum((n / count) ** 2 * s.share * (1 - s.share) for s, n in parts)
        tasks[task] = _Task(counts[task], rate, variance)
    return tasks


def _widened(found: Rate, margins: Sequence[tuple[float, float]]) -> tuple[float, float]:
    below = math.hypot(found.value - found.low, *(low for low, _ in margins))
    above = math.hypot(found.high - found.value, *(high for _, high in margins))
    return found.value - below, found.value + above
