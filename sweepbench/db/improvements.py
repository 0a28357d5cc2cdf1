"""What `improve` stores beside its sweep: its record, its proposals and the test tasks it used.

A proposal is asked for by a rescoring's job, since that is a job in no cell which calls one model
about a stored run. So it has a lease, and its call is probed, limited, journalled and budgeted.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from pydantic import TypeAdapter

from sweepbench.db import sweeps
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.queue import rescorings
from sweepbench.db.queue.jobs import FINISH, Claim, outcome_values
from sweepbench.db.queue.progress import IS_IMPROVING
from sweepbench.db.storable import Sanitizer, storable
from sweepbench.records.improvement import Improvement
from sweepbench.records.runs import Outcome, Step, steps_of
from sweepbench.spec.record import fingerprint


@dataclass(frozen=True, kw_only=True)
class EndedRun:
    job_id: int = 0
    outcome: str
    # Its reason and detail.
    why: str = ""
    # Read only for a failed run.
    steps: tuple[Step, ...] = ()
    reply: str | None = None
    cost_usd: float | None = None
    latency_ms: float | None = None
    # With the judge's and the simulated user's calls.
    spent_usd: float = 0.0

    @property
    def passed(self) -> bool | None:
        """None after a fault. A prompt that does not fit the model has failed."""
        return {"passed": True, "failed": False, "unsupported": False}.get(self.outcome)


def id_of(db: Database, sweep: str) -> int | None:
    rows = db.run_with_retry("SELECT id FROM store.sweeps WHERE name = %(name)s", name=sweep)
    return rows[0].id if rows else None


def load(db: Database | Transaction, sweep_id: int) -> Improvement | None:
    rows = db.run("SELECT record FROM store.improvements WHERE sweep_id = %(id)s", id=sweep_id)
    return TypeAdapter(Improvement).validate_json(rows[0].record) if rows else None


def save(tx: Transaction, sweep_id: int, record: Improvement, used: Sequence[str] = ()) -> None:
    """`used` holds the wordings of the test tasks, once the test has begun. They stay."""
    tx.run(
        """
        INSERT INTO store.improvements AS i VALUES (%(id)s, %(record)s, %(used)s)
        ON CONFLICT (sweep_id) DO UPDATE SET record = excluded.record, test_wordings = CASE
            WHEN i.test_wordings = '{}' THEN excluded.test_wordings ELSE i.test_wordings
        END
        -- A second command that is still replaying the search must not undo the test's start.
        WHERE i.test_wordings = '{}' OR %(has_finalist)s
        """,
        id=sweep_id,
        record=Sanitizer().json(asdict(record)),
        used=list(used),
        has_finalist=record.finalist is not None,
    )


def pause(db: Database, sweep_id: int) -> bool:
    """Also between two batches and during a proposal. False unless a verdict is still to come."""
    rows = db.run_with_retry(
        f"""
        UPDATE store.sweeps s SET state = 'paused', pause_reason = %(reason)s
        WHERE id = %(id)s AND state IN ('active', 'finished') AND {IS_IMPROVING} RETURNING id
        """,
        id=sweep_id,
        reason=sweeps.PAUSED_BY_USER,
    )
    if rows:
        rescorings.pause(db, sweep_id)
    return bool(rows)


def is_paused_by_user(tx: Transaction, sweep: str) -> bool:
    """Takes the sweep's lock."""
    rows = tx.run(
        "SELECT pause_reason FROM store.sweeps WHERE name = %(name)s FOR NO KEY UPDATE", name=sweep
    )
    return bool(rows[0].pause_reason == sweeps.PAUSED_BY_USER)


def earlier_tests(tx: Transaction, sweep: str, wordings: Sequence[str]) -> list[str]:
    """The other sweeps that have tested on any of these. None can join them before the commit."""
    tx.run("LOCK store.improvements IN SHARE ROW EXCLUSIVE MODE")
    rows = tx.run(
        """
        SELECT s.name FROM store.improvements i JOIN store.sweeps s ON s.id = i.sweep_id
        WHERE i.test_wordings && %(wordings)s::text[] AND s.name <> %(sweep)s ORDER BY s.id
        """,
        sweep=sweep,
        wordings=list(wordings),
    )
    return [row.name for row in rows]


def ended_runs(db: Database, cell_id: int, task_ids: Sequence[str]) -> dict[str, list[EndedRun]]:
    """Those of each task, in the order of their repeats. A cancelled job has not ended."""
    rows = db.run_with_retry(
        """
        SELECT t.task_id, CASE WHEN j.state = 'failed' THEN r.trajectory END AS trajectory,
               j.id AS job_id, j.state AS outcome, concat_ws(': ', j.reason, j.detail) AS why,
               r.reply, r.cost_usd::float, r.latency_ms, (
                   SELECT coalesce(sum(cost_usd), 0)::float FROM store.calls
                   WHERE job_id = j.id AND role <> 'proposer'
               ) AS spent_usd
        FROM store.jobs j JOIN store.tasks t ON t.key = j.task_key
        LEFT JOIN store.results r ON r.job_id = j.id
        WHERE j.cell_id = %(cell_id)s AND t.task_id = ANY (%(task_ids)s)
          AND j.state NOT IN ('pending', 'queued', 'running', 'cancelled')
        ORDER BY j.repeat
        """,
        cell_id=cell_id,
        task_ids=list(task_ids),
    )
    runs: dict[str, list[EndedRun]] = {task_id: [] for task_id in task_ids}
    for columns in (row._asdict() for row in rows):
        task_id, steps = columns.pop("task_id"), steps_of(columns.pop("trajectory") or [])
        runs[task_id].append(EndedRun(steps=steps, **columns))
    return runs


def reopen(tx: Transaction, sweep_id: int, job_ids: Sequence[int]) -> None:
    sweeps.lock(tx, sweep_id)
    which = "id = ANY (%(ids)s::bigint[]) AND state IN ('error', 'unjudged')"
    sweeps.reopen_jobs(tx, sweep_id, which, ids=list(job_ids))


def reply_to(db: Database, sweep_id: int, prompt: str) -> str | None:
    rows = db.run_with_retry(
        "SELECT reply FROM store.proposals WHERE sweep_id = %(id)s AND hash = %(hash)s",
        id=sweep_id,
        hash=fingerprint(prompt),
    )
    return rows[0].reply if rows else None


def ask(tx: Transaction, sweep_id: int, model_id: int, prompt: str, about_job_id: int) -> int:
    """The id of the rescoring. A job that is running for this prompt is left to finish."""
    [(rescoring_id,)] = tx.run(
        """
        INSERT INTO store.rescorings (sweep_id, judge_id, pool, concurrency)
        SELECT id, %(model_id)s, pool, 1 FROM store.sweeps WHERE id = %(sweep_id)s
        ON CONFLICT (judge_id) DO UPDATE SET pool = excluded.pool, pause_reason = NULL
        RETURNING id
        """,
        sweep_id=sweep_id,
        model_id=model_id,
    )
    withdraw_proposals(tx, sweep_id)
    tx.run(
        """
        WITH job AS (
            INSERT INTO store.jobs (rescoring_id, rescored_job_id, task_key, repeat)
            SELECT %(rescoring_id)s, id, task_key, repeat FROM store.jobs
            WHERE id = %(about)s AND NOT EXISTS (
                SELECT FROM store.proposals p LEFT JOIN store.jobs j ON j.id = p.job_id
                WHERE p.sweep_id = %(sweep_id)s AND p.hash = %(hash)s
                  AND (p.reply IS NOT NULL OR j.id IS NOT NULL)
            )
            RETURNING id
        )
        INSERT INTO store.proposals (sweep_id, hash, job_id, prompt)
        SELECT %(sweep_id)s, %(hash)s, id, %(prompt)s FROM job
        ON CONFLICT (sweep_id, hash) DO UPDATE SET job_id = excluded.job_id
        """,
        sweep_id=sweep_id,
        rescoring_id=rescoring_id,
        about=about_job_id,
        hash=fingerprint(prompt),
        prompt=storable(prompt),
    )
    return int(rescoring_id)


def withdraw_proposals(tx: Transaction, sweep_id: int) -> None:
    """Remove their jobs, unless they are running. Their replies stay."""
    tx.run(
        """
        DELETE FROM store.jobs WHERE state <> 'running'
          AND id IN (SELECT job_id FROM store.proposals WHERE sweep_id = %(sweep_id)s)
        """,
        sweep_id=sweep_id,
    )


def prompt_of(db: Database, claim: Claim) -> str | None:
    """None unless the job is a proposal's."""
    rows = db.run_with_retry(
        "SELECT prompt FROM store.proposals WHERE sweep_id = %(sweep_id)s AND job_id = %(job_id)s",
        sweep_id=claim.sweep_id,
        job_id=claim.job_id,
    )
    return rows[0].prompt if rows else None


def finish_with_reply_if_held(db: Database, claim: Claim, reply: str) -> bool:
    rows = db.run_with_retry(
        f"""
        WITH held AS ({FINISH})
        UPDATE store.proposals SET reply = %(reply)s WHERE job_id IN (TABLE held) RETURNING hash
        """,
        **claim.guard,
        **outcome_values(Outcome("passed")),
        reply=storable(reply),
    )
    return bool(rows)
