"""The jobs that go ahead of a user's own agent's others, to show that it can be measured.

An agent has a trial of each kind that its jobs call for. A submit names a few candidates for it in
each cell. The view `trial_gates` lets them run one at a time, and holds the agent's other jobs
until one is sound or a few have been inconclusive.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sweepbench.db import sweeps
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.queue.jobs import HELD, Claim
from sweepbench.db.storable import storable

# A doubted job ends `error`, and runs again if a later one shows that the agent is sound.
Verdict = Literal["sound", "stopped", "doubted", "inconclusive"]
MOST_TRIES = 3
_PASSES_PROMPT_ON = "passes_prompt_on"
_OF_AGENT = "sweep_id = %(sweep_id)s AND agent = %(agent)s"
_OF_TRIAL = f"{_OF_AGENT} AND kind = %(kind)s"
_AGENTS_JOB = f"cell_id IN (SELECT id FROM store.cells WHERE {_OF_AGENT})"
_SCORED = "state IN ('passed', 'failed', 'unjudged')"
_IS_PENDING = "(SELECT state FROM store.jobs WHERE id = job_id) = 'pending'"


@dataclass(frozen=True)
class Standing:
    """What a job needs to know of its agent's trials."""

    # False for an agent that an earlier release began to run, whose runs are all scored alike.
    has_trial: bool = False
    is_candidate: bool = False
    # The kinds of trial that the agent has passed.
    sound: Sequence[str] = ()
    # Those whose tries all showed nothing. A doubt that is left would drop only failing runs.
    undecided: Sequence[str] = ()

    @property
    def passes_prompt_on(self) -> bool:
        return _PASSES_PROMPT_ON in self.sound


def standing(db: Database, claim: Claim, agent: str) -> Standing:
    [row] = db.run_with_retry(
        f"""
        SELECT count(*) FILTER (WHERE kind <> '{_PASSES_PROMPT_ON}') > 0,
               count(*) FILTER (WHERE job_id = %(job_id)s AND state = 'candidate') > 0,
               coalesce(array_agg(kind) FILTER (WHERE state = 'sound'), '{{}}'),
               ARRAY(
                   SELECT kind FROM store.trials WHERE {_OF_AGENT} AND state = 'inconclusive'
                   GROUP BY kind HAVING count(*) >= {MOST_TRIES}
               )
        FROM store.trials WHERE {_OF_AGENT}
        """,
        sweep_id=claim.sweep_id,
        agent=agent,
        job_id=claim.job_id,
    )
    return Standing(*row)


def note_prompt_passed_on(db: Database, claim: Claim, agent: str) -> None:
    db.run_with_retry(
        f"""
        INSERT INTO store.trials (sweep_id, agent, job_id, kind, state)
        VALUES (%(sweep_id)s, %(agent)s, %(job_id)s, '{_PASSES_PROMPT_ON}', 'sound')
        ON CONFLICT DO NOTHING
        """,
        sweep_id=claim.sweep_id,
        agent=agent,
        job_id=claim.job_id,
    )


def note_known_tools(db: Database, claim: Claim, agent: str, kinds: Sequence[str]) -> None:
    """Any job may pass these trials. The runs that ended `error` for want of them are replayed."""
    key = {"sweep_id": claim.sweep_id, "agent": agent}

    def note(tx: Transaction) -> None:
        sweeps.lock(tx, claim.sweep_id)
        tx.run(
            f"""
            WITH spare AS (
                DELETE FROM store.trials WHERE {_OF_AGENT} AND kind = ANY (%(kinds)s::text[])
                   AND state = 'candidate' AND job_id <> %(job_id)s
            )
            INSERT INTO store.trials (sweep_id, agent, job_id, kind, state)
            SELECT %(sweep_id)s, %(agent)s, %(job_id)s, unnest(%(kinds)s::text[]), 'sound'
            ON CONFLICT (job_id, kind) DO UPDATE SET state = 'sound'
            """,
            **key,
            job_id=claim.job_id,
            kinds=list(kinds),
        )
        waited = f"""
            {_AGENTS_JOB} AND state = 'error' AND reason = 'treatment_undelivered'
            AND NOT EXISTS (SELECT FROM store.trials WHERE {_OF_AGENT} AND state = 'stopped')
        """
        sweeps.reopen_jobs(tx, claim.sweep_id, waited, agent=agent)

    db.atomically(note)


def record_if_held(
    db: Database,
    claim: Claim,
    verdict: Verdict,
    finding: str | None,
    suspected: str | None,
    only: str | None = None,
) -> None:
    """For each kind of trial that the job is a candidate for, or `only` for one.

    If this was the last try of the `suspected` kind, the finding stops the agent. So does an
    earlier try's doubt, if the last has shown nothing.
    """

    def record(tx: Transaction) -> None:
        sweeps.lock(tx, claim.sweep_id)
        for trial in tx.run(
            f"""
            UPDATE store.trials SET state = %(verdict)s, finding = %(finding)s
            WHERE job_id = (SELECT id FROM store.jobs WHERE {HELD}) AND state = 'candidate'
              AND kind = coalesce(%(only)s, kind)
            RETURNING sweep_id, agent, kind
            """,
            **claim.guard,
            only=only,
            verdict=verdict,
            finding=storable(finding),
        ):
            key = trial._asdict()
            if verdict == "sound":
                doubted = f"SELECT job_id FROM store.trials WHERE {_OF_TRIAL} AND state = 'doubted'"
                sweeps.reopen_jobs(tx, which=f"state = 'error' AND id IN ({doubted})", **key)
            elif verdict == "stopped" or _has_tries_left(tx, key):
                continue
            elif trial.kind == suspected:
                stop = "UPDATE store.trials SET state = 'stopped' WHERE job_id = %(job_id)s"
                tx.run(f"{stop} AND {_OF_TRIAL}", **key, job_id=claim.job_id)
                continue
            elif verdict == "inconclusive" and _stop_if_doubted(tx, key):
                continue
            spare = f"{_OF_TRIAL} AND state = 'candidate' AND {_IS_PENDING}"
            tx.run(f"DELETE FROM store.trials WHERE {spare}", **key)

    db.atomically(record)


def _stop_if_doubted(tx: Transaction, key: dict[str, object]) -> bool:
    statement = f"""
        UPDATE store.trials SET state = 'stopped' WHERE {_OF_TRIAL} AND job_id = (
            SELECT max(job_id) FROM store.trials WHERE {_OF_TRIAL} AND state = 'doubted'
             AND (SELECT state FROM store.jobs WHERE id = job_id) = 'error'
        ) RETURNING job_id
    """
    return bool(tx.run(statement, **key))


def _has_tries_left(tx: Transaction, key: dict[str, object]) -> bool:
    [(made, left)] = tx.run(
        f"""
        SELECT count(*) FILTER (WHERE state <> 'candidate'),
               count(*) FILTER (WHERE state = 'candidate' AND {_IS_PENDING})
        FROM store.trials WHERE {_OF_TRIAL}
        """,
        **key,
    )
    return bool(made < MOST_TRIES and left)


def add_candidates(tx: Transaction, cell_id: int, kind: str, task_keys: list[int]) -> None:
    """Unsupported jobs count, since another limit may reopen them."""
    tx.run(
        f"""
        INSERT INTO store.trials (sweep_id, agent, job_id, kind)
        SELECT c.sweep_id, c.agent, j.id, %(kind)s FROM store.cells c, LATERAL (
            SELECT id FROM store.jobs
            WHERE cell_id = c.id AND state IN ('pending', 'unsupported')
              AND task_key IN (SELECT unnest(%(task_keys)b::int[]))
            ORDER BY state, look, id LIMIT {MOST_TRIES}
        ) AS j
        WHERE c.id = %(cell_id)s AND NOT EXISTS (
            SELECT FROM store.trials t
            WHERE (t.sweep_id, t.agent, t.kind, t.state) = (c.sweep_id, c.agent, %(kind)s, 'sound')
        )
        ON CONFLICT DO NOTHING
        """,
        cell_id=cell_id,
        kind=kind,
        task_keys=task_keys,
    )


def agents_without_trial(tx: Transaction, sweep_id: int) -> set[str]:
    rows = tx.run(
        f"""
        SELECT agent FROM store.cells WHERE sweep_id = %(id)s EXCEPT
        SELECT agent FROM store.trials WHERE sweep_id = %(id)s AND kind <> '{_PASSES_PROMPT_ON}'
        """,
        id=sweep_id,
    )
    return {row.agent for row in rows}


def stopped_agents(tx: Transaction, sweep_id: int) -> dict[str, bool]:
    """Those with no job under way, each with whether it has results besides those of its trials."""
    jobs = """
        SELECT FROM store.cells c JOIN store.jobs j ON j.cell_id = c.id
        WHERE (c.sweep_id, c.agent) = (t.sweep_id, t.agent)
    """
    rows = tx.run(
        f"""
        SELECT DISTINCT agent, EXISTS (
            {jobs} AND j.{_SCORED} AND NOT EXISTS (SELECT FROM store.trials WHERE job_id = j.id)
        )
        FROM store.trials t WHERE sweep_id = %(sweep_id)s AND state = 'stopped'
         AND NOT EXISTS ({jobs} AND j.state IN ('queued', 'running'))
        """,
        sweep_id=sweep_id,
    )
    return dict(rows)


def restart(tx: Transaction, sweep_id: int, agent: str, *, scored_too: bool) -> None:
    """Reopen the agent's jobs that ended `error`. Their replies stay in the journal."""
    key = {"sweep_id": sweep_id, "agent": agent}
    ended = f"{_AGENTS_JOB} AND (state = 'error' OR {_SCORED if scored_too else 'false'})"
    _forget_runs(tx, ended, key)
    sweeps.reopen_jobs(tx, sweep_id, ended, agent=agent)
    tx.run(f"DELETE FROM store.trials WHERE {_OF_AGENT} AND {_IS_PENDING}", **key)


def drop_unscored_jobs(tx: Transaction, cell_id: int, keep: list[int], repeats: int) -> None:
    """All but those of the tasks in `keep`. What they paid for stays on the sweep's bill."""
    values = {"cell_id": cell_id, "keep": keep, "repeats": repeats}
    dropped = f"""
        cell_id = %(cell_id)s AND NOT {_SCORED}
        AND (repeat > %(repeats)s OR task_key NOT IN (SELECT unnest(%(keep)b::int[])))
    """
    _forget_runs(tx, dropped, values, "trials", "tool_journal")
    of_jobs = f"job_id IN (SELECT id FROM store.jobs WHERE {dropped})"
    tx.run(f"UPDATE store.calls SET job_id = NULL WHERE {of_jobs}", **values)
    tx.run(f"DELETE FROM store.jobs WHERE {dropped}", **values)
    is_empty = "NOT EXISTS (SELECT FROM store.jobs WHERE cell_id = %(id)s)"
    tx.run(f"DELETE FROM store.cells WHERE id = %(id)s AND {is_empty}", id=cell_id)


def _forget_runs(tx: Transaction, jobs: str, values: dict[str, object], *more: str) -> None:
    for table in ("labels", "scores", "judgements", "results", *more):
        of_jobs = f"job_id IN (SELECT id FROM store.jobs WHERE {jobs})"
        tx.run(f"DELETE FROM store.{table} WHERE {of_jobs}", **values)
    tx.run(
        f"UPDATE store.jobs SET machine_state = NULL WHERE {jobs} AND machine_state > ''", **values
    )
