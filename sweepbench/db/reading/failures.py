"""The jobs of some cells that failed, and those that have no score."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sweepbench.db.connection import Database
from sweepbench.spec.grid.cell import Cell


class FailedJob(NamedTuple):
    cell_id: int
    job_id: int
    fingerprint: str
    reason: str
    # Only its first few hundred characters.
    detail: str
    # Those that it missed, if that is why it failed. A person's label outranks the judge.
    criteria: list[str] | None


@dataclass(frozen=True)
class LeftOut:
    """A model's unscored jobs that share an outcome and a reason."""

    model: str
    outcome: str
    reason: str | None
    jobs: int
    example_job_id: int
    example_detail: str | None


def read_failed_jobs(db: Database, cells: Mapping[Cell, int]) -> list[FailedJob]:
    """In an order that makes any first part of them a fair sample.

    Each cell and reason takes its turn, and a task's first failure comes before its repeats.
    """
    return list(map(FailedJob._make, db.run(_FAILED, cells=list(cells.values()))))


def read_left_out(db: Database, sweep_id: int) -> list[LeftOut]:
    return [LeftOut(*row) for row in db.run(_LEFT_OUT, sweep_id=sweep_id)]


_FAILED = """
    SELECT
        j.cell_id, j.id, t.fingerprint, j.reason, left(coalesce(j.detail, ''), 600),
        CASE WHEN j.reason = 'rubric' THEN ARRAY(
            SELECT v.criterion
            FROM store.judgements AS g,
                jsonb_to_recordset(g.verdicts) AS v (criterion text, passed boolean)
            WHERE g.job_id = j.id AND g.judge_id = c.judge_id AND NOT coalesce((
                SELECT l.passed FROM store.ranked_labels AS l
                WHERE l.job_id = j.id AND l.criterion = v.criterion AND NOT l.outranked
            ), v.passed)
        ) END
    FROM store.named_cells AS c
    JOIN store.jobs AS j ON j.cell_id = c.cell_id AND j.state = 'failed'
    JOIN store.tasks AS t ON t.key = j.task_key
    WHERE c.cell_id = ANY (%(cells)s::int[])
    ORDER BY
        row_number() OVER (PARTITION BY j.cell_id, j.task_key, j.reason ORDER BY j.id),
        row_number() OVER (PARTITION BY j.cell_id, j.reason ORDER BY j.repeat, j.id),
        j.id
"""
_LEFT_OUT = """
    SELECT alike.*, (SELECT detail FROM store.jobs WHERE id = alike.example)
    FROM (
        SELECT m.name, replace(j.state, 'queued', 'pending') AS outcome, j.reason,
               count(*) AS jobs, min(j.id) AS example
        FROM store.cells AS c
        JOIN store.models AS m ON m.id = c.model_id
        JOIN store.jobs AS j ON j.cell_id = c.id AND j.state NOT IN ('passed', 'failed')
        WHERE c.sweep_id = %(sweep_id)s
        GROUP BY 1, 2, 3
    ) AS alike
    ORDER BY name, jobs DESC, outcome, reason
"""
