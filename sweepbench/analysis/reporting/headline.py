"""The answer to an overload sweep: which set-up holds up as domains pile up, and at what cost."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean

from sweepbench.analysis.numbers import counted, dollars, listed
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
class Headline:
    claim: str
    evidence: str
    # The largest domain count, as in "43 domains". It can differ between datasets.
    load: str
    # The best at that count comes first.
    set_ups: list[Endurance]


def find_headline(overview: Overview) -> Headline | None:
    """Pools the datasets, since each alone often has too few tasks to show even a large fall.

    None unless two set-ups can be compared. A sweep with a goal leads with the goal's answer.
    """
    before, after, counts = _ends(overview)
    absent = sorted(name for name in before if not before[name].keys() & after[name].keys())
    names = sorted(before.keys() - absent)
    if overview.answers or len(names) < 2:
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
                corrected[frozenset([_name(overview, one)])] = found.p_corrected
    set_ups = [
        replace(_endurance(n, before[n], after[n], tasks), p_corrected=corrected[frozenset([n])])
        for n in names
    ]
    set_ups.sort(key=lambda one: (-one.rate_after, one.cost_per_run_usd or 0))
    best, *rest = set_ups
    level = [one.name for one in rest if corrected[frozenset([best.name, one.name])] > ALPHA]
    *smaller, largest = sorted(counts)
    load = listed([*smaller, counted(largest, "domain")], "or")
    evidence = [_falls(set_ups), _lead(best, level, len(rest))]
    if absent:
        evidence.append(f"Nothing could be compared there for {listed(absent)}.")
    shared = counted(len({task for _, task in tasks}), "task")
    pooled = ", with the datasets pooled, which can show what none shows alone" if is_pooled else ""
    evidence.append(f"This rests on the {shared} scored in every set-up{pooled}.")
    return Headline(_claim(set_ups, load), " ".join(evidence), load, set_ups)


def _ends(overview: Overview) -> tuple[dict[str, _Tasks], dict[str, _Tasks], set[int]]:
    """Each set-up's tasks at its baseline and at each dataset's largest count, and those counts."""
    series = [one for one in overview.series if one.later]
    largest = defaultdict[str, int](int)
    for one in series:
        largest[one.name.dataset] = max(largest[one.name.dataset], one.later[-1].domain_count)
    before, after = defaultdict[str, _Tasks](dict), defaultdict[str, _Tasks](dict)
    for one in series:
        name = _name(overview, one)
        loaded = [cell for cell in one.later if cell.domain_count == largest[cell.dataset]]
        for end, cells in ((before, one.baseline), (after, loaded)):
            end[name] |= {
                (cell.dataset, sample.fingerprint): sample
                for cell in cells
                for sample in overview.samples[cell]
                if sample.scored
            }
    return before, after, set(largest.values())


def _name(overview: Overview, series: Series) -> str:
    names = overview.names
    if len(names.varying) == 1:
        return names.spelled(series.name, names.varying)
    return names.subject(series.name)


def _endurance(name: str, before: _Tasks, after: _Tasks, tasks: list[tuple[str, str]]) -> Endurance:
    rates = (fmean(float(end[task].tally.rate) for task in tasks) for end in (before, after))
    costs = [cost for task in tasks if (cost := after[task].cost_per_run_usd) is not None]
    return Endurance(
        name, next(rates), next(rates), fmean(costs) if len(costs) == len(tasks) else None
    )


def _claim(set_ups: list[Endurance], load: str) -> str:
    def figures(one: Endurance) -> str:
        cost = f", at {dollars(one.cost_per_run_usd)} a run" if one.cost_per_run_usd else ""
        return f"from {one.rate_before:.0%} to {one.rate_after:.0%}{cost}"

    best, steepest = set_ups[0], min(reversed(set_ups), key=lambda one: one.change)
    tied = [one.name for one in set_ups[1:] if one.rate_after == best.rate_after]
    claim = f"At {load}, {best.name} passes most"
    claim += f" (tied with {listed(tied)})" if tied else ""
    claim += f": it goes {figures(best)}."
    if steepest is not best and steepest.change < 0:
        claim += f" The steepest fall is that of {steepest.name}: {figures(steepest)}."
    return claim


def _falls(set_ups: list[Endurance]) -> str:
    if fallen := [one.name for one in set_ups if one.change < 0 and one.p_corrected <= ALPHA]:
        return f"The fall is significant for {listed(fallen)}."
    return "No fall is significant."


def _lead(best: Endurance, level: list[str], rivals: int) -> str:
    if not level:
        return f"The lead of {best.name} is significant."
    others = " It is significantly ahead of the rest." if len(level) < rivals else ""
    return f"The data cannot separate {best.name} from {listed(level, 'or')}.{others}"
