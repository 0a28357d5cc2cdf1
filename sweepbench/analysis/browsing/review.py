"""Deals a random sample of judged runs, and measures the judge by people's blind labels on it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sweepbench.db.connection import Database
from sweepbench.stats.rates import Rate, Tally, pass_rate


class _Verdicts(NamedTuple):
    person: bool
    judge: bool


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


def deal(db: Database, sweep_id: int, after: int | None = None) -> int | None:
    """The next judged run that is not reviewed yet, or None if there is none.

    The order is random but fixed, so that loading the page again does not deal an easier run.
    With `after`, it goes on from that job and comes round to the skipped ones last.
    """
    rows = db.run(_DEAL, sweep_id=sweep_id, after=after)
    return rows[0].id if rows else None


def read_review(db: Database, sweep: str) -> Review:
    """Only blind labels count. People give the others where they already suspect a mistake."""
    by_job: dict[int, list[_Verdicts]] = defaultdict(list)
    by_criterion: dict[str, list[_Verdicts]] = defaultdict(list)
    criteria_judged = {}
    for row in db.run(_BLIND, sweep=sweep):
        verdicts = _Verdicts(row.passed, row.machine_passed)
        by_job[row.job_id].append(verdicts)
        by_criterion[row.criterion].append(verdicts)
        criteria_judged[row.job_id] = row.criteria
    whole_runs = [
        _Verdicts(all(v.person for v in given), all(v.judge for v in given))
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
        _mistakes(v.judge for v in verdicts if not v.person),
        _mistakes(not v.judge for v in verdicts if v.person),
    )


def _mistakes(were_wrong: Iterable[bool]) -> Mistakes:
    tallies = [Tally(int(was_wrong), 1) for was_wrong in were_wrong]
    return Mistakes(sum(tally.passed for tally in tallies), len(tallies), pass_rate(tallies))


_DEAL = """
    SELECT j.id
    FROM (
        SELECT j.id, md5(j.id::text)::uuid AS place
        FROM store.cells c JOIN store.jobs j ON j.cell_id = c.id
        WHERE c.sweep_id = %(sweep_id)s AND j.state IN ('passed', 'failed')
    ) AS j
    JOIN store.judgements g ON g.job_id = j.id AND g.judge_id = (
        SELECT model_id FROM store.roles WHERE sweep_id = %(sweep_id)s AND role = 'judge'
    )
    LEFT JOIN (
        SELECT job_id, count(*) AS criteria FROM store.labels
        WHERE blind AND criterion <> '' GROUP BY job_id
    ) AS reviewed ON reviewed.job_id = j.id
    WHERE jsonb_array_length(g.verdicts) > coalesce(reviewed.criteria, 0)
    ORDER BY j.place <= md5(%(after)s::bigint::text)::uuid, j.place
    LIMIT 1
"""
_BLIND = """
    SELECT job_id, criterion, passed, machine_passed,
           (SELECT count(*) FROM public.verdicts v WHERE v.job_id = l.job_id) AS criteria
    FROM public.labels l
    WHERE sweep = %(sweep)s AND blind AND criterion IS NOT NULL AND machine_passed IS NOT NULL
    ORDER BY labelled_at DESC
"""
