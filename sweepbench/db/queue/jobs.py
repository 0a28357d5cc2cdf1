"""A job's changes of state on a worker. Each is one statement that names the attempt.

So a worker that was presumed dead changes nothing when it comes back, and each statement is safe
to repeat after a lost connection.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from sweepbench.db.connection import Database
from sweepbench.db.storable import storable
from sweepbench.records.runs import Outcome

# A job that has lost this many leases is suspected of killing its worker, and runs alone.
SUSPECT_AFTER_LOST_LEASES = 2
MAX_DEATHS_ALONE = 2

HELD = "id = %(job_id)s AND attempt = %(attempt)s AND state = 'running'"

# The sweep is active, and none of the models that the job calls is paused or unprobed.
_MAY_RUN = """
    s.state = 'active' AND NOT EXISTS (
        SELECT FROM store.models m
        WHERE m.sweep_id = s.id AND m.state <> 'ready' AND (
            m.id = c.model_id OR m.id IN (SELECT model_id FROM store.roles WHERE sweep_id = s.id)
        )
    )
"""


def note_error(error: str) -> str:
    """The SQL assignment that adds an error, itself an SQL expression, to the job's history."""
    return f"""attempt_errors = coalesce(attempt_errors, '[]')
        || jsonb_build_object('attempt', attempt, 'error', {error})"""


def retry_or_give_up(counter: str, most: int, reason: str, why: str) -> str:
    """The SQL assignments that take back a running job, or end it if that has happened often."""
    is_last = f"{counter} + 1 >= {most}"
    return f"""
        {counter} = {counter} + 1, lease_expires_at = NULL, {note_error(why)},
        state = CASE WHEN {is_last} THEN 'error' ELSE 'pending' END,
        reason = CASE WHEN {is_last} THEN '{reason}' END,
        detail = CASE WHEN {is_last} THEN {why} END,
        finished_at = CASE WHEN {is_last} THEN now() END
    """


@dataclass(frozen=True)
class Rescored:
    """Whose run a rescoring's job is to score, and with which judge or added scorer."""

    job_id: int
    judge_id: int | None
    scorer_id: int | None


@dataclass(frozen=True)
class Claim:
    job_id: int
    attempt: int
    repeat: int
    cell_id: int
    task_key: int
    lost_leases: int
    sweep_id: int
    sweep_revision: int
    sweep_name: str
    # The task as it is stored, if it is small. That saves the worker a statement.
    task: str | None = field(default=None, repr=False)
    rescores: Rescored | None = None

    @property
    def run_job_id(self) -> int:
        """The job that the run, its verdicts and the calls for them are stored under."""
        return self.rescores.job_id if self.rescores else self.job_id

    @property
    def suspect(self) -> bool:
        return self.lost_leases >= SUSPECT_AFTER_LOST_LEASES

    @property
    def guard(self) -> dict[str, int]:
        return {"job_id": self.job_id, "attempt": self.attempt}

    @property
    def subject(self) -> dict[str, object]:
        """What each line of the log says of this attempt."""
        return {"sweep": self.sweep_name, "job": self.job_id, "attempt": self.attempt}


def claim_if_queued(
    db: Database, job_id: int, worker: str, pool: str, lease_seconds: float
) -> Claim | None:
    """The pool is checked here too, since a sweep may have moved after its message was sent."""
    rows = db.run_with_retry(
        f"""
        UPDATE store.jobs j
        SET state = 'running', attempt = j.attempt + 1, worker = %(worker)s, started_at = now(),
            lease_expires_at = now() + make_interval(secs => %(lease_seconds)s)
        FROM store.cells c JOIN store.sweeps s ON s.id = c.sweep_id
        WHERE j.id = %(job_id)s AND j.state = 'queued' AND c.id = j.cell_id
          AND s.pool = %(pool)s AND {_MAY_RUN}
        RETURNING j.id, j.attempt, j.repeat, j.cell_id, j.task_key, j.lost_leases,
                  s.id, s.revision, s.name, (
                      SELECT content FROM store.tasks
                      WHERE key = j.task_key AND octet_length(content) < 4000
                  )
        """,
        job_id=job_id,
        worker=worker,
        pool=pool,
        lease_seconds=lease_seconds,
    )
    return Claim(*rows[0]) if rows else None


def unqueue(db: Database, job_id: int) -> None:
    """Hand back a job whose message was taken but which may not start now."""
    db.run_with_retry(
        "UPDATE store.jobs SET state = 'pending' WHERE id = %(job_id)s AND state = 'queued'",
        job_id=job_id,
    )


def renew_leases(
    db: Database, claims: Collection[Claim], lease_seconds: float
) -> dict[tuple[int, int], bool]:
    """For each (job, attempt) that is still held: whether it may go on.

    A cancelled job is not held, but its lease is renewed until it is released.
    """
    rows = db.run(
        f"""
        UPDATE store.jobs j
        SET lease_expires_at = now() + make_interval(secs => %(lease_seconds)s)
        FROM unnest(%(ids)s::bigint[], %(attempts)s::int[]) AS held (id, attempt)
        WHERE j.id = held.id AND j.attempt = held.attempt AND j.lease_expires_at IS NOT NULL
        RETURNING j.id, j.attempt, j.state, coalesce(
            (
                SELECT {_MAY_RUN} FROM store.cells c JOIN store.sweeps s ON s.id = c.sweep_id
                WHERE c.id = j.cell_id
            ),
            (SELECT judge_state = 'ready' FROM store.active_rescorings WHERE id = j.rescoring_id),
            false
        )
        """,
        ids=[claim.job_id for claim in claims],
        attempts=[claim.attempt for claim in claims],
        lease_seconds=lease_seconds,
    )
    return {(job, attempt): may_run for job, attempt, state, may_run in rows if state == "running"}


def release_if_held(db: Database, claim: Claim) -> None:
    """Give the job back unfinished. Its next attempt replays the journal."""
    db.run_with_retry(
        """
        UPDATE store.jobs
        SET state = CASE state WHEN 'running' THEN 'pending' ELSE state END, lease_expires_at = NULL
        WHERE id = %(job_id)s AND attempt = %(attempt)s AND lease_expires_at IS NOT NULL
        """,
        **claim.guard,
    )


def note_outage(db: Database, job_id: int, attempt: int, error: str) -> int:
    """Returns how many attempts at the job an outage has ended, or 0 if the job is not held."""
    rows = db.run_with_retry(
        f"""
        UPDATE store.jobs SET {note_error("'outage: ' || %(error)s")} WHERE {HELD}
        RETURNING (
            SELECT count(DISTINCT noted -> 'attempt')
            FROM jsonb_array_elements(attempt_errors) noted
            WHERE starts_with(noted ->> 'error', 'outage: ')
        )
        """,
        job_id=job_id,
        attempt=attempt,
        error=storable(error),
    )
    return int(rows[0][0]) if rows else 0


FINISH = f"""
    UPDATE store.jobs
    SET state = %(outcome)s, reason = %(reason)s, detail = %(detail)s,
        lease_expires_at = NULL, finished_at = now()
    WHERE {HELD}
    RETURNING id
"""


def outcome_values(outcome: Outcome) -> dict[str, str | None]:
    return {"outcome": outcome.name, "reason": outcome.reason, "detail": storable(outcome.detail)}


def finish_if_held(db: Database, claim: Claim, outcome: Outcome) -> bool:
    return bool(db.run_with_retry(FINISH, **claim.guard, **outcome_values(outcome)))


def record_death_alone(db: Database, claim: Claim, how: str) -> bool:
    """The job's own process died. It is tried again, or ends `error` if that keeps happening."""
    change = retry_or_give_up("deaths_alone", MAX_DEATHS_ALONE, "killed_worker", "%(how)s::text")
    statement = f"UPDATE store.jobs SET {change} WHERE {HELD} RETURNING id"
    return bool(db.run_with_retry(statement, **claim.guard, how=how))
