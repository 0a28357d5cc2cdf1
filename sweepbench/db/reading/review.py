"""The runs that people may review, their blind labels, and how far they agree with each other."""

from typing import NamedTuple

from sweepbench.db.connection import Database, Rows
from sweepbench.db.reading.cells import CELL_COLUMNS, split_cells
from sweepbench.spec.grid.cell import Cell


class RunVerdict(NamedTuple):
    cell: Cell
    job_id: int
    fingerprint: str
    # False for a task that does not fit the model.
    is_scored: bool
    passed: bool
    # None if a check failed the run, or the judge was not asked.
    judge_passed: bool | None
    is_judged: bool
    # Each of its verdicts has a blind label.
    is_reviewed: bool


def has_blind_labels(db: Database, sweep: str) -> bool:
    return bool(db.run("SELECT FROM public.labels WHERE sweep = %(s)s AND blind LIMIT 1", s=sweep))


def read_verdicts(db: Database, sweep: str) -> list[RunVerdict]:
    return [RunVerdict(cell, *rest) for cell, rest in split_cells(db.run(_VERDICTS, sweep=sweep))]


def read_blind_labels(db: Database, sweep: str) -> Rows:
    """One for each run and criterion: the majority's, or in a tie the latest. Newest first."""
    return db.run(_BLIND, sweep=sweep)


def read_agreement(db: Database, sweep: str) -> Rows:
    """For each pair of people: the `runs` that both labelled, and those on which they `agreed`.

    Blind labels come first, since others may follow a colleague's.
    """
    return db.run(_AGREEMENT, sweep=sweep)


def next_for_second_opinion(
    db: Database, sweep: str, author: str, after: int | None = None
) -> int | None:
    """A run that others have reviewed and the author has not. Those skipped come last."""
    rows = db.run(_NEXT, sweep=sweep, author=author, after=after)
    return rows[0].job_id if rows else None


_VERDICTS = f"""
    SELECT {CELL_COLUMNS}, j.id, t.fingerprint, j.state <> 'unsupported', j.state = 'passed',
           CASE WHEN judged.criteria > 0 AND r.check_reason IS NULL
               THEN coalesce(j.machine_state, j.state) = 'passed' END,
           judged.criteria > 0, judged.criteria BETWEEN 1 AND coalesce(reviewed.criteria, 0)
    FROM store.named_cells AS c
    JOIN store.jobs AS j ON j.cell_id = c.cell_id
    JOIN store.tasks AS t ON t.key = j.task_key
    LEFT JOIN store.results AS r ON r.job_id = j.id
    LEFT JOIN store.judgements AS g ON g.job_id = j.id AND g.judge_id = c.judge_id
    CROSS JOIN LATERAL (VALUES (coalesce(jsonb_array_length(g.verdicts), 0))) AS judged (criteria)
    LEFT JOIN (
        SELECT job_id, count(DISTINCT criterion) AS criteria FROM store.labels
        WHERE blind AND criterion <> '' GROUP BY job_id
    ) AS reviewed ON reviewed.job_id = j.id
    WHERE sweep = %(sweep)s AND j.state IN ('passed', 'failed', 'unsupported')
    ORDER BY j.id
"""
_BLIND = """
    SELECT job_id, criterion, passed, machine_passed,
           (SELECT count(*) FROM public.verdicts v WHERE v.job_id = l.job_id) AS criteria
    FROM public.labels l
    WHERE sweep = %(sweep)s AND blind AND criterion IS NOT NULL AND machine_passed IS NOT NULL
      AND (job_id, criterion, author) IN (
          SELECT job_id, criterion, author FROM store.ranked_labels WHERE blind AND NOT outvoted
      )
    ORDER BY labelled_at DESC
"""
_AGREEMENT = """
    WITH verdict AS (
        SELECT DISTINCT ON (job_id, criterion, author)
               job_id, coalesce(criterion, '') AS subject, author, passed
        FROM public.labels WHERE sweep = %(sweep)s
        ORDER BY job_id, criterion, author, blind DESC
    )
    SELECT first, second, count(*) AS runs, count(*) FILTER (WHERE agreed) AS agreed
    FROM (
        SELECT a.author AS first, b.author AS second, every(a.passed = b.passed) AS agreed
        FROM verdict a JOIN verdict b USING (job_id, subject)
        WHERE a.author < b.author GROUP BY job_id, a.author, b.author
    ) AS run
    GROUP BY first, second ORDER BY count(*) DESC, first, second
"""
_NEXT = """
    SELECT job_id FROM public.labels
    WHERE sweep = %(sweep)s AND blind AND machine_passed IS NOT NULL
    GROUP BY job_id HAVING every(author <> %(author)s)
    ORDER BY md5(job_id::text) <= md5(%(after)s::bigint::text), md5(job_id::text)
    LIMIT 1
"""
