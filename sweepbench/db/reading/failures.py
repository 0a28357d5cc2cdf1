"""The jobs that failed, those that have no score, and the errors that no rule knew."""

from collections.abc import Mapping
from dataclasses import dataclass

from sweepbench.db.connection import Database, Rows
from sweepbench.spec.grid.cell import Cell


@dataclass(frozen=True)
class LeftOut:
    """A model's unscored jobs that share an outcome and a reason."""

    model: str
    outcome: str
    reason: str | None
    jobs: int
    example_job_id: int
    example_detail: str | None


@dataclass(frozen=True)
class UnknownError:
    model: str
    jobs: int
    example_job_id: int
    # Those of the example. The others may differ from them in numbers and ids.
    words: str


def read_failed_jobs(db: Database, cells: Mapping[Cell, int]) -> Rows:
    """In an order that makes any first part of them a fair sample.

    Each cell and reason takes its turn, and a task's first failure comes before its repeats.
    """
    return db.run(_FAILED, cells=list(cells.values()))


def read_left_out(db: Database, sweep_id: int) -> list[LeftOut]:
    return [LeftOut(*row) for row in db.run(_LEFT_OUT, sweep_id=sweep_id)]


def read_unknown_errors(db: Database, sweep: str) -> list[UnknownError]:
    """The commonest first. These jobs were left out of every rate, whoever was to blame."""
    return [
        UnknownError(*row) for row in db.run(_UNKNOWN_ERRORS, sweep=sweep, most=10, longest=300)
    ]


_FAILED = """
    SELECT
        j.cell_id, j.id, t.fingerprint, j.reason, left(coalesce(j.detail, ''), 600),
        -- The criteria that it missed, if that is why it failed. A label outranks the judge.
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
# An error that a rule knows has a reason of its own. Only the status decided these reasons.
_UNKNOWN_ERRORS = r"""
    SELECT m.name, count(*), min(j.id), (array_agg(said.words ORDER BY j.id))[1]
    FROM store.sweeps s
    JOIN store.cells c ON c.sweep_id = s.id
    JOIN store.jobs j ON j.cell_id = c.id AND j.state IN ('error', 'unjudged')
    LEFT JOIN store.roles r ON r.sweep_id = s.id AND r.role = 'judge' AND j.state = 'unjudged'
    JOIN store.models m ON m.id = coalesce(r.model_id, c.model_id)
    CROSS JOIN LATERAL (
        SELECT left(regexp_replace(j.detail, '\s+', ' ', 'g'), %(longest)s)
    ) AS said (words)
    WHERE s.name = %(sweep)s AND starts_with(j.detail, 'HTTP ')
      AND j.reason IN ('request_refused', 'provider_error', 'judge_error')
    -- By the status, and by the start of the words without their numbers and ids.
    GROUP BY m.name, left(said.words, 8),
             left(regexp_replace(said.words, '[\w-]*\d[\w-]*', '0', 'g'), 120)
    ORDER BY count(*) DESC, min(j.id) LIMIT %(most)s
"""
