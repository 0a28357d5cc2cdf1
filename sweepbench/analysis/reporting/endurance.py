"""Ranks set-ups by their pass rate at the largest domain count, and tests their falls."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean

from sweepbench.analysis.reporting.contrasts import Overload, Series
from sweepbench.analysis.reporting.overview import Overview
from sweepbench.db.reading.samples import Sample
from sweepbench.stats.paired import Pair, paired_difference
from sweepbench.stats.significance import ALPHA, holm

# Scored samples, by dataset and task fingerprint.
_Tasks = dict[tuple[str, str], Sample]


@dataclass(frozen=True)
class Endurance:
    """One set-up at its baseline, and at the largest domain count."""

    name: str
    rate_before: float
    rate_after: float
    cost_per_run_usd: float | None
    # Of the change between the two rates.
    p_corrected: float = 1.0

    @property
    def change(self) -> float:
        return self.rate_after - self.rate_before


@dataclass(frozen=True)
class Ranking:
    # The best at the largest domain count comes first.
    set_ups: list[Endurance]
    # The set-ups that are not significantly behind the best, and those with nothing to compare.
    tied: list[str]
    absent: list[str]
    # The largest domain count, which can differ between datasets.
    domain_counts: list[int]
    tasks: int
    is_pooled: bool


def rank_set_ups(overview: Overview, name_of: Callable[[Series], str]) -> Ranking | None:
    """Pools the datasets, since each alone often has too few tasks to show even a large fall.

    Series with one name are one set-up. None unless two set-ups can be compared.
    """
    before, after, counts = _ends(overview, name_of)
    absent = sorted(name for name in before if not before[name].keys() & after[name].keys())
    names = sorted(before.keys() - absent)
    if len(names) < 2:
        return None
    # Rates can be ranked only if they are of the same tasks.
    tasks = sorted(set.intersection(*(set(end[name]) for end in (before, after) for name in names)))
    if not tasks:
        return None

    def p_value(a: _Tasks, b: _Tasks) -> float:
        return paired_difference(Pair(t[1], a[t].tally, b[t].tally) for t in tasks).p_value

    # Every pair is tested, because the leader is picked after seeing the results.
    tests = {frozenset([name]): p_value(before[name], after[name]) for name in names}
    tests |= {frozenset([a, b]): p_value(after[a], after[b]) for a, b in combinations(names, 2)}
    corrected = dict(zip(tests, holm(list(tests.values())), strict=True))
    is_pooled = len({dataset for dataset, _ in tasks}) > 1
    if not is_pooled:
        # The findings have tested these same falls, and the two must not disagree.
        for one in overview.series:
            found = overview.contrasts.get(Overload(one.later[-1])) if one.later else None
            if found and one.name.dataset == tasks[0][0]:
                corrected[frozenset([name_of(one)])] = found.p_corrected
    set_ups = [
        replace(_endurance(n, before[n], after[n], tasks), p_corrected=corrected[frozenset([n])])
        for n in names
    ]
    set_ups.sort(key=lambda one: (-one.rate_after, one.cost_per_run_usd or 0))
    best, *rest = set_ups
    tied = [one.name for one in rest if corrected[frozenset([best.name, one.name])] > ALPHA]
    return Ranking(set_ups, tied, absent, sorted(counts), len({t for _, t in tasks}), is_pooled)


def _ends(
    overview: Overview, name_of: Callable[[Series], str]
) -> tuple[dict[str, _Tasks], dict[str, _Tasks], set[int]]:
    """Each set-up's tasks at its baseline and at each dataset's largest count, and those counts."""
    series = [one for one in overview.series if one.later]
    largest = defaultdict[str, int](int)
    for one in series:
        largest[one.name.dataset] = max(largest[one.name.dataset], one.later[-1].domain_count)
    before, after = defaultdict[str, _Tasks](dict), defaultdict[str, _Tasks](dict)
    for one in series:
        name = name_of(one)
        loaded = [cell for cell in one.later if cell.domain_count == largest[cell.dataset]]
        for end, cells in ((before, one.baseline), (after, loaded)):
            end[name] |= {
                (cell.dataset, sample.fingerprint): sample
                for cell in cells
                for sample in overview.samples[cell]
                if sample.scored
            }
    return before, after, set(largest.values())


def _endurance(name: str, before: _Tasks, after: _Tasks, tasks: list[tuple[str, str]]) -> Endurance:
    rates = (fmean(float(end[task].tally.rate) for task in tasks) for end in (before, after))
    costs = [cost for task in tasks if (cost := after[task].cost_per_run_usd) is not None]
    return Endurance(
        name, next(rates), next(rates), fmean(costs) if len(costs) == len(tasks) else None
    )
