"""The set-ups worth choosing in each task class: as good as the best, and not outdone in price."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Literal

from sweepbench.analysis.comparing.pairing import Match
from sweepbench.analysis.numbers import counted
from sweepbench.analysis.reporting.overview import Overview
from sweepbench.db.reading.rates import CellRate
from sweepbench.db.reading.samples import Sample
from sweepbench.db.reading.summaries import Metrics
from sweepbench.stats.paired import Pair, paired_difference
from sweepbench.stats.significance import ALPHA

# With fewer tasks, not even a loss on every one of them is significant.
_FEWEST_TASKS = 5


@dataclass(frozen=True)
class Contender:
    rate: CellRate
    # None where nothing is scored.
    metrics: Metrics | None
    samples: list[Sample]
    # Whether its quality may be that of the best.
    is_level: bool = False
    beaten_by: tuple[str, ...] = ()

    @property
    def standing(self) -> Literal["choice", "beaten", "worse", "unscored"]:
        if self.rate.rate is None:
            return "unscored"
        if not self.is_level:
            return "worse"
        return "beaten" if self.beaten_by else "choice"

    def beats(self, other: "Contender") -> bool:
        """No worse on any count, and better on one. An unknown figure settles nothing."""
        mine, theirs = self._lower_is_better(), other._lower_is_better()
        if mine is None or theirs is None or mine == theirs:
            return False
        return all(a <= b for a, b in zip(mine, theirs, strict=True))

    def _lower_is_better(self) -> tuple[float, float, float] | None:
        if self.rate.rate is None or self.metrics is None:
            return None
        cost, latency = self.metrics.cost_per_run_usd, self.metrics.latency_p50_ms
        return None if cost is None or latency is None else (-self.rate.rate, cost, latency)


@dataclass(frozen=True)
class Frontier:
    title: str
    names: list[str]
    # Only contenders that saw the same prompt compete. Keyed by that prompt, then by name.
    contests: dict[str, dict[str, Contender]]

    @property
    def choices(self) -> list[tuple[str, int]]:
        """Each choice, and in how many contests. The most often chosen, then the best, is first."""
        chosen = [
            (-(one.rate.rate or 0), name)
            for contest in self.contests.values()
            for name, one in contest.items()
            if one.standing == "choice"
        ]
        return Counter(name for _, name in sorted(chosen)).most_common()


def frontiers(overview: Overview) -> list[Frontier]:
    names = overview.names
    who = [axis for axis in names.axes if not axis.needs_distractors]
    where = [axis for axis in names.axes if axis not in who]
    metrics = {(m.cell, m.task_class): m for m in overview.metrics}
    classes: dict[tuple[str, str], dict[str, dict[str, Contender]]] = defaultdict(dict)
    for rate in sorted(_comparable(overview), key=lambda rate: rate.cell.domain_count):
        cell = rate.cell
        prompt = [counted(cell.domain_count, "domain")]
        prompt += [names.along(cell, where)] if where and not rate.is_control else []
        contest = classes[cell.dataset, rate.group].setdefault(", ".join(prompt), {})
        samples = [s for s in overview.samples[cell] if s.task_class == rate.group]
        contest[names.along(cell, who)] = Contender(rate, metrics.get((cell, rate.group)), samples)
    return [
        Frontier(
            title=": ".join(dict.fromkeys(key)),
            names=sorted({name for contest in contests.values() for name in contest}),
            contests={prompt: _settled(contest) for prompt, contest in contests.items()},
        )
        for key, contests in sorted(classes.items())
    ]


def _comparable(overview: Overview) -> list[CellRate]:
    """A cell that a goal stopped has run only a few of a class's tasks, perhaps the easy ones.

    A race runs its contenders in full, so those can be compared. A search may stop the best cell.
    """
    rates = overview.by_class
    if any(answer.is_race for answer in overview.answers):
        return [rate for rate in rates if not rate.stopped_early]
    cut = {(rate.cell.dataset, rate.cell.domain_count) for rate in rates if rate.stopped_early}
    return [rate for rate in rates if (rate.cell.dataset, rate.cell.domain_count) not in cut]


def _settled(contest: dict[str, Contender]) -> dict[str, Contender]:
    best = max(contest.values(), key=lambda one: (one.rate.rate or 0, one.rate.low or 0))
    level = {name: one for name, one in contest.items() if _is_level(one, best)}
    return contest | {
        name: replace(
            one, is_level=True, beaten_by=tuple(n for n, other in level.items() if other.beats(one))
        )
        for name, one in level.items()
    }


def _is_level(one: Contender, best: Contender) -> bool:
    """Whether the data cannot separate it from the best, though it had the means to.

    The test is one-sided and uncorrected, since the costly mistake here is to recommend a worse
    model. A small sample separates nothing, so there only the observed best is level.
    """
    if not one.rate.rate:
        return False
    if one.rate.rate == best.rate.rate:
        return True
    paired = Match(best.rate.cell, one.rate.cell, best.samples, one.samples).paired
    if len(paired) < _FEWEST_TASKS or one.rate.rate < (best.rate.low or 0):
        return False
    pairs = [Pair(a.fingerprint, a.tally, b.tally) for a, b in paired]
    return paired_difference(pairs, "worse").p_value > ALPHA
