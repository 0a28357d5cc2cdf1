"""A sweep's failed runs, and the criteria that they miss most."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, split_cells
from sweepbench.spec.grid.cell import Cell


class FailedRun(NamedTuple):
    cell: Cell
    job_id: int
    task_id: str
    reason: str
    task_class: str
    # A key of `LENGTHS`, or None if the task does not say which calls it requires.
    length_group: str | None
    # Only its first few hundred characters.
    detail: str


@dataclass(frozen=True)
class MissedCriterion:
    dataset: str
    criterion: str
    # By model, over all of its cells: the runs that missed it, and those that have a verdict on it.
    runs: dict[str, tuple[int, int]]

    @property
    def missed(self) -> int:
        return sum(missed for missed, _ in self.runs.values())

    @property
    def judged(self) -> int:
        return sum(judged for _, judged in self.runs.values())


def read_failed_runs(db: Database, sweep: str, limit: int) -> list[FailedRun]:
    """A sweep's failed runs, in an order that makes any first part of them a fair sample.

    Each cell and reason takes its turn, and a task's first failure comes before its repeats.
    """
    rows = split_cells(db.run(_FAILED, sweep=sweep, most=limit))
    return [FailedRun(cell, *rest) for cell, rest in rows]


def read_missed_criteria(db: Database, sweep: str) -> list[MissedCriterion]:
    """The criteria that any run missed, the most often missed first."""
    runs = defaultdict[tuple[str, str], dict[str, tuple[int, int]]](dict)
    for row in db.run(_CRITERIA, sweep=sweep):
        runs[row.dataset, row.criterion][row.model] = row.missed, row.scored
    criteria = [MissedCriterion(*key, by_model) for key, by_model in sorted(runs.items())]
    return sorted((one for one in criteria if one.missed), key=lambda one: -one.missed)


_FAILED = f"""
    SELECT
        {CELL_COLUMNS}, job_id, task_id, reason, task_class,
        CASE WHEN expected_length < 3 THEN '<3' WHEN expected_length >= 3 THEN '>=3' END,
        left(coalesce(detail, ''), 300)
    FROM public.runs
    WHERE sweep = %(sweep)s AND outcome = 'failed'
    ORDER BY
        row_number() OVER (PARTITION BY {CELL_COLUMNS}, task_id, reason ORDER BY job_id),
        row_number() OVER (PARTITION BY {CELL_COLUMNS}, reason ORDER BY repeat, job_id),
        job_id
    LIMIT %(most)s
"""
_CRITERIA = """
    SELECT dataset, criterion, model, sum(scored - passed)::int AS missed,
           sum(scored)::int AS scored
    FROM public.pass_rates_by_criterion
    WHERE sweep = %(sweep)s AND scored > 0
    GROUP BY dataset, criterion, model
"""
