"""A sweep's scorers, and the scores that they give its runs."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sweepbench.db.connection import Database, Transaction
from sweepbench.db.storable import Sanitizer
from sweepbench.records.runs import Score
from sweepbench.spec.domain import Code
from sweepbench.spec.record import Record, restore

# Parts of a statement whose part `held` has a row if the attempt holds its job. They replace what
# the same scorers, with the same judge, gave the run before.
SAVE = """
    given AS (
        SELECT scorer.id AS scorer_id, score.*
        FROM held, store.scorers scorer JOIN jsonb_to_recordset(%(scores)s::jsonb)
            AS score (scorer text, name text, value float8, reason text, fails_as text)
            ON score.scorer = scorer.name
        WHERE scorer.sweep_id = %(scored_sweep_id)s
    ),
    outdated AS (
        DELETE FROM store.scores
        WHERE job_id = %(scored_job_id)s AND judge_id IS NOT DISTINCT FROM %(grader_id)s::int
          AND scorer_id IN (SELECT scorer_id FROM given)
          AND (scorer_id, name) NOT IN (SELECT scorer_id, name FROM given)
    ),
    saved AS (
        INSERT INTO store.scores (job_id, scorer_id, judge_id, name, value, reason, fails_as)
        SELECT %(scored_job_id)s, scorer_id, %(grader_id)s::int, name, value, reason, fails_as
        FROM given
        ON CONFLICT (job_id, scorer_id, name, coalesce(judge_id, 0)) DO UPDATE
        SET value = excluded.value, reason = excluded.reason, fails_as = excluded.fails_as
    ),
    named AS (
        UPDATE store.scorers s
        SET score_names = ARRAY(SELECT DISTINCT unnest(s.score_names || names))
        FROM (
            SELECT scorer_id, array_agg(name) AS names FROM given
            WHERE name <> '' GROUP BY scorer_id
        ) AS new
        WHERE s.id = new.scorer_id AND NOT s.score_names @> names
    )
"""


class AddedCode(Record):
    """As `Resources.code` would hold it."""

    code: dict[str, Code]


@dataclass(frozen=True)
class StoredScorer:
    id: int
    name: str
    # For a function, its reference.
    definition: str
    score_names: list[str]
    # Set if `rescore` added it.
    added: AddedCode | None


def save_values(
    sweep_id: int, job_id: int, scores: Iterable[Score], judge_id: int | None = None
) -> dict[str, Any]:
    """The values of `SAVE`, or none if no score is from a user's scorer."""
    if not (kept := [vars(score) for score in scores if score.scorer]):
        return {}
    return {
        "scored_sweep_id": sweep_id,
        "scored_job_id": job_id,
        "grader_id": judge_id,
        "scores": Sanitizer().json(kept),
    }


def grades_of(job_id: str) -> str:
    """SQL for what each judge gave a job on its rubrics, which `stored_grades` reads."""
    return f"""(
        SELECT json_agg(json_build_array(judge_id, name, value, reason, fails_as) ORDER BY name)
        FROM store.scores WHERE job_id = {job_id} AND judge_id IS NOT NULL
    )"""


def stored_grades(rows: list[list[Any]] | None) -> dict[int, list[Score]]:
    """By judge id."""
    grades: dict[int, list[Score]] = {}
    for judge_id, *score in sorted(rows or (), key=lambda row: row[2] is None):
        grades.setdefault(judge_id, []).append(Score(*score))
    return grades


def scorers_of(db: Database | Transaction, sweep_id: int) -> dict[str, StoredScorer]:
    rows = db.run_with_retry(
        """
        SELECT id, name, definition, score_names, added_code FROM store.scorers
        WHERE sweep_id = %(sweep_id)s ORDER BY id
        """,
        sweep_id=sweep_id,
    )
    return {
        name: StoredScorer(id_, name, definition, names, code and restore(AddedCode, code))
        for id_, name, definition, names, code in rows
    }


def declare(tx: Transaction, sweep_id: int, definitions: Mapping[str, str]) -> None:
    """Store the scorers that a submit's tasks name."""
    tx.run(
        """
        INSERT INTO store.scorers (sweep_id, name, definition)
        SELECT %(sweep_id)s, * FROM json_each_text(%(definitions)s::json) ON CONFLICT DO NOTHING
        """,
        sweep_id=sweep_id,
        definitions=json.dumps(definitions),
    )


def add(tx: Transaction, sweep_id: int, name: str, reference: str, code: AddedCode) -> int:
    [(scorer_id,)] = tx.run(
        """
        INSERT INTO store.scorers (sweep_id, name, definition, added_code)
        VALUES (%(sweep_id)s, %(name)s, %(reference)s, %(code)s) RETURNING id
        """,
        sweep_id=sweep_id,
        name=name,
        reference=reference,
        code=code.stored(),
    )
    return int(scorer_id)


def remove(tx: Transaction, scorer_id: int) -> None:
    """With its scores and its rescoring. The jobs go first, so none can store a score later."""
    tx.run("DELETE FROM store.rescorings WHERE scorer_id = %(id)s", id=scorer_id)
    tx.run("DELETE FROM store.scorers WHERE id = %(id)s", id=scorer_id)
