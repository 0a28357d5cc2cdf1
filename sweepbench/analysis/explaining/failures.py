"""Groups failed runs by what went wrong: first by their reason, and then by its subject."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sweepbench.analysis.cells import grouped
from sweepbench.analysis.comparing.pairing import Match
from sweepbench.analysis.comparing.sides import Results
from sweepbench.analysis.explaining.subjects import Subject, criterion_missed, subject_in
from sweepbench.db.connection import Database
from sweepbench.db.reading.failures import read_failed_jobs
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.task import Task


class Failure(NamedTuple):
    job_id: int
    cell: Cell
    fingerprint: str
    task: Task
    reason: str
    # Only its first few hundred characters.
    detail: str
    # Only a run that misses several criteria has more than one.
    subjects: tuple[Subject, ...]


@dataclass(frozen=True)
class SubjectGroup(Subject):
    runs: int = 0
    tasks: int = 0
    job_ids: Sequence[int] = ()


@dataclass(frozen=True)
class FailureGroup:
    """Every failed run has one reason, so the groups can be ranked, and their runs add up."""

    reason: str
    runs: int
    tasks: int
    runs_by_model: dict[str, int]
    job_ids: list[int]
    # Largest first.
    subjects: list[SubjectGroup]


def read_failures(db: Database, results: Results) -> list[Failure]:
    cells = {cell_id: cell for cell, cell_id in results.cell_ids.items()}
    failures = []
    rows = read_failed_jobs(db, results.cell_ids)
    for cell_id, job_id, fingerprint, reason, detail, criteria in rows:
        task = results.tasks.get(fingerprint)
        if task is None:  # The sweep has grown since its results were read.
            continue
        if criteria is None:
            subjects = subject_in(reason, detail)
        else:
            subjects = tuple(criterion_missed(c, task.criteria.get(c, c)) for c in criteria)
        cell = cells[cell_id]
        failures.append(Failure(job_id, cell, fingerprint, task, reason, detail, subjects))
    return failures


def newly_failing(failures: Iterable[Failure], matches: Iterable[Match]) -> list[Failure]:
    """The failures on side B whose task passes more often on side A."""
    fallen = {
        (match.cell_b, after.fingerprint)
        for match in matches
        for before, after in match.paired
        if after.passed * before.scored < before.passed * after.scored
    }
    return [one for one in failures if (one.cell, one.fingerprint) in fallen] if fallen else []


def group_failures(failures: Iterable[Failure]) -> list[FailureGroup]:
    """Largest first."""
    groups = [
        FailureGroup(
            reason,
            len(runs),
            _count_tasks(runs),
            dict(Counter(run.cell.model for run in runs).most_common()),
            sorted(run.job_id for run in runs),
            _by_subject(runs),
        )
        for reason, runs in grouped(failures, lambda failure: failure.reason).items()
    ]
    return sorted(groups, key=lambda group: (-group.runs, group.reason))


def _by_subject(failures: list[Failure]) -> list[SubjectGroup]:
    alike, subjects = defaultdict(list), {}
    for failure in failures:
        for subject in failure.subjects:
            alike[subject.what].append(failure)
            subjects[subject.what] = subject
    groups = [
        SubjectGroup(
            **vars(subjects[what]),
            runs=len(runs),
            tasks=_count_tasks(runs),
            job_ids=sorted(run.job_id for run in runs),
        )
        for what, runs in alike.items()
    ]
    return sorted(groups, key=lambda group: (-group.runs, group.what))


def _count_tasks(failures: list[Failure]) -> int:
    return len({failure.fingerprint for failure in failures})
