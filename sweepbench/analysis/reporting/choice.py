"""Chooses among set-ups on the same tasks: by pass rate, then by cost, then by latency."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Literal

from sweepbench.analysis.cells import CONDITIONS, set_up_of
from sweepbench.analysis.comparing.gaps import latency_p95, mean_cost
from sweepbench.db.reading.samples import Sample
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.corrected import CorrectedGap
from sweepbench.stats.paired import Difference, Pair, paired_difference
from sweepbench.stats.rates import Rate, Tally, pass_rate_over_cells
from sweepbench.stats.significance import ALPHA, holm

# Pass rates this close count as the same, unless a test tells them apart.
SMALL_GAP = 0.05
# On fewer tasks, equal pass rates are no evidence of equal quality.
_FEWEST_TASKS = 5
# Smaller advantages than these may be noise, and decide nothing.
_CHEAPER, _FASTER, _NOTICEABLE_MS = 0.9, 2 / 3, 250
Advantage = Literal["better", "cheaper", "faster"]


@dataclass(frozen=True)
class Contender:
    """A set-up's results on the tasks that all its rivals have too."""

    set_up: Cell
    # By task. A task that does not fit the set-up has failed.
    tallies: dict[str, Tally]
    rate: Rate
    unfit_tasks: int
    cost_per_run_usd: float | None
    p95_ms: float | None
    # Each task in each cell where it is compared, in the same order for every set-up.
    results: list[tuple[Cell, Sample]]
    # Its rate is corrected for the judge.
    is_corrected: bool = False


@dataclass(frozen=True)
class Duel:
    """The leader (B) against one rival (A)."""

    rival: Contender
    pairs: list[Pair]
    difference: Difference
    # What its p-value must reach if it is the only real gap.
    alpha: float
    # Why the leader is to be preferred. None if the data give no reason.
    advantage: Advantage | None
    # The leader's lead by people's blind labels, if both have enough.
    corrected: CorrectedGap | None = None
    # The labels have changed who leads in this pair, or the advantage.
    is_changed: bool = False


@dataclass(frozen=True)
class Choice:
    leader: Contender
    # The rival that passes most comes first.
    duels: list[Duel]
    # Set-ups that a goal or the stop rule gave up on, and those with too few results to compare.
    dropped: list[Cell]
    absent: list[Cell]
    cells: list[Cell]
    # Blind labels contradict the judge, so a set-up that has enough has its corrected rate.
    is_corrected: bool = False

    @property
    def contenders(self) -> list[Contender]:
        return [self.leader, *(duel.rival for duel in self.duels)]

    @property
    def is_made(self) -> bool:
        """Whether there is a reason to prefer the leader to every other set-up."""
        has_rivals = bool(self.duels or self.dropped)
        has_reasons = all(duel.advantage for duel in self.duels) and not self.absent
        return has_rivals and has_reasons and self.leader.rate.value > 0


def choose(cells: Mapping[Cell, list[Sample]], dropped: Set[Cell], looks: int) -> Choice | None:
    """None if no task is scored. `dropped` are cells, and `looks` is as in `holm`."""
    results: dict[Cell, dict[tuple[object, ...], tuple[Cell, Sample]]] = defaultdict(dict)
    for cell, samples in cells.items():
        where = tuple(cell[name] for name in ("dataset", "domain_count", *CONDITIONS))
        results[set_up_of(cell)] |= {
            (where, s.fingerprint): (cell, s) for s in samples if s.decided
        }
    out = {set_up_of(cell) for cell in cells.keys() & dropped}
    if out == results.keys():  # Each was dropped somewhere, which says nothing of which is best.
        out = set()
    most = max((len(found) for set_up, found in results.items() if set_up not in out), default=0)
    absent = {set_up for set_up, found in results.items() if len(found) * 2 <= most} - out
    field = {set_up: found for set_up, found in results.items() if set_up not in out | absent}
    first, *_ = [*field.values(), {}]
    shared = [key for key in first if all(key in found for found in field.values())]
    shared = [key for key in shared if any(found[key][1].scored for found in field.values())]
    if not shared:
        return None
    ranked = [_contender(set_up, [found[key] for key in shared]) for set_up, found in field.items()]
    ranked.sort(key=lambda one: (-one.rate.value, _or_worst(one.cost_per_run_usd)))
    tried = [(one, duels_of(one, ranked, looks)) for one in _candidates(ranked)]
    # If none can be chosen, the one that passes most leads.
    leader, duels = max(tried, key=lambda one: all(duel.advantage for duel in one[1]))
    return Choice(leader, duels, sorted(out), sorted(absent), list(cells))


def tallies_by_task(samples: Iterable[Sample]) -> dict[str, Tally]:
    """A task is one sample, in however many cells it ran."""
    tallies: dict[str, Tally] = {}
    for sample in samples:
        if before := tallies.get(sample.fingerprint):
            passed, decided = before.passed + sample.passed, before.scored + sample.decided
            tallies[sample.fingerprint] = Tally(passed, decided)
        elif sample.decided:
            tallies[sample.fingerprint] = sample.decided_tally
    return tallies


def _contender(set_up: Cell, results: list[tuple[Cell, Sample]]) -> Contender:
    samples = [sample for _, sample in results]
    tallies, scored = tallies_by_task(samples), [sample for sample in samples if sample.scored]
    rate = pass_rate_over_cells((sample.fingerprint, sample.decided_tally) for sample in samples)
    unfit = len({sample.fingerprint for sample in samples if sample.unsupported})
    return Contender(set_up, tallies, rate, unfit, mean_cost(scored), latency_p95(scored), results)


def _candidates(ranked: Sequence[Contender]) -> list[Contender]:
    """The one that passes most, and the cheapest and the fastest of those that come close."""
    best = ranked[0].rate.value
    close = [one for one in ranked if best - one.rate.value <= min(SMALL_GAP, best / 10) + 1e-9]
    cheapest = min(close, key=lambda one: _or_worst(one.cost_per_run_usd))
    fastest = min(close, key=lambda one: _or_worst(one.p95_ms))
    return list({one.set_up: one for one in (ranked[0], cheapest, fastest)}.values())


def duels_of(leader: Contender, ranked: Sequence[Contender], looks: int) -> list[Duel]:
    rivals = [one for one in ranked if one is not leader]
    pairs = [_pairs(rival, leader) for rival in rivals]
    differences = list(map(paired_difference, pairs))
    corrected = holm([found.p_value for found in differences], looks)
    return [
        Duel(rival, own, found, ALPHA / (len(rivals) * looks), _advantage(leader, rival, found, p))
        for rival, own, found, p in zip(rivals, pairs, differences, corrected, strict=True)
    ]


def _pairs(a: Contender, b: Contender) -> list[Pair]:
    both = zip(a.results, b.results, strict=True)
    return [Pair(x.fingerprint, x.decided_tally, y.decided_tally) for (_, x), (_, y) in both]


def _advantage(
    leader: Contender, rival: Contender, difference: Difference, p_corrected: float
) -> Advantage | None:
    if difference.value > 0 and p_corrected <= ALPHA:
        return "better"
    # Uncorrected, since the costly mistake here is to recommend the worse set-up.
    is_worse = difference.value < 0 and difference.p_value / 2 <= ALPHA
    if is_worse or difference.tasks < _FEWEST_TASKS:
        return None
    own, other = leader.cost_per_run_usd, rival.cost_per_run_usd
    if own is not None and other and own <= other * _CHEAPER:
        return "cheaper"
    costs_no_more = own == other if own is None or other is None else own * _CHEAPER <= other
    if costs_no_more and leader.p95_ms is not None and rival.p95_ms is not None:
        quick_enough = min(rival.p95_ms * _FASTER, rival.p95_ms - _NOTICEABLE_MS)
        return "faster" if leader.p95_ms <= quick_enough else None
    return None


def _or_worst(figure: float | None) -> float:
    return math.inf if figure is None else figure
