"""The rows of a comparison: B against A in all cells, in each cell, and in each class."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean, quantiles
from typing import Self, TypeVar

from sweepbench.analysis.comparing.pairing import Match, Pairing
from sweepbench.db.reading.samples import Sample
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.paired import (
    Difference,
    Pair,
    PairedTasks,
    detectable_difference,
    paired_difference,
)
from sweepbench.stats.significance import ALPHA, Alternative, holm


@dataclass(frozen=True, kw_only=True)
class TestedGap:
    """B against A in one group of tasks. With no task to pair, the figures are None."""

    # None in the row for all cells.
    cell_a: Cell | None
    cell_b: Cell | None
    tasks: int = 0
    difference: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None
    p_corrected: float | None = None
    significant: bool = False

    @property
    def cell_label(self) -> str:
        return self.cell_a.label(self.cell_b) if self.cell_a and self.cell_b else "all cells"

    def with_test(self, found: Difference) -> Self:
        low, high = (end if math.isfinite(end) else None for end in (found.low, found.high))
        tested = replace(self, tasks=found.tasks, difference=found.value, p_value=found.p_value)
        return replace(tested, ci_low=low, ci_high=high)


G = TypeVar("G", bound=TestedGap)


@dataclass(frozen=True, kw_only=True)
class Gap(TestedGap):
    """In pass rates."""

    # None in the row for all classes.
    task_class: str | None
    unscored_a: int
    unscored_b: int
    pass_rate_a: float | None = None
    pass_rate_b: float | None = None
    # None when there are too few tasks for any result to be significant.
    detectable_difference: float | None = None
    cost_per_run_usd_a: float | None = None
    cost_per_run_usd_b: float | None = None
    latency_p95_ms_a: float | None = None
    latency_p95_ms_b: float | None = None

    @property
    def class_label(self) -> str:
        return "all classes" if self.task_class is None else self.task_class

    @property
    def is_regression(self) -> bool:
        return self.significant and (self.difference or 0) < 0


@dataclass(frozen=True)
class Row:
    """A gap with what it was measured on."""

    gap: Gap
    matches: list[Match]
    # The level that its p-value must reach if it is the only real gap.
    alpha: float


def measure_rows(pairing: Pairing, alternative: Alternative) -> list[Row]:
    """The p-values of all rows are corrected together, by Holm's method."""
    groups = list(_groups(pairing.matches))
    tested = sum(any(match.compared for match in matches) for matches, _ in groups)
    alpha = ALPHA / (max(1, tested) * pairing.looks)
    gaps = with_holm([_gap(*group, alternative, alpha) for group in groups], pairing.looks)
    return [Row(gap, matches, alpha) for gap, (matches, _) in zip(gaps, groups, strict=True)]


def task_pairs(matches: list[Match]) -> list[Pair]:
    """A task that does not fit one side has failed there."""
    return [
        Pair(a.key, a.decided_tally, b.decided_tally)
        for match in matches
        for a, b in match.compared
    ]


def mean_cost(samples: list[Sample]) -> float | None:
    """Of a run, with tasks weighted equally. None if any is unknown."""
    known = [s.cost_per_run_usd for s in samples if s.cost_per_run_usd is not None]
    return fmean(known) if known and len(known) == len(samples) else None


def latency_p95(samples: list[Sample]) -> float | None:
    """Interpolated, as in the views."""
    latencies = [latency for sample in samples for latency in sample.latencies_ms]
    if len(latencies) < 2:
        return next(iter(latencies), None)
    return quantiles(latencies, n=20, method="inclusive")[-1]


def _groups(matches: list[Match]) -> Iterator[tuple[list[Match], str | None]]:
    """All cells, each cell, and each class in a cell. No group repeats another."""
    if len(matches) > 1:
        yield matches, None
    for match in matches:
        in_a, in_b = ({s.task_class for s in side} for side in (match.samples_a, match.samples_b))
        classes = sorted(in_a & in_b)
        if len(classes) != 1:
            yield [match], None
        yield from (([match.of_classes([name])], name) for name in classes)


def _gap(
    matches: list[Match], task_class: str | None, alternative: Alternative, alpha: float
) -> Gap:
    is_one_cell = len(matches) == 1
    gap = Gap(
        cell_a=matches[0].cell_a if is_one_cell else None,
        cell_b=matches[0].cell_b if is_one_cell else None,
        task_class=task_class,
        unscored_a=sum(s.unscored for match in matches for s in match.samples_a),
        unscored_b=sum(s.unscored for match in matches for s in match.samples_b),
    )
    if not (pairs := PairedTasks(task_pairs(matches))):
        return gap
    found = paired_difference(pairs, alternative)
    samples_a = [a for match in matches for a, _ in match.paired]
    samples_b = [b for match in matches for _, b in match.paired]
    return replace(
        gap.with_test(found),
        pass_rate_a=found.rate_a,
        pass_rate_b=found.rate_b,
        detectable_difference=detectable_difference(pairs, alternative, alpha),
        cost_per_run_usd_a=mean_cost(samples_a),
        cost_per_run_usd_b=mean_cost(samples_b),
        latency_p95_ms_a=latency_p95(samples_a),
        latency_p95_ms_b=latency_p95(samples_b),
    )


def with_holm(gaps: list[G], looks: int) -> list[G]:
    tested = {index: gap.p_value for index, gap in enumerate(gaps) if gap.p_value is not None}
    p_values = holm(list(tested.values()), looks)
    corrected = list(gaps)
    for index, p_value in zip(tested, p_values, strict=True):
        corrected[index] = replace(gaps[index], p_corrected=p_value, significant=p_value <= ALPHA)
    return corrected
