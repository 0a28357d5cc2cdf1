"""Compares the people who labelled the same runs, and picks runs for a second opinion."""

from typing import NamedTuple

from sweepbench.db.connection import Database


class Agreement(NamedTuple):
    first: str
    second: str
    # Runs on which both gave a verdict on the same thing, and those on which none of them differ.
    runs: int
    agreed: int


def read_agreement(db: Database, sweep: str) -> list[Agreement]:
    """Of each pair of people. Blind labels come first, since others may follow a colleague's."""
    return [Agreement(*row) for row in db.run(_AGREEMENT, sweep=sweep)]


def next_for_second_opinion(
    db: Database, sweep: str, author: str, after: int | None = None
) -> int | None:
    """A run that others have reviewed and the author has not. Those skipped come last."""
    rows = db.run(_NEXT, sweep=sweep, author=author, after=after)
    return rows[0].job_id if rows else None


_AGREEMENT = """
    WITH verdict AS (
        SELECT DISTINCT ON (job_id, criterion, author)
               job_id, coalesce(criterion, '') AS subject, author, passed
        FROM public.labels WHERE sweep = %(sweep)s
        ORDER BY job_id, criterion, author, blind DESC
    )
    SELECT first, second, count(*), count(*) FILTER (WHERE agreed)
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
