"""The set-ups worth choosing in each task class: tied with the best, and not beaten on cost."""

from dataclasses import dataclass, replace
from typing import Literal

from sweepbench.analysis.comparing.pairing import Match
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
    is_tied: bool = False
    beaten_by: tuple[str, ...] = ()

    @property
    def standing(self) -> Literal["choice", "beaten", "worse", "unscored"]:
        if self.rate.rate is None:
            return "unscored"
        if not self.is_tied:
            return "worse"
        return "beaten" if self.beaten_by else "choice"

    def beats(self, other: "Contender") -> bool:
        """No worse on any count, and better on one. False if a figure is unknown."""
        mine, theirs = self._lower_is_better(), other._lower_is_better()
        if mine is None or theirs is None or mine == theirs:
            return False
        return all(a <= b for a, b in zip(mine, theirs, strict=True))

    def _lower_is_better(self) -> tuple[float, float, float] | None:
        if self.rate.rate is None or self.metrics is None:
            return None
        cost, latency = self.metrics.cost_per_run_usd, self.metrics.latency_p50_ms
        return None if cost is None or latency is None else (-self.rate.rate, cost, latency)


def comparable_rates(overview: Overview, *, is_race: bool) -> list[CellRate]:
    """A cell that a goal stopped has run only a few of a class's tasks, perhaps the easy ones.

    A race runs its contenders in full, so those can be compared. A search may stop the best cell.
    """
    rates = overview.by_class
    if is_race:
        return [rate for rate in rates if not rate.stopped_early]
    cut = {(rate.cell.dataset, rate.cell.domain_count) for rate in rates if rate.stopped_early}
    return [rate for rate in rates if (rate.cell.dataset, rate.cell.domain_count) not in cut]


def rank_contest(contest: dict[str, Contender]) -> dict[str, Contender]:
    """Marks those that tie with the best in quality, and says who beats each of them."""
    best = max(contest.values(), key=lambda one: (one.rate.rate or 0, one.rate.low or 0))
    tied = {name: one for name, one in contest.items() if _is_tied(one, best)}
    return contest | {
        name: replace(
            one, is_tied=True, beaten_by=tuple(n for n, other in tied.items() if other.beats(one))
        )
        for name, one in tied.items()
    }


def _is_tied(one: Contender, best: Contender) -> bool:
    """Whether a test with enough tasks finds it no worse than the best.

    The test is one-sided and uncorrected, since the costly mistake here is to recommend a worse
    model. With too few tasks to test, only the observed best is tied.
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
