"""The gates that hold a sweep to its baseline, and whether enough tasks were compared to tell."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial

from sweepbench.analysis.comparing.gaps import Row, mean_cost, task_pairs
from sweepbench.analysis.comparing.pairing import Match, Pairing
from sweepbench.analysis.corrected import ReviewedRuns
from sweepbench.analysis.gating.gates import (
    Basis,
    GateResult,
    Gates,
    Observed,
    Shortfall,
    Tested,
    Unpaired,
)
from sweepbench.analysis.gating.labels import correct_drop
from sweepbench.db.reading.samples import Sample
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.paired import chance_of_fall, run_variance, tasks_needed

# A quarter of the runs: one task of four.
_LARGE_FALL = 0.25
# Editing a task or two needs no new baseline. But five tasks that all fall are a significant
# regression, so that many must not go unseen, and nor must a large share of a small cell or class.
_TASKS_THAT_HIDE_A_REGRESSION = 5
_SHARE_OF_A_CELL = 0.1
_SHARE_OF_A_CLASS = 0.5


def apply_baseline(
    pairing: Pairing,
    rows: list[Row],
    gates: Gates,
    labels: tuple[ReviewedRuns, ReviewedRuns] | None = None,
) -> Iterator[GateResult]:
    """`rows` are those of the one-sided comparison."""
    yield from missing_evidence(pairing)
    noise = run_variance(task_pairs(pairing.matches))
    is_too_small = all(row.gap.detectable_difference is None for row in rows)
    for row in rows:
        if row.gap.difference is not None:
            # With --max-drop, the user has said which falls to accept without a test.
            is_doubtful = gates.max_drop is None and _is_untestable_fall(row, noise, is_too_small)
            for result in _pass_rate_gates(row, -row.gap.difference, gates.max_drop, is_doubtful):
                yield correct_drop(result, row, *labels) if labels else result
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


def missing_evidence(pairing: Pairing) -> Iterator[GateResult]:
    """A result with the status "unknown" for each place where a regression could be hidden."""
    found = [
        _unknown(cell, None, "cell", [])
        for cell, samples in pairing.only_a.items()
        if any(sample.scored for sample in samples)
    ]
    found += [result for match in pairing.matches for result in _in_cell(match)]
    yield from found or _in_sweep(pairing)


def _in_cell(match: Match) -> Iterator[GateResult]:
    if problem := _problem(match, _SHARE_OF_A_CELL):
        yield _unknown(match.cell_b, None, problem, match.samples_b)
        return
    if not match.compared and any(sample.scored for sample in match.samples_a):
        yield _unknown(match.cell_b, None, "scored_pairs", match.samples_b)
        return
    for name in sorted({sample.task_class for sample in match.samples_a}):
        part = match.of_classes([name])
        if problem := _problem(part, _SHARE_OF_A_CLASS):
            yield _unknown(match.cell_b, name, problem, part.samples_b)


def _problem(match: Match, allowed_share: float) -> Basis | None:
    lost = sum(sample.without_result for sample in match.samples_a)
    if lost > (decided := sum(sample.decided for sample in match.samples_a)):
        return Shortfall("unfinished_baseline", lost, lost + decided)
    missing = list(_uncompared(match))
    is_too_many = len(missing) >= _TASKS_THAT_HIDE_A_REGRESSION
    is_too_many |= len(missing) > allowed_share * len(match.samples_a)
    # Deleting a task that used to pass is the easiest way to hide its failure.
    if is_too_many or any(why == "gone" and sample.passed for sample, why in missing):
        reasons = Counter(why for _, why in missing)
        return Shortfall("unpaired_tasks", len(missing), len(match.samples_a), reasons)
    return None


def _uncompared(match: Match) -> Iterator[tuple[Sample, Unpaired]]:
    """The baseline's tasks that could have fallen unseen, each with the reason."""
    partners = {a.fingerprint: b for a, b in match.identical}
    unpaired_ids = {b.task_id for b in match.samples_b} - {b.task_id for b in partners.values()}
    for a in match.samples_a:
        if (b := partners.get(a.fingerprint)) is None:
            yield a, "changed" if a.task_id in unpaired_ids else "gone"
        elif a.scored and not b.decided and not b.skipped_by_goal:
            yield a, "unscored_in_candidate"
        elif a.without_result and not a.decided and not 0 < b.passed == b.decided:
            yield a, "unscored_in_baseline"


def _in_sweep(pairing: Pairing) -> Iterator[GateResult]:
    """New tasks, and tasks that fit neither sweep, are no loss unless they are the majority."""
    samples = [b for match in pairing.matches for b in match.samples_b]
    samples += [b for alone in pairing.only_b.values() for b in alone]
    compared = {b.fingerprint for m in pairing.matches for a, b in m.compared if a.scored}
    left_by_goal = {
        b.fingerprint
        for match in pairing.matches
        for a, b in match.identical
        if a.skipped_by_goal or b.skipped_by_goal
    }
    tasks = {sample.fingerprint for sample in samples} - (left_by_goal - compared)
    if not compared or 2 * len(compared) < len(tasks):
        yield _unknown(
            None, None, Shortfall("few_shared_tasks", len(compared), len(tasks)), samples
        )


def _unknown(
    cell: Cell | None, task_class: str | None, basis: Basis, samples: list[Sample]
) -> GateResult:
    return GateResult(
        gate="baseline",
        cell=cell,
        task_class=task_class,
        status="unknown",
        unscored=sum(sample.unscored for sample in samples),
        basis=basis,
    )
