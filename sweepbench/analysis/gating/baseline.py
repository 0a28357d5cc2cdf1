"""The gates that hold a sweep to its baseline."""

import math
from collections.abc import Iterator
from functools import partial

from sweepbench.analysis.comparing.gaps import Row, mean_cost, task_pairs
from sweepbench.analysis.comparing.pairing import Match, Pairing
from sweepbench.analysis.gating.basis import (
    Observed,
    Tested,
)
from sweepbench.analysis.gating.coverage import missing_evidence
from sweepbench.analysis.gating.gates import GateResult, Gates
from sweepbench.stats.paired import chance_of_fall, run_variance, tasks_needed

# A quarter of the runs: one task of four.
_LARGE_FALL = 0.25


def apply_baseline(pairing: Pairing, rows: list[Row], gates: Gates) -> Iterator[GateResult]:
    """`rows` are those of the one-sided comparison."""
    yield from missing_evidence(pairing)
    noise = run_variance(task_pairs(pairing.matches))
    is_too_small = all(row.gap.detectable_difference is None for row in rows)
    for row in rows:
        if row.gap.difference is not None:
            # With --max-drop, the user has said which falls to accept without a test.
            is_doubtful = gates.max_drop is None and _is_untestable_fall(row, noise, is_too_small)
            yield from _pass_rate_gates(row, -row.gap.difference, gates.max_drop, is_doubtful)
    if gates.max_cost_rise is not None:
        yield from (_cost_rise(m, gates.max_cost_rise) for m in pairing.matches if m.compared)


def _is_untestable_fall(row: Row, noise: float, is_too_small: bool) -> bool:
    """Whether the row fell in a way that the test cannot confirm and noise does not explain.

    Treating every such fall as doubtful would stop an unchanged agent on most small suites.
    """
    fall, pairs = -(row.gap.difference or 0), task_pairs(row.matches)
    if fall == 1 or (fall >= _LARGE_FALL and is_too_small):
        return True
    fallen = len({pair.task for pair in pairs if pair.b.rate < pair.a.rate})
    if fall <= 0 or (fall < _LARGE_FALL and fallen >= tasks_needed(row.alpha)):
        return False
    return chance_of_fall(pairs, noise) <= row.alpha


def _pass_rate_gates(
    row: Row, drop: float, max_drop: float | None, is_doubtful: bool
) -> Iterator[GateResult]:
    gap = row.gap
    result = partial(
        GateResult,
        cell=gap.cell_b,
        task_class=gap.task_class,
        value=drop + 0.0,
        unscored=gap.unscored_b,
        p_corrected=gap.p_corrected,
        detectable_difference=gap.detectable_difference,
    )
    unsupported = {b.fingerprint for m in row.matches for _, b in m.compared if b.unsupported}
    yield result(
        gate="baseline",
        status="failed" if gap.significant else "unknown" if is_doubtful else "passed",
        basis=Tested(gap, tasks_needed(row.alpha), len(unsupported)),
    )
    if max_drop is not None:
        yield result(
            gate="max_drop",
            status="passed" if drop <= max_drop else "failed",
            limit=max_drop,
            basis=Observed(),
        )


def _cost_rise(match: Match, limit: float) -> GateResult:
    result = partial(
        GateResult,
        gate="max_cost_rise",
        cell=match.cell_b,
        limit=limit,
        unscored=sum(sample.unscored for sample in match.samples_b),
    )
    if 2 * len(match.paired) < len(match.compared):
        return result(status="unknown", basis="costed_tasks")
    before, after = mean_cost([a for a, _ in match.paired]), mean_cost([b for _, b in match.paired])
    if before is None or after is None:
        return result(status="unknown", basis="cost" if after is None else "baseline_cost")
    # Rounded, or a rise that equals its limit could exceed it in the last bit.
    rise = round(after / before - 1, 9) if before else math.inf if after else 0.0
    return result(status="passed" if rise <= limit else "failed", value=rise, basis=Observed())
