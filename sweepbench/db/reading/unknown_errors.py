"""The providers' errors that no rule knew, grouped by what the provider said."""

from dataclasses import dataclass

from sweepbench.db.connection import Database

_MOST_GROUPS = 10
_LONGEST_WORDS = 300


@dataclass(frozen=True)
class UnknownError:
    model: str
    jobs: int
    example_job_id: int
    # Those of the example. The others may differ from them in numbers and ids.
    words: str


def read_unknown_errors(db: Database, sweep: str) -> list[UnknownError]:
    """The commonest first. These jobs were left out of every rate, whoever was to blame."""
    rows = db.run(_GROUPS, sweep=sweep, most=_MOST_GROUPS, longest=_LONGEST_WORDS)
    return [UnknownError(*row) for row in rows]


# An error that a rule knows has a reason of its own. Only the status decided these reasons.
_GROUPS = r"""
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
