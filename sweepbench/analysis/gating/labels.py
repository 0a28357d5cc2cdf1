"""Tests the gates on pass rates against people's blind labels, which may contradict the judge."""

from dataclasses import replace

from sweepbench.analysis.comparing.gaps import Row
from sweepbench.analysis.comparing.sides import Results
from sweepbench.analysis.corrected import ReviewedRuns, gap_between, has_enough
from sweepbench.analysis.gating.gates import Corrected, GateResult, Status
from sweepbench.analysis.reporting.choice import SMALL_GAP
from sweepbench.stats.corrected import corrected_rate
from sweepbench.stats.rates import Rate


def correct_limit(result: GateResult, results: Results, reviewed: ReviewedRuns) -> GateResult:
    """A class is corrected by the labels of its whole cell, as the report's rate is."""
    if not (reviewed and result.gate == "min_pass_rate" and result.cell):
        return result
    samples = [(result.cell, sample) for sample in results.cells[result.cell]]
    own = [(cell, sample) for cell, sample in samples if sample.task_class == result.task_class]
    is_measured = 2 * sum(bool(sample.decided) for _, sample in own) >= len(own)
    if not (is_measured and has_enough(in_cell := reviewed.of_samples(samples))):
        return result
    return _against_limit(result, corrected_rate(reviewed.of_samples(own), in_cell))


def correct_drop(result: GateResult, row: Row, a: ReviewedRuns, b: ReviewedRuns) -> GateResult:
    if not (a and b and (gap := gap_between(a, b, row.matches))):
        return result
    drop, judged = Rate(-gap.value, -gap.high, -gap.low), result.value or 0
    if result.gate == "max_drop":
        return _against_limit(result, drop)
    if result.status == "failed":
        return result if gap.bears_out(-judged) else _changed(result, drop, "unknown")
    # This interval does not allow for the other rows, so labels that merely agree must not decide.
    is_hidden = drop.low > 0 and drop.value - judged > SMALL_GAP
    return _changed(result, drop, "failed") if is_hidden else result


def _against_limit(result: GateResult, corrected: Rate) -> GateResult:
    def holds(figure: float) -> bool:
        # Rounded, or a figure that equals its limit could miss it in the last bit.
        excess = round(figure - (result.limit or 0), 9)
        return excess <= 0 if result.gate == "max_drop" else excess >= 0

    if holds(corrected.value) == result.passed:
        return result
    if holds(corrected.low) != holds(corrected.high):
        return _changed(result, corrected, "unknown")
    return _changed(result, corrected, "failed" if result.passed else "passed")


def _changed(result: GateResult, corrected: Rate, status: Status) -> GateResult:
    basis = Corrected(corrected.low, corrected.high)
    return replace(result, status=status, value=corrected.value, basis=basis)
