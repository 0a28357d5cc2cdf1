"""Stores a job's run and its verdicts, for the attempt that holds the job and no other."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeVar

from sweepbench.db import tables
from sweepbench.db.connection import Database
from sweepbench.db.queue.jobs import FINISH, HELD, Claim, outcome_values
from sweepbench.db.storable import Sanitizer
from sweepbench.runs import Answer, Checks, Judgement, Outcome, Run

Number = TypeVar("Number", int, Decimal)

_COLUMNS = [column.name for column in tables.results.columns if column.name != "job_id"]
_SAVE_RUN = f"""
    INSERT INTO store.results (job_id, {", ".join(_COLUMNS)})
    SELECT id, {", ".join(f"%({name})s" for name in _COLUMNS)} FROM held
    ON CONFLICT (job_id) DO UPDATE
    SET {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS)}
    RETURNING job_id
"""
_SAVE_JUDGEMENT = """
    INSERT INTO store.judgements (job_id, judge_id, verdicts, error, provenance_id)
    SELECT id, %(judge_id)s, %(verdicts)s, %(error)s, %(provenance_id)s FROM held
    ON CONFLICT (job_id, judge_id) DO UPDATE
    SET verdicts = excluded.verdicts, error = excluded.error, created_at = now(),
        provenance_id = excluded.provenance_id
    RETURNING job_id
"""


@dataclass(frozen=True)
class CheckedRun:
    """What judging needs of a saved run."""

    answer: Answer
    checks: Checks


def save_run_if_held(
    db: Database, claim: Claim, run: Run, checks: Checks, provenance_id: int
) -> CheckedRun | None:
    """Returns the run as stored, so that this attempt and any later one ask the judge alike."""
    saved = db.run_with_retry(
        f"WITH held AS (SELECT id FROM store.jobs WHERE {HELD} FOR SHARE) {_SAVE_RUN}",
        **claim.guard,
        **_run_values(run, checks, provenance_id),
    )
    return CheckedRun(Answer(**Sanitizer().clean(vars(run.answer))), checks) if saved else None


def finish_with_run_if_held(
    db: Database,
    claim: Claim,
    outcome: Outcome,
    run: Run,
    checks: Checks | None,
    provenance_id: int,
) -> bool:
    """Without checks, the run is kept only for reading: a retry runs the agent again."""
    values = claim.guard | outcome_values(outcome) | _run_values(run, checks, provenance_id)
    return bool(db.run_with_retry(f"WITH held AS ({FINISH}) {_SAVE_RUN}", **values))


def finish_with_judgement_if_held(
    db: Database,
    claim: Claim,
    outcome: Outcome,
    judge_id: int,
    judgement: Judgement,
    provenance_id: int,
) -> bool:
    values = (
        claim.guard
        | outcome_values(outcome)
        | _judgement_values(judge_id, judgement, provenance_id)
    )
    return bool(db.run_with_retry(f"WITH held AS ({FINISH}) {_SAVE_JUDGEMENT}", **values))


def save_judgement(
    db: Database, job_id: int, judge_id: int, judgement: Judgement, provenance_id: int
) -> None:
    """Keep another judge's verdicts on a finished job, leaving its outcome alone."""
    db.run_with_retry(
        f"WITH held AS (SELECT %(job_id)s::bigint AS id) {_SAVE_JUDGEMENT}",
        job_id=job_id,
        **_judgement_values(judge_id, judgement, provenance_id),
    )


def load_checked_run(db: Database, job_id: int) -> CheckedRun | None:
    rows = db.run_with_retry(
        """
        SELECT reply, reply_fields, diff, refused_by_provider, check_reason, check_detail
        FROM store.results WHERE job_id = %(job_id)s AND checked
        """,
        job_id=job_id,
    )
    if not rows:
        return None
    *answer, reason, detail = rows[0]
    return CheckedRun(Answer(*answer), Checks(reason=reason, detail=detail))


def _judgement_values(judge_id: int, judgement: Judgement, provenance_id: int) -> dict[str, Any]:
    sanitizer = Sanitizer()
    return {
        "judge_id": judge_id,
        "provenance_id": provenance_id,
        "verdicts": sanitizer.json([vars(verdict) for verdict in judgement.verdicts]),
        "error": sanitizer.clean(judgement.error),
    }


def _run_values(run: Run, checks: Checks | None, provenance_id: int) -> dict[str, Any]:
    sanitizer = Sanitizer()
    found = checks or Checks()
    turns = run.model_steps
    calls = [call for call in run.all_calls if call.kind != "handoff"]
    values = {
        "provenance_id": provenance_id,
        "checked": checks is not None,
        "check_reason": found.reason,
        "check_detail": sanitizer.clean(found.detail),
        "input_tokens": _total(turn.input_tokens for turn in turns),
        "cached_tokens": _total(turn.cached_tokens for turn in turns),
        "cache_write_tokens": _total(turn.cache_write_tokens for turn in turns),
        "first_token_ms": turns[0].first_token_ms if turns else None,
        "output_tokens": _total(turn.output_tokens for turn in turns),
        "cost_usd": _total(
            None if turn.cost_usd is None else Decimal(repr(turn.cost_usd)) for turn in turns
        ),
        "latency_ms": sum(step.latency_ms for step in run.steps),
        "wait_ms": sum(turn.wait_ms for turn in turns),
        "prompt_tokens": turns[0].input_tokens if turns else None,
        "tool_count": turns[0].tool_count if turns else None,
        "model_turns": len(turns),
        "calls_made": len(run.tool_calls),
        "distractor_calls": sum(call.kind == "distractor" for call in calls),
        "calls_total": len(calls),
        "calls_failed": sum(call.status != "ok" for call in calls),
        "correct_calls": found.correct_calls,
        "required_calls_made": found.required_calls_made,
        "oracle_steps": found.oracle_steps,
        "overlap": found.overlap,
        "repeated_call": found.repeated_call,
        "unrecovered_failure": found.unrecovered_failure,
        "refused_by_provider": run.answer.refused_by_provider,
        "served_model": sanitizer.clean(turns[-1].served_model) if turns else None,
        "trace_id": run.trace_id,
        "reply": sanitizer.clean(run.reply),
        "reply_fields": sanitizer.json(run.answer.fields),
        "diff": sanitizer.clean(run.answer.diff),
        "trajectory": sanitizer.json([vars(step) for step in run.steps]),
    }
    return values | {"sanitized": sanitizer.changed}


def _total(parts: Iterable[Number | None]) -> Number | int | None:
    """A total that lacks a part is unknown."""
    total: Number | int = 0
    for part in parts:
        if part is None:
            return None
        total += part
    return total
