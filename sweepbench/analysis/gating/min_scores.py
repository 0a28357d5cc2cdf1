"""The gate that holds a score's mean in each class of each cell to a minimum."""

from collections.abc import Iterator
from itertools import groupby
from statistics import fmean

from sweepbench.analysis.comparing.sides import Results
from sweepbench.analysis.gating.basis import Basis, Observed, UnknownScores
from sweepbench.analysis.gating.gates import GateResult, Gates, Status
from sweepbench.db.connection import Database
from sweepbench.db.reading.scores import TaskScore, read_task_scores


def apply_min_scores(db: Database, results: Results, gates: Gates) -> Iterator[GateResult]:
    for name, limit in gates.min_scores.items():
        yield from list(_in_classes(db, results, gates, name, limit)) or [
            GateResult(
                gate="min_score",
                score=name,
                cell=None,
                status="unknown",
                limit=limit,
                unscored=0,
                basis="score",
            )
        ]


def _in_classes(
    db: Database, results: Results, gates: Gates, name: str, limit: float
) -> Iterator[GateResult]:
    scores = read_task_scores(db, results.sweep.name, name)
    # A task that has the score in any cell is held to it in all.
    held = {fingerprint for _, fingerprint in scores}
    for cell, samples in results.cells.items():
        ordered = sorted((s for s in samples if s.fingerprint in held), key=lambda s: s.task_class)
        for task_class, of_class in groupby(ordered, lambda sample: sample.task_class):
            if gates.task_classes and task_class not in gates.task_classes:
                continue
            group = list(of_class)
            found = [score for s in group if (score := scores.get((cell, s.fingerprint)))]
            value, status, basis = _hold_to_minimum(found, len(group), limit)
            yield GateResult(
                gate="min_score",
                score=name,
                cell=cell,
                task_class=task_class,
                status=status,
                value=value,
                limit=limit,
                unscored=sum(sample.unscored for sample in group),
                basis=basis,
            )


def _hold_to_minimum(
    scores: list[TaskScore], tasks: int, limit: float
) -> tuple[float | None, Status, Basis]:
    means = [score.mean for score in scores if score.mean is not None]
    # Rounded, or a mean that equals its limit could miss it in the last bit.
    value = float(f"{fmean(means):.12g}") if means else None
    # An unknown score may have any value, so one is enough to leave the mean open.
    if unknown := sum(score.unknown for score in scores):
        return value, "unknown", UnknownScores(unknown, unknown + sum(s.scored for s in scores))
    if value is None:
        return None, "unknown", "scores"
    if value < limit:
        return value, "failed", Observed()
    if 2 * len(means) < tasks:
        return value, "unknown", Observed(measured=(len(means), tasks))
    return value, "passed", Observed()
