"""Compares two sweeps, models or agents, task by task."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from statistics import fmean, quantiles

from sweepbench.analysis.comparing.caveats import Caveat, find_caveats
from sweepbench.analysis.comparing.sides import Match, Results, Sample, Side, match_cells, read_side
from sweepbench.analysis.explaining.causes import find_causes
from sweepbench.analysis.statistics import (
    ALPHA,
    Alternative,
    Pair,
    Tally,
    detectable_difference,
    holm,
    paired_difference,
)
from sweepbench.db.connection import Database
from sweepbench.errors import SweepbenchError
from sweepbench.spec.grid.cell import Cell


@dataclass(frozen=True, kw_only=True)
class Gap:
    """B against A in one group of tasks. With no task to pair, the figures are None."""

    # None in the row for all cells, and for all classes.
    cell_a: Cell | None
    cell_b: Cell | None
    task_class: str | None
    tasks: int
    unscored_a: int
    unscored_b: int
    pass_rate_a: float | None = None
    pass_rate_b: float | None = None
    difference: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None
    p_corrected: float | None = None
    significant: bool = False
    # Also None when there are too few tasks for any result to be significant.
    detectable_difference: float | None = None
    cost_per_run_usd_a: float | None = None
    cost_per_run_usd_b: float | None = None
    latency_p95_ms_a: float | None = None
    latency_p95_ms_b: float | None = None

    @property
    def cell_label(self) -> str:
        return self.cell_a.label(self.cell_b) if self.cell_a and self.cell_b else "all cells"

    @property
    def class_label(self) -> str:
        return "all classes" if self.task_class is None else self.task_class


@dataclass(frozen=True)
class Flip:
    """A task that moved between mostly passing, half and half, and mostly failing."""

    cell_a: Cell
    cell_b: Cell
    task_id: str
    task_class: str
    a: Tally
    b: Tally
    # A failed run on the worse side.
    failed_job_id: int | None


@dataclass(frozen=True)
class Comparison:
    a: Side
    b: Side
    simulated: bool
    alternative: Alternative
    gaps: list[Gap]
    flips: list[Flip]
    caveats: list[Caveat]
    # A sentence for each dataset and model in which B is significantly worse.
    top_causes: list[str]


@dataclass(frozen=True)
class _Group:
    matches: list[Match]
    task_class: str | None = None

    @property
    def paired(self) -> list[tuple[Sample, Sample]]:
        return [samples for match in self.matches for samples in match.paired]


def compare(
    db: Database,
    a: Side,
    b: Side,
    *,
    alternative: Alternative = "different",
    task_classes: Iterable[str] = (),
) -> Comparison:
    """Tests B against A. The p-values of all rows are corrected together, by Holm's method."""
    classes = tuple(task_classes)
    results_a, results_b = read_side(db, a, classes), read_side(db, b, classes)
    matches = match_cells(results_a, results_b)
    _require_comparable(results_a, results_b, matches)
    groups = list(_groups(matches))
    tested = sum(1 for group in groups if group.paired)
    # Under Holm's correction, a gap that is the only real one must reach ALPHA / tested.
    gaps = _corrected([_gap(group, alternative, ALPHA / max(1, tested)) for group in groups])
    worse = {
        match.cell_b
        for group, gap in zip(groups, gaps, strict=True)
        if gap.significant and (gap.difference or 0) < 0
        for match in group.matches
    }
    causes = find_causes(db, a.sweep, b.sweep, [m for m in matches if m.cell_b in worse])
    return Comparison(
        a=a,
        b=b,
        simulated=any(s.simulated for m in matches for s in (m.samples_a[0], m.samples_b[0])),
        alternative=alternative,
        gaps=gaps,
        flips=sorted(_flips(matches), key=lambda flip: flip.b.rate - flip.a.rate),
        caveats=find_caveats(db, results_a, results_b, matches),
        top_causes=[breakdown.headline for breakdown in causes],
    )


def _require_comparable(a: Results, b: Results, matches: list[Match]) -> None:
    if a.sweep.id == b.sweep.id and any(match.cell_a == match.cell_b for match in matches):
        raise SweepbenchError(
            f"That would compare runs of {a.sweep.name!r} with themselves. Name two sweeps, or "
            "give `sweepbench compare` both --model-a and --model-b, or --agent-a and --agent-b."
        )
    if not matches:
        example_a, example_b = (next(iter(side.cells), "none") for side in (a, b))
        raise SweepbenchError(
            f"{a.side} and {b.side} have no cell in common: the first of one is ({example_a}), "
            f"and of the other ({example_b}). They need the same tasks and domain counts. "
            "`sweepbench compare` pairs differently named models with --model-a and --model-b, "
            "and agents with --agent-a and --agent-b."
        )
    if not any(match.identical for match in matches):
        raise SweepbenchError(
            f"{a.side} and {b.side} have no identical task, and only those are paired. "
            "Run both on the same version of the dataset."
        )


def _groups(matches: list[Match]) -> Iterator[_Group]:
    """All cells, each cell, and each class in a cell. No group repeats another."""
    if len(matches) > 1:
        yield _Group(matches)
    for match in matches:
        in_a, in_b = ({s.task_class for s in side} for side in (match.samples_a, match.samples_b))
        classes = sorted(in_a & in_b)
        if len(classes) != 1:
            yield _Group([match])
        yield from (_Group([match.of_class(name)], name) for name in classes)


def _gap(group: _Group, alternative: Alternative, alpha: float) -> Gap:
    first, is_one_cell, paired = group.matches[0], len(group.matches) == 1, group.paired
    gap = Gap(
        cell_a=first.cell_a if is_one_cell else None,
        cell_b=first.cell_b if is_one_cell else None,
        task_class=group.task_class,
        tasks=0,
        unscored_a=sum(s.unscored for match in group.matches for s in match.samples_a),
        unscored_b=sum(s.unscored for match in group.matches for s in match.samples_b),
    )
    if not paired:
        return gap
    pairs = [Pair(a.fingerprint, a.tally, b.tally) for a, b in paired]
    found = paired_difference(pairs, alternative)
    samples_a, samples_b = [a for a, _ in paired], [b for _, b in paired]
    return replace(
        gap,
        tasks=found.tasks,
        pass_rate_a=found.rate_a,
        pass_rate_b=found.rate_b,
        difference=found.value,
        ci_low=found.low,
        ci_high=found.high,
        p_value=found.p_value,
        detectable_difference=detectable_difference(pairs, alternative, alpha),
        cost_per_run_usd_a=_cost_per_run(samples_a),
        cost_per_run_usd_b=_cost_per_run(samples_b),
        latency_p95_ms_a=_p95(samples_a),
        latency_p95_ms_b=_p95(samples_b),
    )


def _corrected(gaps: list[Gap]) -> list[Gap]:
    tested = {index: gap.p_value for index, gap in enumerate(gaps) if gap.p_value is not None}
    corrected = list(gaps)
    for index, p_value in zip(tested, holm(list(tested.values())), strict=True):
        corrected[index] = replace(gaps[index], p_corrected=p_value, significant=p_value <= ALPHA)
    return corrected


def _cost_per_run(samples: list[Sample]) -> float | None:
    known = [s.cost_per_run_usd for s in samples if s.cost_per_run_usd is not None]
    return fmean(known) if len(known) == len(samples) else None


def _p95(samples: list[Sample]) -> float | None:
    """Interpolated, as in the views."""
    latencies = [latency for sample in samples for latency in sample.latencies_ms]
    if len(latencies) < 2:
        return next(iter(latencies), None)
    return quantiles(latencies, n=20, method="inclusive")[-1]


def _flips(matches: list[Match]) -> Iterator[Flip]:
    half = Fraction(1, 2)
    for match in matches:
        for a, b in match.paired:
            worse, better = sorted((a, b), key=lambda sample: sample.tally.rate)
            if worse.tally.rate <= half <= better.tally.rate and a.tally.rate != b.tally.rate:
                names = (match.cell_a, match.cell_b, a.task_id, a.task_class)
                yield Flip(*names, a.tally, b.tally, worse.failed_job_id)


def sensitivity(gap: Gap) -> str:
    if gap.detectable_difference is None:
        return "there are too few tasks to detect any gap"
    return f"the smallest detectable gap is about {gap.detectable_difference * 100:.0f} points"
