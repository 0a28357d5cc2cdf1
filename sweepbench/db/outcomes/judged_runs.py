"""Stored runs as a second judge needs them, and the change of outcomes when it is adopted."""

from collections.abc import Mapping
from dataclasses import dataclass

from sweepbench.db import sweeps
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.outcomes.results import stored_checks, stored_verdicts
from sweepbench.db.outcomes.scores import grades_of, stored_grades
from sweepbench.db.storable import storable
from sweepbench.records.runs import Outcome, Score
from sweepbench.spec.roles import JUDGE


@dataclass(frozen=True)
class JudgedRun:
    """A finished run that the sweep's judge was asked about."""

    job_id: int
    task_key: int
    model: str
    checks: list[Score]
    # On criteria and on rubrics. Both are by judge id.
    verdicts: dict[int, list[Score]]
    grades: dict[int, list[Score]]

    def given_by(self, judge_id: int) -> list[Score]:
        return self.grades.get(judge_id, []) + self.verdicts.get(judge_id, [])


def read(db: Database | Transaction, sweep_id: int) -> list[JudgedRun]:
    rows = db.run(
        f"""
        SELECT j.id, j.task_key, m.name, r.check_reason, r.check_detail, (
                   SELECT json_object_agg(judge_id, json_build_array(verdicts, error))
                   FROM store.judgements WHERE job_id = j.id
               ) AS judgements, {grades_of("j.id")} AS grades
        FROM store.cells c
        JOIN store.models m ON m.id = c.model_id
        JOIN store.jobs j ON j.cell_id = c.id AND j.state IN ('passed', 'failed', 'unjudged')
        JOIN store.results r ON r.job_id = j.id AND r.checked
        WHERE c.sweep_id = %(sweep_id)s ORDER BY j.id
        """,
        sweep_id=sweep_id,
    )
    return [
        JudgedRun(
            row.id,
            row.task_key,
            row.name,
            stored_checks(row.check_reason, row.check_detail),
            {int(id_): stored_verdicts(*given) for id_, given in (row.judgements or {}).items()},
            stored_grades(row.grades),
        )
        for row in rows
        if row.judgements or row.grades
    ]


def is_at_rest(tx: Transaction, sweep_id: int) -> bool:
    rows = tx.run(
        f"""
        SELECT state <> 'active' AND NOT EXISTS (
            SELECT FROM store.jobs WHERE {sweeps.OF_SWEEP} AND state = 'running'
        ) FROM store.sweeps WHERE id = %(sweep_id)s
        """,
        sweep_id=sweep_id,
    )
    return bool(rows[0][0])


def set_outcomes(
    tx: Transaction, sweep_id: int, judge_id: int, outcomes: Mapping[int, Outcome]
) -> None:
    """Make this the sweep's judge. The caller holds its lock, and has seen that it is at rest."""
    tx.run(
        """
        UPDATE store.jobs j SET state = new.state, reason = new.reason, detail = new.detail
        FROM unnest(%(ids)b::bigint[], %(states)b::text[], %(reasons)b::text[], %(details)b::text[])
            AS new (id, state, reason, detail)
        WHERE j.id = new.id
        """,
        ids=list(outcomes),
        states=[outcome.name for outcome in outcomes.values()],
        reasons=[outcome.reason for outcome in outcomes.values()],
        details=[storable(outcome.detail) for outcome in outcomes.values()],
    )
    sweeps.assign_role(tx, sweep_id, JUDGE.name, judge_id)
    tx.run("UPDATE store.sweeps SET revision = revision + 1 WHERE id = %(id)s", id=sweep_id)
