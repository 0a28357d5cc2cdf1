"""Picks judged runs for people to review, and reads their blind labels."""

from typing import NamedTuple

from sweepbench.db.connection import Database


class BlindLabel(NamedTuple):
    job_id: int
    criterion: str
    passed: bool
    machine_passed: bool
    # How many criteria the judge gave a verdict on in that run.
    criteria: int


def next_to_review(db: Database, sweep_id: int, after: int | None = None) -> int | None:
    """The next judged run that is not reviewed yet, or None if there is none.

    The order is random but fixed, so that loading the page again does not bring an easier run.
    With `after`, it goes on from that job and returns to the skipped ones last.
    """
    rows = db.run(_NEXT, sweep_id=sweep_id, after=after)
    return rows[0].id if rows else None


def read_blind_labels(db: Database, sweep: str) -> list[BlindLabel]:
    """One for each run and criterion: the majority's, or in a tie the latest. Newest first."""
    return [BlindLabel(*row) for row in db.run(_BLIND, sweep=sweep)]


_NEXT = """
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
        SELECT job_id, count(DISTINCT criterion) AS criteria FROM store.labels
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
      AND (job_id, criterion, author) IN (
          SELECT job_id, criterion, author FROM store.ranked_labels WHERE blind AND NOT outvoted
      )
    ORDER BY labelled_at DESC
"""
