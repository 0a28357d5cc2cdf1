"""A rescoring: one job for each stored run that another judge or an added scorer is to score.

Its jobs have leases like any other, but are in no cell, so they count in no result. They run
whatever the state of their sweep is.
"""

from dataclasses import dataclass, replace

from sweepbench.db.connection import Database, Transaction
from sweepbench.db.queue.jobs import Claim, Rescored
from sweepbench.errors import SweepbenchError

_UNFINISHED = "state IN ('pending', 'queued', 'running')"


@dataclass(frozen=True)
class RescoringProgress:
    # The name of the judge or the scorer.
    by: str
    jobs: int
    unfinished: int
    running: int
    # Why it goes no further until it is started again.
    pause_reason: str | None
    # How the judge's last call failed, while it is held back.
    outage_reason: str | None
    # Why one of the jobs ended with nothing to store.
    error: str | None
    pool: str
    workers: int


def start(tx: Transaction, sweep_id: int, judge_id: int, pool: str, concurrency: int) -> int:
    """Give a job to each run that lacks this judge's verdicts. The caller holds the sweep's lock.

    Starting again joins the rescoring that is under way, or takes up one that has stopped.
    """
    lacking = """
        EXISTS (
            SELECT FROM store.judgements WHERE job_id = j.id
            HAVING NOT bool_or(judge_id = %(by)s AND error IS NULL)
        ) OR EXISTS (
            SELECT FROM store.scores WHERE job_id = j.id AND judge_id IS NOT NULL
            HAVING NOT bool_or(judge_id = %(by)s AND value IS NOT NULL)
        )
    """
    rescoring_id = _start(tx, sweep_id, "judge_id", judge_id, lacking, pool, concurrency)
    ids = {"sweep_id": sweep_id, "judge_id": judge_id}
    # A paused judge is probed again, unless that would also start jobs of the sweep's own.
    tx.run(
        """
        UPDATE store.models m SET state = 'unprobed', pause_reason = NULL
        FROM store.sweeps s
        WHERE m.id = %(judge_id)s AND m.state = 'paused' AND s.id = m.sweep_id AND NOT (
            s.state = 'active' AND (
                EXISTS (SELECT FROM store.cells WHERE model_id = m.id)
                OR EXISTS (SELECT FROM store.roles WHERE model_id = m.id)
            )
        )
        """,
        **ids,
    )
    return rescoring_id


def start_scorer(
    tx: Transaction, sweep_id: int, scorer_id: int, pool: str, concurrency: int
) -> int:
    """The same for an added scorer, and the runs for which a score of it is missing or unknown."""
    lacking = """(
        SELECT bool_or(value IS NULL AND reason IS NOT NULL) IS NOT FALSE
        FROM store.scores WHERE job_id = j.id AND scorer_id = %(by)s
    )"""
    return _start(tx, sweep_id, "scorer_id", scorer_id, lacking, pool, concurrency)


def _start(
    tx: Transaction, sweep_id: int, column: str, by: int, lacking: str, pool: str, concurrency: int
) -> int:
    [(rescoring_id,)] = tx.run(
        f"""
        INSERT INTO store.rescorings (sweep_id, {column}, pool, concurrency)
        VALUES (%(sweep_id)s, %(by)s, %(pool)s, %(concurrency)s)
        ON CONFLICT ({column}) DO UPDATE
        SET pool = excluded.pool, concurrency = excluded.concurrency, pause_reason = NULL
        RETURNING id
        """,
        sweep_id=sweep_id,
        by=by,
        pool=pool,
        concurrency=concurrency,
    )
    ids = {"id": rescoring_id, "sweep_id": sweep_id, "by": by}
    # Queued jobs are made anew too, since their messages may be in another pool's queue.
    tx.run("DELETE FROM store.jobs WHERE rescoring_id = %(id)s AND state <> 'running'", **ids)
    tx.run(
        f"""
        INSERT INTO store.jobs (rescoring_id, rescored_job_id, task_key, repeat)
        SELECT %(id)s, j.id, j.task_key, j.repeat
        FROM store.jobs j JOIN store.results r ON r.job_id = j.id AND r.checked
        JOIN store.cells c ON c.id = j.cell_id AND c.sweep_id = %(sweep_id)s
        WHERE j.state IN ('passed', 'failed', 'unjudged') AND ({lacking})
          AND j.id NOT IN (SELECT rescored_job_id FROM store.jobs WHERE rescoring_id = %(id)s)
        ORDER BY j.id
        """,
        **ids,
    )
    # Workers then read the sweep again, and so learn of this judge or scorer.
    tx.run("UPDATE store.sweeps SET revision = revision + 1 WHERE id = %(sweep_id)s", **ids)
    return int(rescoring_id)


def pause(db: Database, sweep_id: int, rescoring_id: int | None = None) -> bool:
    """Without an id, pause all that the sweep has. Returns whether any was active."""
    rows = db.run_with_retry(
        """
        UPDATE store.rescorings
        SET pause_reason = 'it was stopped by Ctrl-C, `sweepbench pause` or `sweepbench cancel`.'
        WHERE id IN (SELECT id FROM store.active_rescorings WHERE sweep_id = %(sweep_id)s)
          AND id = coalesce(%(id)s, id)
        RETURNING id
        """,
        sweep_id=sweep_id,
        id=rescoring_id,
    )
    return bool(rows)


def is_under_way(tx: Transaction, sweep_id: int, judge_id: int | None = None) -> bool:
    """Whether a rescoring of the sweep, or that by this judge, may still store a verdict."""
    rows = tx.run(
        """
        SELECT FROM store.rescorings r
        WHERE sweep_id = %(sweep_id)s
          AND (%(judge_id)s::int IS NULL OR judge_id = %(judge_id)s) AND (
            id IN (SELECT id FROM store.active_rescorings)
            OR EXISTS (SELECT FROM store.jobs WHERE rescoring_id = r.id AND state = 'running')
        )
        """,
        sweep_id=sweep_id,
        judge_id=judge_id,
    )
    return bool(rows)


def read_progress(db: Database, rescoring_id: int) -> RescoringProgress:
    if not (found := _read(db, "r.id = %(id)s", rescoring_id)):
        raise SweepbenchError("Another command has replaced this scorer, or deleted its sweep.")
    return found[0]


def read_unfinished(db: Database, sweep_id: int) -> list[RescoringProgress]:
    """Those of the sweep that are under way, or were stopped part of the way."""
    which = f"""r.sweep_id = %(id)s AND EXISTS (
        SELECT FROM store.jobs j WHERE rescoring_id = r.id AND {_UNFINISHED}
          AND NOT EXISTS (SELECT FROM store.proposals WHERE sweep_id = %(id)s AND job_id = j.id)
        OFFSET 0
    )"""
    return _read(db, which, sweep_id)


def _read(db: Database, which: str, id_: int) -> list[RescoringProgress]:
    rows = db.run_with_retry(
        f"""
        SELECT coalesce(m.name, (SELECT name FROM store.scorers WHERE id = r.scorer_id)),
               counts.jobs, counts.unfinished, counts.running,
               coalesce(r.pause_reason, m.pause_reason), m.outage_reason, counts.error, r.pool,
               (SELECT count(*) FROM store.workers WHERE pool = r.pool AND expires_at > now())
        FROM store.rescorings r LEFT JOIN store.models m ON m.id = r.judge_id, LATERAL (
            SELECT count(*) AS jobs, count(*) FILTER (WHERE {_UNFINISHED}) AS unfinished,
                   count(*) FILTER (WHERE state = 'running') AS running,
                   min(detail) FILTER (WHERE state = 'error') AS error
            FROM store.jobs WHERE rescoring_id = r.id
        ) AS counts
        WHERE {which} ORDER BY r.id
        """,
        id=id_,
    )
    return [RescoringProgress(*row) for row in rows]


def queue_pending(tx: Transaction, rescoring_id: int, count: int) -> dict[int, str]:
    """The jobs that were queued, each with the words that Flower shows for it."""
    rows = tx.run(
        """
        UPDATE store.jobs SET state = 'queued', queued_at = now()
        WHERE id = ANY (ARRAY (
            SELECT id FROM store.jobs WHERE rescoring_id = %(id)s AND state = 'pending'
            ORDER BY id LIMIT %(count)s FOR NO KEY UPDATE SKIP LOCKED
        ))
        RETURNING id, 'rescoring job ' || rescored_job_id
        """,
        id=rescoring_id,
        count=count,
    )
    return dict(sorted((job_id, title) for job_id, title in rows))


def claim_if_queued(
    db: Database, job_id: int, worker: str, pool: str, lease_seconds: float
) -> Claim | None:
    """The claim has the cell, task and repeat of the job whose run is to be scored."""
    rows = db.run_with_retry(
        """
        UPDATE store.jobs j
        SET state = 'running', attempt = j.attempt + 1, worker = %(worker)s, started_at = now(),
            lease_expires_at = now() + make_interval(secs => %(lease_seconds)s)
        FROM store.active_rescorings r JOIN store.sweeps s ON s.id = r.sweep_id, store.jobs rescored
        WHERE j.id = %(job_id)s AND j.state = 'queued' AND r.id = j.rescoring_id
          AND rescored.id = j.rescored_job_id AND r.pool = %(pool)s AND r.judge_state = 'ready'
        RETURNING j.id, j.attempt, j.repeat, rescored.cell_id, j.task_key, j.lost_leases,
                  s.id, s.revision, s.name, rescored.id, r.judge_id,
                  (SELECT scorer_id FROM store.rescorings WHERE id = r.id)
        """,
        job_id=job_id,
        worker=worker,
        pool=pool,
        lease_seconds=lease_seconds,
    )
    if not rows:
        return None
    *claim, rescored_job_id, judge_id, scorer_id = rows[0]
    return replace(Claim(*claim), rescores=Rescored(rescored_job_id, judge_id, scorer_id))
