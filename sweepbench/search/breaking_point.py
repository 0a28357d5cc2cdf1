"""`goal: {breaking_point: P}`: the first domain count whose pass rate is under P.

Every count gets a few runs, so that a dip anywhere can be seen. More runs then go, in turn, to:

1. the first count that is under P, until the rest of its jobs would hardly lift it over;
2. the count before it, until the rest of its jobs would hardly pull it under;
3. earlier counts that failed a run of their first few, in case one is a dip;
4. later counts that seem to hold, and the nearest count on each side that can bound the range.
"""

import math
import random
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from sweepbench.search.evidence import TaskMeans
from sweepbench.search.policy import CellAnswer, CellResults, Decision, GoalPolicy
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.rates import distance_from

# In standard errors. The first decides when a count has had enough runs. The second makes a claim
# about its true rate, and is above the usual 1.96 because each count is looked at several times.
_LIKELY = 1.5
_CLEAR = 2.2
# The first look alone decides nothing: its few tasks may all be hard ones.
_LEAST_LOOKS = 2


@dataclass(frozen=True)
class _Point:
    """One count of a curve, against the threshold."""

    results: CellResults
    threshold: float

    @property
    def count(self) -> int:
        return self.results.cell.domain_count

    @property
    def is_under(self) -> bool:
        return self.results.evidence.at_best.rate < self.threshold

    @property
    def holds(self) -> bool:
        """With many faults, a count may be neither under the threshold nor known to hold."""
        scored = self.results.evidence.scored
        return bool(scored.runs) and scored.rate >= self.threshold

    @property
    def has_enough_runs(self) -> bool:
        """Whether all of its jobs would most likely leave it on the same side."""
        if self.results.is_complete:
            return True
        left = 1 - self._means.runs / self.results.jobs
        is_likely = self._distance * math.sqrt(self._means.runs / left) >= _LIKELY
        return is_likely and len(self.results.looks) >= _LEAST_LOOKS

    @property
    def may_be_a_dip(self) -> bool:
        """It has had only its first look, and did not pass all of that."""
        is_fresh = len(self.results.looks) < min(_LEAST_LOOKS, self.results.last_look)
        return is_fresh and self.results.evidence.at_best.rate < 1

    @property
    def is_clear(self) -> bool:
        """Whether its true rate is on the side that it shows."""
        has_enough_looks = len(self.results.looks) >= min(_LEAST_LOOKS, self.results.last_look)
        return has_enough_looks and self._distance * math.sqrt(self._means.effective_size) >= _CLEAR

    @property
    def may_soon_be_clear(self) -> bool:
        """Whether its present rate would be clear on a third of its jobs."""
        third = self.results.jobs / 3
        return self._means.runs < third and self._distance * math.sqrt(third) >= _CLEAR

    @property
    def _means(self) -> TaskMeans:
        """Faults count against whichever side it is on."""
        evidence = self.results.evidence
        return evidence.at_best if self.is_under else evidence.at_worst

    @cached_property
    def _distance(self) -> float:
        """From the threshold, in the standard errors of one run."""
        rate, threshold = self._means.rate, self.threshold
        if (rate < threshold) != self.is_under:
            return 0.0
        return distance_from(rate, threshold)


class _Curve:
    """The cells that differ only in their domain count, smallest first."""

    def __init__(self, cells: Sequence[CellResults], threshold: float) -> None:
        self._cells, self._threshold = cells, threshold
        points = [_Point(cell, threshold) for cell in cells if cell.evidence.runs]
        first_under = next((i for i, point in enumerate(points) if point.is_under), len(points))
        self._before, self._from_break = points[:first_under], points[first_under:]

    def to_extend(self) -> list[CellResults]:
        if unseen := [c for c in self._cells if not c.evidence.runs and not c.is_complete]:
            return unseen
        for point in (*self._from_break[:1], *self._before[-1:]):
            if not point.has_enough_runs:
                return [point.results]
        if doubtful := [point.results for point in self._before if point.may_be_a_dip]:
            return doubtful
        under = [point for point in self._from_break if point.is_under]
        wanted = [p for p in self._from_break if p.holds and not p.is_clear]
        for side in (self._before[::-1], under):
            nearest = next((p for p in side if p.is_clear or p.may_soon_be_clear), None)
            wanted += [nearest] if nearest and not nearest.is_clear else []
        return [point.results for point in wanted if not point.results.is_complete]

    def answer(self) -> CellAnswer:
        points = [*self._before, *self._from_break]
        surely_holds = _counts([p for p in self._before if p.is_clear])
        breaks_to = min(_counts([p for p in points if p.is_under and p.is_clear]), default=None)
        recoveries = [
            p for p in points if breaks_to is not None and p.count > breaks_to and not p.is_under
        ]
        unsupported = [c.cell.domain_count for c in self._cells if c.is_unsupported]
        return {
            "threshold": self._threshold,
            "holds_at": max(_counts([p for p in self._before if p.holds]), default=None),
            "breaks_at": min(_counts(self._from_break), default=None),
            "breaks_from": min(
                (c for c in _counts(points) if c > max(surely_holds, default=-1)), default=None
            ),
            "breaks_to": breaks_to,
            "recovers_at": min(_counts([p for p in recoveries if p.is_clear]), default=None),
            "unsupported_from": min(unsupported, default=None),
            "faults": sum(cell.evidence.faults for cell in self._cells),
        }


@dataclass(frozen=True)
class BreakingPointSearch(GoalPolicy):
    threshold: float

    first_look_jobs = 4

    def search_of(self, cell: Cell) -> Hashable:
        """The curves of every position and choice of parts are together: they share a control."""
        return cell.as_control().replace(domain_count=0)

    def decide(self, cells: Sequence[CellResults]) -> Decision:
        next_looks: dict[Cell, int] = {}
        answers = {}
        for members in _curves(cells):
            curve = _Curve(members, self.threshold)
            next_looks |= {one.cell: len(one.looks) + 1 for one in curve.to_extend()}
            if all(one.looks for one in members):
                answers[members[-1].cell] = curve.answer()
        return Decision(next_looks, answers)

    def typical_rates(self, cells: Sequence[Cell], rng: random.Random) -> list[float]:
        """An even fall from well above the threshold to well under it."""
        counts = sorted({cell.domain_count for cell in cells})
        top, bottom = 1 - (1 - self.threshold) / 8, self.threshold * rng.uniform(0, 0.5)
        step = (top - bottom) / max(len(counts) - 1, 1)
        return [top - step * counts.index(cell.domain_count) for cell in cells]


def _curves(cells: Sequence[CellResults]) -> list[list[CellResults]]:
    controls = [one for one in cells if one.is_control]
    by_axes: dict[Hashable, list[CellResults]] = {}
    for one in cells:
        if not one.is_control:
            by_axes.setdefault(one.cell.axes, []).append(one)
    curves = []
    for own in by_axes.values() or [[]]:
        # A control is left out where the curve has a cell of its own with that count.
        by_count = {one.cell.domain_count: one for one in (*controls, *own)}
        curves.append([by_count[count] for count in sorted(by_count)])
    return curves


def _counts(points: Sequence[_Point]) -> list[int]:
    return [point.count for point in points]
