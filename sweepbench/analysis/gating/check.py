"""Applies every gate to a stored sweep."""

from sweepbench.analysis.comparing.caveats import Caveat, find_caveats, sweep_caveats
from sweepbench.analysis.comparing.compare import require_two_sides
from sweepbench.analysis.comparing.disagreement import why_compare_differs
from sweepbench.analysis.comparing.gaps import Row, measure_rows
from sweepbench.analysis.comparing.pairing import pair_sides
from sweepbench.analysis.comparing.sides import Results, Side, read_side
from sweepbench.analysis.gating.baseline import apply_baseline
from sweepbench.analysis.gating.gates import Checked, Gates, Totals
from sweepbench.analysis.gating.limits import apply_limits, decided_pass_rate, mean_run_cost
from sweepbench.analysis.lookup import incompleteness, require_sweep
from sweepbench.db.connection import Database
from sweepbench.db.reading.samples import Sample
from sweepbench.errors import SweepbenchError, nearest

_ABOUT_PASS_RATES = {"baseline", "max_drop", "min_pass_rate"}


def check(db: Database, name: str, gates: Gates) -> Checked:
    # Read before the results. In the other order, a sweep that finished between the two reads
    # could pass on the strength of only some of its runs.
    incomplete = incompleteness(db, require_sweep(db, name))
    candidate = read_side(db, Side(name))
    samples = _checked_samples(candidate, gates.task_classes)
    results = list(apply_limits(candidate, gates))
    simulated = candidate.sweep.simulated
    caveats: list[Caveat]
    if gates.baseline is None:
        totals, caveats = _own_totals(samples), sweep_caveats(db, candidate.sweep)
    else:
        baseline = read_side(db, Side(gates.baseline))
        pairing = pair_sides(baseline, candidate, gates.task_classes)
        require_two_sides(pairing)
        rows = measure_rows(pairing, "worse")
        results += apply_baseline(pairing, rows, gates)
        simulated |= any(match.samples_a[0].simulated for match in pairing.matches)
        totals = _compared_totals(rows) or _own_totals(samples)
        caveats = [caveat for caveat in find_caveats(db, pairing) if caveat.message != incomplete]
        breached = {result.gate for result in results if result.status == "failed"}
        caveats += why_compare_differs(baseline, candidate, breached & _ABOUT_PASS_RATES)
    return Checked(
        sweep=name,
        baseline=gates.baseline,
        simulated=simulated,
        incomplete=incomplete,
        totals=totals,
        findings=results,
        caveats=caveats,
    )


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
