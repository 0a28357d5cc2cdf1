"""The runs that people may review, their blind labels, and how far they agree with each other."""

from typing import NamedTuple

from sweepbench.db.connection import Database, Rows
from sweepbench.db.reading.cells import CELL_COLUMNS, split_cells
from sweepbench.spec.grid.cell import Cell


class AlikeRuns(NamedTuple):
    """The runs of one cell of which the checks, the judge and people said the same."""

    cell: Cell
    cell_id: int
    # False for a task that does not fit the model.
    is_scored: bool
    passed: bool
    # None if a check failed the run, or the judge was not asked.
    judge_passed: bool | None
    is_judged: bool
    # Each of its verdicts has a blind label.
    is_reviewed: bool
    job_ids: list[int]
    # Of those jobs, in the same order.
    task_keys: list[int]


def has_blind_labels(db: Database, sweep: str) -> bool:
    return bool(db.run("SELECT FROM public.labels WHERE sweep = %(s)s AND blind LIMIT 1", s=sweep))


def read_verdicts(db: Database, sweep: str) -> list[AlikeRuns]:
    return [AlikeRuns(cell, *rest) for cell, rest in split_cells(db.run(_VERDICTS, sweep=sweep))]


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


_DECIDED = "cell_id = c.cell_id AND state IN ('passed', 'failed', 'unsupported')"
# `store.cell_runs` says why the joins are written in this way.
_VERDICTS = f"""
    WITH reviewed AS MATERIALIZED (
        SELECT job_id, count(DISTINCT criterion) AS criteria FROM store.labels
        WHERE blind AND criterion <> '' GROUP BY job_id
    )
    SELECT {CELL_COLUMNS}, c.cell_id, alike.*
    FROM store.named_cells AS c, LATERAL (
        SELECT j.state <> 'unsupported', j.state = 'passed',
               CASE WHEN g.criteria IS NULL THEN NULL
                   WHEN coalesce(j.machine_state, j.state) = 'passed' THEN true
                   WHEN (SELECT check_reason FROM store.results WHERE job_id = j.id) IS NULL
                   THEN false END,
               g.criteria IS NOT NULL, coalesce(g.criteria <= reviewed.criteria, false),
               array_agg(j.id), array_agg(j.task_key)
        FROM (SELECT * FROM store.jobs WHERE {_DECIDED}) AS j
        FULL JOIN (
            SELECT job_id, nullif(jsonb_array_length(verdicts), 0) AS criteria FROM store.judgements
            WHERE job_id = ANY (ARRAY(SELECT id FROM store.jobs WHERE {_DECIDED}))
              AND judge_id = c.judge_id
        ) AS g ON g.job_id = j.id
        LEFT JOIN reviewed ON reviewed.job_id = j.id
        GROUP BY 1, 2, 3, 4, 5
    ) AS alike
    WHERE sweep = %(sweep)s
    ORDER BY c.cell_id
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
