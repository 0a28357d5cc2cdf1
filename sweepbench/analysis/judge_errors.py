"""Measures the judge by people's blind labels on a random sample of its runs."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from sweepbench.analysis.corrected import ReviewedRuns
from sweepbench.db.connection import Database
from sweepbench.db.reading.review import read_blind_labels
from sweepbench.stats.rates import Rate, wilson


class _Verdicts(NamedTuple):
    person: bool
    judge: bool
    # How many of the judge's runs this one stands for.
    weight: float


@dataclass(frozen=True)
class Mistakes:
    made: int
    chances: int
    rate: Rate | None


@dataclass(frozen=True)
class JudgeErrors:
    # Of the runs that people failed, those that the judge passed.
    false_passes: Mistakes
    # Of the runs that people passed, those that the judge failed.
    false_failures: Mistakes

    @property
    def runs(self) -> int:
        return self.false_passes.chances + self.false_failures.chances


@dataclass(frozen=True)
class Review:
    # A run passes if it meets all of its criteria.
    overall: JudgeErrors
    by_criterion: dict[str, JudgeErrors]
    # The jobs with a verdict that a person disagreed with.
    disputed: list[int]


def read_review(db: Database, sweep: str, reviewed: ReviewedRuns | None = None) -> Review:
    """Only blind labels count. People give the others where they already suspect a mistake."""
    by_job: dict[int, list[_Verdicts]] = defaultdict(list)
    by_criterion: dict[str, list[_Verdicts]] = defaultdict(list)
    criteria_judged = {}
    weights = (reviewed or ReviewedRuns.if_labelled(db, sweep)).weights()
    for row in read_blind_labels(db, sweep):
        verdicts = _Verdicts(row.passed, row.machine_passed, weights.get(row.job_id, 1))
        by_job[row.job_id].append(verdicts)
        by_criterion[row.criterion].append(verdicts)
        criteria_judged[row.job_id] = row.criteria
    whole_runs = [
        _Verdicts(all(v.person for v in given), all(v.judge for v in given), given[0].weight)
        for job_id, given in by_job.items()
        if len(given) == criteria_judged[job_id]
    ]
    commonest = sorted(by_criterion, key=lambda name: (-len(by_criterion[name]), name))
    return Review(
        _errors(whole_runs),
        {name: _errors(by_criterion[name]) for name in commonest},
        [job for job, given in by_job.items() if any(v.person != v.judge for v in given)],
    )


def _errors(verdicts: list[_Verdicts]) -> JudgeErrors:
    return JudgeErrors(
        _mistakes([v for v in verdicts if not v.person]),
        _mistakes([v for v in verdicts if v.person]),
    )


def _mistakes(verdicts: list[_Verdicts]) -> Mistakes:
    if not verdicts:
        return Mistakes(0, 0, None)
    wrong, weights = [v.judge != v.person for v in verdicts], [v.weight for v in verdicts]
    # Kish's effective size of a weighted sample.
    size = sum(weights) ** 2 / sum(weight**2 for weight in weights)
    return Mistakes(sum(wrong), len(wrong), wilson(fmean(wrong, weights), size, len(wrong)))
