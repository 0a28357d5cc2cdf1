"""Applies every gate to a stored sweep."""

from dataclasses import dataclass

from sweepbench.analysis.comparing.compare import require_two_sides
from sweepbench.analysis.comparing.gaps import Row, measure_rows
from sweepbench.analysis.comparing.pairing import Pairing, pair_sides
from sweepbench.analysis.comparing.sides import Results, Side, read_side
from sweepbench.analysis.corrected import ReviewedRuns
from sweepbench.analysis.gating.baseline import apply_baseline
from sweepbench.analysis.gating.check_code import with_check_code
from sweepbench.analysis.gating.gates import GateResult, Gates, Totals
from sweepbench.analysis.gating.labels import correct_limit
from sweepbench.analysis.gating.limits import (
    apply_limits,
    apply_min_score,
    decided_pass_rate,
    mean_run_cost,
)
from sweepbench.db.connection import Database
from sweepbench.db.reading.samples import Sample
from sweepbench.errors import SweepbenchError, nearest


@dataclass(frozen=True)
class Assessment:
    results: list[GateResult]
    totals: Totals
    # None without a baseline.
    pairing: Pairing | None


def assess(db: Database, sweep: str, gates: Gates) -> Assessment:
    candidate = read_side(db, Side(sweep))
    samples = _checked_samples(candidate, gates.task_classes)
    reviewed = ReviewedRuns.if_labelled(db, candidate.sweep.name)
    results = [correct_limit(one, candidate, reviewed) for one in apply_limits(candidate, gates)]
    for name in gates.min_scores:
        results += apply_min_score(db, candidate, gates, name)
    if gates.baseline is None:
        return Assessment(results, _own_totals(samples), None)
    baseline = with_check_code(db, read_side(db, Side(gates.baseline)))
    pairing = pair_sides(baseline, with_check_code(db, candidate), gates.task_classes)
    require_two_sides(pairing)
    rows = measure_rows(pairing, "worse")
    labels = ReviewedRuns.if_labelled(db, baseline.sweep.name), reviewed
    results += apply_baseline(pairing, rows, gates, labels)
    return Assessment(results, _compared_totals(rows) or _own_totals(samples), pairing)


def _checked_samples(results: Results, task_classes: tuple[str, ...]) -> list[Sample]:
    sweep = results.sweep.name
    if not (samples := [sample for of_cell in results.cells.values() for sample in of_cell]):
        raise SweepbenchError(f"The sweep {sweep!r} has no jobs, so there is nothing to check.")
    known = sorted({sample.task_class for sample in samples})
    for name in task_classes:
        if name not in known:
            raise SweepbenchError(
                f"The sweep {sweep!r} has no task class named {name!r}.{nearest(name, known)}"
            )
    return [sample for sample in samples if sample.task_class in (task_classes or known)]


def _own_totals(samples: list[Sample]) -> Totals:
    return Totals(
        tasks=len({sample.fingerprint for sample in samples if sample.decided}),
        pass_rate=decided_pass_rate(samples),
        cost_per_run_usd=mean_run_cost(samples),
    )


def _compared_totals(rows: list[Row]) -> Totals | None:
    if not rows or not (whole := rows[0].gap).tasks:
        return None
    return Totals(
        tasks=whole.tasks,
        pass_rate=whole.pass_rate_b,
        cost_per_run_usd=whole.cost_per_run_usd_b,
        baseline_pass_rate=whole.pass_rate_a,
        baseline_cost_per_run_usd=whole.cost_per_run_usd_a,
    )
