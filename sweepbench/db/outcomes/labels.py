"""People's verdicts on runs and criteria, and the outcomes that follow from them."""

from dataclasses import dataclass

from sweepbench.db.connection import Database, Transaction
from sweepbench.db.outcomes.results import stored_checks, stored_verdicts
from sweepbench.db.outcomes.scores import grades_of, stored_grades
from sweepbench.db.storable import storable
from sweepbench.records.runs import Outcome, Score

# Stored in place of a criterion's name.
WHOLE_RUN = ""


@dataclass(frozen=True)
class ReviewLabel:
    passed: bool
    author: str
    note: str = ""
    criterion: str = WHOLE_RUN
    # Given on a run that was drawn at random, without sight of the judge's verdict.
    blind: bool = False


@dataclass(frozen=True)
class LabelledRun:
    """All that decides a finished run's outcome."""

    state: str
    # The run is whole, and its checks are done.
    checked: bool
    # With the judge's scores on rubrics, which no label overrules one by one.
    checks: list[Score]
    # Those of the sweep's judge, if it was asked.
    verdicts: list[Score]
    labels: dict[str, ReviewLabel]


def lock_run(tx: Transaction, job_id: int) -> LabelledRun:
    """Takes the sweep's lock first, as every change by a user does, and then the job's."""
    tx.run(
        """
        SELECT FROM store.sweeps WHERE id = (
            SELECT c.sweep_id FROM store.jobs j JOIN store.cells c ON c.id = j.cell_id
            WHERE j.id = %(job_id)s
        ) FOR NO KEY UPDATE
        """,
        job_id=job_id,
    )
    tx.run("SELECT FROM store.jobs WHERE id = %(job_id)s FOR NO KEY UPDATE", job_id=job_id)
    return read_run(tx, job_id)


def read_run(db: Database | Transaction, job_id: int) -> LabelledRun:
    [row] = db.run(
        f"""
        SELECT j.state, r.checked, r.check_reason, r.check_detail, g.verdicts, g.error, c.judge_id,
               {grades_of("j.id")} AS grades
        FROM store.jobs j
        JOIN store.named_cells c ON c.cell_id = j.cell_id
        LEFT JOIN store.results r ON r.job_id = j.id
        LEFT JOIN store.judgements g ON g.job_id = j.id AND g.judge_id = c.judge_id
        WHERE j.id = %(job_id)s
        """,
        job_id=job_id,
    )
    checks = stored_checks(row.check_reason, row.check_detail)
    checks += stored_grades(row.grades).get(row.judge_id, [])
    verdicts = [] if row.verdicts is None else stored_verdicts(row.verdicts, row.error)
    return LabelledRun(row.state, bool(row.checked), checks, verdicts, of_job(db, job_id))


def of_job(db: Database | Transaction, job_id: int) -> dict[str, ReviewLabel]:
    """The label that counts, on the run and on each criterion."""
    rows = db.run(
        """
        SELECT passed, author, note, criterion, blind
        FROM store.ranked_labels WHERE job_id = %(id)s AND NOT outranked
        """,
        id=job_id,
    )
    return {row.criterion: ReviewLabel(*row) for row in rows}


def labelled_jobs(tx: Transaction, sweep_id: int) -> list[int]:
    """Without those that wait to be judged again."""
    rows = tx.run(
        """
        SELECT DISTINCT l.job_id FROM store.labels l
        JOIN store.jobs j ON j.id = l.job_id JOIN store.cells c ON c.id = j.cell_id
        WHERE c.sweep_id = %(sweep_id)s AND j.state IN ('passed', 'failed', 'unjudged')
        """,
        sweep_id=sweep_id,
    )
    return [row.job_id for row in rows]


def save(tx: Transaction, job_id: int, label: ReviewLabel) -> None:
    """An empty note keeps the earlier one. The same verdict keeps its time, which breaks ties."""
    tx.run(
        """
        INSERT INTO store.labels AS old (job_id, criterion, passed, author, note, blind)
        VALUES (%(job_id)s, %(criterion)s, %(passed)s, %(author)s, %(note)s, %(blind)s)
        ON CONFLICT (job_id, criterion, blind, author) DO UPDATE
        SET passed = excluded.passed, note = coalesce(nullif(excluded.note, ''), old.note),
            created_at = CASE WHEN old.passed = excluded.passed THEN old.created_at ELSE now() END
        """,
        job_id=job_id,
        **storable(vars(label)),
    )


def remove(tx: Transaction, job_id: int, author: str, criterion: str) -> bool:
    """Of an author who has both kinds, the blind label stays. False if they have neither."""
    removed = tx.run(
        """
        DELETE FROM store.labels WHERE (job_id, criterion, blind, author) = (
            SELECT job_id, criterion, blind, author FROM store.labels
            WHERE job_id = %(job_id)s AND author = %(author)s AND criterion = %(criterion)s
            ORDER BY blind LIMIT 1
        ) RETURNING 1
        """,
        job_id=job_id,
        **storable({"author": author, "criterion": criterion}),
    )
    return bool(removed)


def remove_blind(tx: Transaction, job_id: int, author: str) -> None:
    tx.run(
        "DELETE FROM store.labels WHERE job_id = %(job_id)s AND author = %(author)s AND blind",
        job_id=job_id,
        author=storable(author),
    )


def set_outcome(tx: Transaction, job_id: int, outcome: Outcome, machine: Outcome) -> None:
    tx.run(
        """
        UPDATE store.jobs SET state = %(state)s, reason = %(reason)s, detail = %(detail)s,
                              machine_state = nullif(%(machine)s, %(state)s)
        WHERE id = %(job_id)s
        """,
        job_id=job_id,
        state=outcome.name,
        reason=outcome.reason,
        detail=storable(outcome.detail),
        machine=machine.name,
    )
