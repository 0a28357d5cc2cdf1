"""The models that a sweep calls, in any role: their probe, outage, pause and limits."""

from dataclasses import dataclass
from typing import Any

from sweepbench.db.connection import Database, Transaction
from sweepbench.db.storable import storable
from sweepbench.spec.model import ADJUSTABLE, Limits, ModelSpec
from sweepbench.spec.record import restore
from sweepbench.spec.roles import JUDGE, other_model
from sweepbench.spec.task import Task

# The model `m` of the sweep `s` has work in this pool: the sweep's own, or a rescoring's.
CALLED_IN_POOL = """(
    s.state = 'active' AND s.pool = %(pool)s
    OR m.id IN (SELECT judge_id FROM store.active_rescorings WHERE pool = %(pool)s)
)"""
_IS_CALLED = "(s.state = 'active' OR m.id IN (SELECT judge_id FROM store.active_rescorings))"
_PROBE_HELD = "id = %(model_id)s AND probe_attempt = %(attempt)s AND state = 'probing'"
_AWAIT_NEXT_TEST = """
    state = 'unprobed', outage_reason = %(reason)s,
    probe_expires_at = now() + make_interval(secs => %(pause_seconds)s)
"""


@dataclass(frozen=True)
class ProbeClaim:
    model_id: int
    attempt: int
    sweep_id: int
    needs_tools: bool
    spec: ModelSpec
    is_judge: bool
    # Whether anything but judging is asked of it.
    has_other_work: bool
    # Only an agent calls it, as one of `other_models`, so it may be a model for embeddings.
    may_embed: bool
    # How long it has been held back, if this probe is to find out whether an outage is over.
    outage_seconds: float | None


def identity(model: ModelSpec) -> str:
    return model.fingerprint(without=ADJUSTABLE)


def seconds_per_call(db: Database, model: ModelSpec) -> float | None:
    """The mean latency of this model, so set up, in the last sweep that called it."""
    rows = db.run(
        """
        SELECT recent.seconds FROM store.models m, LATERAL (
            SELECT avg(latency_ms) / 1000 AS seconds FROM (
                SELECT latency_ms FROM store.calls
                WHERE model_id = m.id AND role <> 'probe' LIMIT 10000
            ) sample
        ) recent
        WHERE m.fingerprint = %(fingerprint)s AND recent.seconds IS NOT NULL
        ORDER BY m.id DESC LIMIT 1
        """,
        fingerprint=identity(model),
    )
    return rows[0].seconds if rows else None


def upsert(
    tx: Transaction, sweep_id: int, model: ModelSpec, *, needs_tools: bool, called: bool = True
) -> int:
    """Add the model, or update its limits and prices. One that is not called needs no probe."""
    [(model_id,)] = tx.run(
        f"""
        INSERT INTO store.models AS m (
            sweep_id, name, fingerprint, spec, simulated, needs_tools, limit_group,
            {_for_each_limit("{0}")}, state
        ) VALUES (
            %(sweep_id)s, %(name)s, %(fingerprint)s, %(spec)s, %(simulated)s, %(needs_tools)s,
            %(limit_group)s, {_for_each_limit("%({0})s")},
            CASE WHEN %(called)s THEN 'unprobed' ELSE 'ready' END
        )
        ON CONFLICT (sweep_id, name, fingerprint) DO UPDATE
        SET spec = excluded.spec, {_for_each_limit("{0} = excluded.{0}")},
            needs_tools = m.needs_tools OR excluded.needs_tools,
            state = CASE WHEN m.state = 'ready' AND %(called)s
                          AND (m.probe_attempt = 0 OR excluded.needs_tools > m.needs_tools)
                         THEN 'unprobed' ELSE m.state END
        RETURNING id
        """,
        sweep_id=sweep_id,
        name=model.name,
        fingerprint=identity(model),
        spec=model.stored(),
        simulated=model.simulated,
        needs_tools=needs_tools,
        called=called,
        limit_group=model.limit_group,
        **vars(model.limits),
    )
    return int(model_id)


def _for_each_limit(template: str) -> str:
    return ", ".join(template.format(name) for name in Limits.model_fields if name != "group")


def set_limit_group(db: Database, model_id: int, group: str) -> None:
    """A worker says which group it calls the model in, since only it knows the key."""
    db.run_with_retry(
        "UPDATE store.models SET limit_group = %(to)s WHERE id = %(id)s AND limit_group <> %(to)s",
        id=model_id,
        to=group,
    )


def claim_probe_if_queued(
    db: Database, model_id: int, pool: str, lease_seconds: float
) -> ProbeClaim | None:
    rows = db.run_with_retry(
        f"""
        UPDATE store.models m
        SET state = 'probing', probe_attempt = probe_attempt + 1,
            probe_expires_at = now() + make_interval(secs => %(lease_seconds)s)
        FROM store.sweeps s
        WHERE m.id = %(model_id)s AND m.state = 'queued' AND s.id = m.sweep_id AND {CALLED_IN_POOL}
        RETURNING m.id, m.probe_attempt, m.sweep_id, m.needs_tools, m.spec, m.name,
            extract(epoch FROM now() - m.outage_since)::float AS outage_seconds,
            ARRAY (SELECT role FROM store.roles WHERE sweep_id = s.id AND model_id = m.id) AS roles,
            EXISTS (SELECT FROM store.cells WHERE sweep_id = s.id AND model_id = m.id) AS is_swept
        """,
        model_id=model_id,
        pool=pool,
        lease_seconds=lease_seconds,
    )
    if not rows:
        return None
    row = rows[0]
    return ProbeClaim(
        row.id,
        row.probe_attempt,
        row.sweep_id,
        row.needs_tools,
        restore(ModelSpec, row.spec),
        is_judge=JUDGE.name in row.roles,
        has_other_work=row.is_swept or row.roles != [JUDGE.name],
        may_embed=not row.is_swept and row.roles == [other_model(row.name).name],
        outage_seconds=row.outage_seconds,
    )


def renew_probe(db: Database, claim: ProbeClaim, lease_seconds: float) -> bool:
    """Whether the probe is still held and its model still has work."""
    rows = db.run(
        f"""
        UPDATE store.models m
        SET probe_expires_at = now() + make_interval(secs => %(lease_seconds)s)
        WHERE {_PROBE_HELD}
        RETURNING (SELECT {_IS_CALLED} FROM store.sweeps s WHERE s.id = m.sweep_id)
        """,
        model_id=claim.model_id,
        attempt=claim.attempt,
        lease_seconds=lease_seconds,
    )
    return bool(rows and rows[0][0])


def end_probe_if_held(db: Database, claim: ProbeClaim, *, ready: bool) -> None:
    change = "'ready', outage_since = NULL, outage_reason = NULL" if ready else "'unprobed'"
    db.run_with_retry(
        f"UPDATE store.models SET state = {change} WHERE {_PROBE_HELD}",
        model_id=claim.model_id,
        attempt=claim.attempt,
    )


def is_ready(db: Database, model_id: int) -> bool:
    statement = "SELECT FROM store.models WHERE id = %(model_id)s AND state = 'ready'"
    return bool(db.run_with_retry(statement, model_id=model_id))


def hold_back_if_ready(
    db: Database, model_id: int, reason: str, outage_seconds: float, pause_seconds: float
) -> bool:
    """Begin an outage. The model waits for a probe again, which is due after the pause."""
    rows = db.run_with_retry(
        f"""
        UPDATE store.models
        SET {_AWAIT_NEXT_TEST}, outage_since = now() - make_interval(secs => %(outage_seconds)s)
        WHERE id = %(model_id)s AND state = 'ready' RETURNING id
        """,
        model_id=model_id,
        reason=storable(reason),
        outage_seconds=outage_seconds,
        pause_seconds=pause_seconds,
    )
    return bool(rows)


def prolong_outage_if_held(
    db: Database, claim: ProbeClaim, reason: str, pause_seconds: float
) -> None:
    db.run_with_retry(
        f"UPDATE store.models SET {_AWAIT_NEXT_TEST} WHERE {_PROBE_HELD}",
        model_id=claim.model_id,
        attempt=claim.attempt,
        reason=storable(reason),
        pause_seconds=pause_seconds,
    )


def some_criterion_names(db: Database, sweep_id: int) -> list[str]:
    """Those of the first judged task near the start of a cell, for the judge's probe."""
    rows = db.run_with_retry(
        """
        SELECT content FROM store.tasks WHERE key IN (
            SELECT early.task_key FROM store.cells c, LATERAL (
                SELECT task_key FROM store.jobs WHERE cell_id = c.id LIMIT 20
            ) AS early
            WHERE c.sweep_id = %(sweep_id)s
        )
        ORDER BY key LIMIT 100
        """,
        sweep_id=sweep_id,
    )
    criteria = (restore(Task, row.content).criteria for row in rows)
    return list(next(filter(None, criteria), {}))


def judge_form(db: Database, model_id: int) -> Any:
    """The form in which this model is asked for verdicts, or None if that is not known yet."""
    statement = "SELECT judge_form FROM store.models WHERE id = %(model_id)s"
    return db.run_with_retry(statement, model_id=model_id)[0].judge_form


def store_judge_form(db: Database, model_id: int, form: str) -> None:
    """The first form that is found stays, so every worker asks this judge in the same way."""
    db.run_with_retry(
        "UPDATE store.models SET judge_form = coalesce(judge_form, %(form)s) WHERE id = %(id)s",
        id=model_id,
        form=form,
    )


def pause(db: Database, model_id: int, pool: str, reason: str) -> None:
    """Pause what calls the model in this pool. The workers of another may hold another key."""
    db.run_with_retry(
        """
        WITH rescorings AS (
            UPDATE store.rescorings SET pause_reason = %(reason)s
            WHERE judge_id = %(model_id)s AND pool = %(pool)s
        )
        UPDATE store.models m
        SET state = 'paused', pause_reason = %(reason)s, outage_since = NULL, outage_reason = NULL
        WHERE id = %(model_id)s AND state <> 'paused'
          AND EXISTS (SELECT FROM store.sweeps WHERE id = m.sweep_id AND pool = %(pool)s)
        """,
        model_id=model_id,
        pool=pool,
        reason=storable(reason),
    )


def strictest_limits(db: Database) -> dict[str, Limits]:
    """The lowest limits that any active sweep or rescoring declares, by limit group."""
    rows = db.run(
        f"""
        SELECT m.limit_group AS group, {_for_each_limit("min(m.{0}) AS {0}")}
        FROM store.models m JOIN store.sweeps s ON s.id = m.sweep_id
        WHERE {_IS_CALLED}
        GROUP BY m.limit_group
        """
    )
    return {row.group: Limits(**row._asdict()) for row in rows}
