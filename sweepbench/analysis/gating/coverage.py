"""Whether enough of the baseline's tasks were compared for a pass to mean something."""

from collections import Counter
from collections.abc import Iterator

from sweepbench.analysis.comparing.pairing import Match, Pairing
from sweepbench.analysis.gating.basis import (
    Basis,
    FewSharedTasks,
    UnfinishedBaseline,
    Unpaired,
    UnpairedTasks,
)
from sweepbench.analysis.gating.gates import GateResult
from sweepbench.db.reading.samples import Sample
from sweepbench.spec.grid.cell import Cell

# Editing a task or two needs no new baseline. But five tasks that all fall are a significant
# regression, so that many must not go unseen, and nor must a large share of a small cell or class.
_TASKS_THAT_HIDE_A_REGRESSION = 5
_SHARE_OF_A_CELL = 0.1
_SHARE_OF_A_CLASS = 0.5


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
        return UnfinishedBaseline(lost, lost + decided)
    missing = list(_uncompared(match))
    is_too_many = len(missing) >= _TASKS_THAT_HIDE_A_REGRESSION
    is_too_many |= len(missing) > allowed_share * len(match.samples_a)
    # Deleting a task that used to pass is the easiest way to hide its failure.
    if is_too_many or any(why == "gone" and sample.passed for sample, why in missing):
        return UnpairedTasks(Counter(why for _, why in missing), len(match.samples_a))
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
        yield _unknown(None, None, FewSharedTasks(len(compared), len(tasks)), samples)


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
