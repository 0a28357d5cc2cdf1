"""Stores a job's run and its verdicts, for the attempt that holds the job and no other."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from decimal import Decimal
from typing import Any, get_args

from sweepbench.credentials.keys import REDACTED
from sweepbench.db import tables
from sweepbench.db.connection import Database
from sweepbench.db.outcomes import scores as stored_scores
from sweepbench.db.queue.jobs import FINISH, HELD, Claim, outcome_values
from sweepbench.db.storable import Sanitizer, storable
from sweepbench.records.runs import (
    Answer,
    Ending,
    ModelStep,
    Outcome,
    Run,
    Score,
    Step,
    ToolCall,
    Verdict,
    agent_steps,
    judge_error,
    steps_of,
)
from sweepbench.spec.task import Task

# Fields of a step that few runs have. They are stored only where they hold something.
_RARE = {"cache_write_tokens", "first_token_ms", "thinking", "model", "sent", "alone", "treatments"}
_RARE |= {"own", "status_unknown", "left_out", "embedded"}
_OF_A_FAULT = {"fault", "real_result"}
# The scores that have a column of their own, and its value for a run without that score.
_SCORE_COLUMNS = {
    "correct_calls": None,
    "required_calls_made": None,
    "oracle_steps": None,
    "overlap": None,
    "agreed_and_left": None,
    "repeated_call": False,
    "unrecovered_failure": False,
}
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
    SELECT %(judged_job_id)s, %(judge_id)s, %(verdicts)s, %(error)s, %(provenance_id)s FROM held
    ON CONFLICT (job_id, judge_id) DO UPDATE
    SET verdicts = excluded.verdicts, error = excluded.error, created_at = now(),
        provenance_id = excluded.provenance_id
    RETURNING job_id
"""


@dataclass(frozen=True)
class CheckedRun:
    """A saved run, without its end state, and the scores that need no judge."""

    run: Run
    scores: Sequence[Score]
    # The attributes of a run that was read back which may not be as they were.
    lacking: frozenset[str] = frozenset()


def stored_checks(reason: str | None, detail: str | None) -> list[Score]:
    """Of a run's checks, only the one that failed it is stored."""
    return [Score("checks", False, detail, reason)] if reason else []


def stored_verdicts(verdicts: list[dict[str, Any]], error: str | None) -> list[Score]:
    if error is not None or not verdicts:
        return [Score.no_verdict(error or "The judge gave no verdict.")]
    return [Verdict(**verdict).score for verdict in verdicts]


@dataclass(frozen=True)
class Results:
    """One attempt's writes. Each is refused, and says so, unless the attempt holds its job."""

    db: Database
    claim: Claim
    provenance_id: int

    def save_run(self, outcome: Outcome, run: Run, scores: Sequence[Score]) -> CheckedRun | None:
        """Returns the run as stored, so that this attempt and any later one ask the judge alike.

        `outcome` is that of the checks alone.
        """
        values = _run_values(outcome, run, scores)
        held = f"SELECT id FROM store.jobs WHERE {HELD} FOR SHARE"
        if not self._write(held, _SAVE_RUN, values, scores):
            return None
        sent, trajectory = json.loads(values["reply_fields"]), json.loads(values["trajectory"])
        answer = Answer(values["reply"], sent, values["diff"], values["refused_by_provider"])
        return CheckedRun(replace(run, answer=answer, steps=steps_of(trajectory)), scores)

    def finish_with_run(self, outcome: Outcome, run: Run, scores: Sequence[Score]) -> bool:
        """Unless it passed or failed, the run is kept only for reading: a retry makes it again."""
        values = outcome_values(outcome) | _run_values(outcome, run, scores)
        return self._write(FINISH, _SAVE_RUN, values, scores)

    def finish_with_scores(self, scores: Sequence[Score]) -> bool:
        """For the job of a rescoring by an added scorer."""
        return self._write(FINISH, "TABLE held", outcome_values(Outcome("passed")), scores)

    def finish_with_verdicts(self, outcome: Outcome, judge_id: int, scores: list[Score]) -> bool:
        """A rescoring's job stores them with the job that made the run, and changes no more."""
        given = [score for score in scores if not score.scorer]
        verdicts = [
            Verdict(s.name, bool(s.value), s.reason or "") for s in given if s.value is not None
        ]
        values = outcome_values(outcome) | {
            "judged_job_id": self.claim.run_job_id,
            "judge_id": judge_id,
            "verdicts": Sanitizer().json([*map(vars, verdicts)]),
            "error": storable(judge_error(given)),
        }
        return self._write(FINISH, _SAVE_JUDGEMENT if given else "TABLE held", values, scores)

    def _write(
        self, held: str, write: str, values: dict[str, Any], scores: Iterable[Score]
    ) -> bool:
        """The scores of users' scorers, if there are any, are stored by the same statement."""
        claim, judge_id = self.claim, values.get("judge_id")
        of_scores = stored_scores.save_values(claim.sweep_id, claim.run_job_id, scores, judge_id)
        statement = f"WITH held AS ({held}){f', {stored_scores.SAVE}' if of_scores else ''} {write}"
        values = values | of_scores | claim.guard | {"provenance_id": self.provenance_id}
        return bool(self.db.run_with_retry(statement, **values))


def save_prefixes(db: Database, sweep_id: int, prefixes: dict[str, str]) -> None:
    """Thousands of runs send the same system prompt and tools, so a sweep stores each pair once."""
    db.run_with_retry(
        """
        INSERT INTO store.prefixes (sweep_id, hash, content)
        SELECT %(sweep_id)s, * FROM unnest(%(hashes)b::text[], %(contents)b::text[]) ORDER BY 2
        ON CONFLICT DO NOTHING
        """,
        sweep_id=sweep_id,
        hashes=list(prefixes),
        contents=[storable(content) for content in prefixes.values()],
    )


def load_checked_run(db: Database, job_id: int, task: Task) -> CheckedRun | None:
    rows = db.run_with_retry(
        """
        SELECT reply, reply_fields, diff, refused_by_provider, trajectory,
               check_reason, check_detail, trace_id, ended_by, agent_ms, latency_ms, model_unused,
               log, sanitized,
               (
                   SELECT json_object_agg(p.hash, p.content) FROM store.prefixes AS p
                   JOIN store.cells AS c ON c.sweep_id = p.sweep_id
                   JOIN store.jobs AS j ON j.cell_id = c.id AND j.id = r.job_id
                   WHERE p.hash IN (
                       SELECT step -> 'sent' ->> 'prefix'
                       FROM json_array_elements(r.trajectory::json) AS step
                   )
               ) AS prefixes
        FROM store.results AS r WHERE job_id = %(job_id)s AND checked
        """,
        job_id=job_id,
    )
    if not rows:
        return None
    row = rows[0]
    steps = steps_of(row.trajectory)
    stored = {
        "task_id": task.task_id,
        "prompt": task.prompt or next((step.text for step in steps if step.type == "user"), ""),
        "metadata": task.metadata,
        "steps": steps,
        "answer": Answer(row.reply, row.reply_fields, row.diff, row.refused_by_provider),
        # A run that was cut short fails for that reason before any other.
        "ending": row.check_reason if row.check_reason in get_args(Ending) else None,
        "latency_ms": None if row.agent_ms is None else row.latency_ms,
        "prefixes": row.prefixes or {},
        "log": row.log or "",
        **{
            name: getattr(row, name)
            for name in ("trace_id", "ended_by", "agent_ms", "model_unused")
        },
    }
    # Runs of earlier releases do not record their treatments.
    lacking = {field.name for field in fields(Run)} - stored.keys() | {"treatments"}
    for name in ("steps", "answer", "log", "prefixes"):
        if row.sanitized or REDACTED in repr(stored[name]):
            lacking.add(name)
    if task.should_refuse and stored["ending"] is None:
        # A refusal does not fail such a task, so it has left no reason.
        lacking.add("ending")
    checks = stored_checks(row.check_reason, row.check_detail)
    return CheckedRun(Run(**stored), checks, frozenset(lacking))


def _run_values(outcome: Outcome, run: Run, scores: Sequence[Score]) -> dict[str, Any]:
    sanitizer = Sanitizer()
    checked = outcome.name in ("passed", "failed")
    known = {s.name: s.value for s in scores if checked and s.value is not None and not s.scorer}
    turns = run.model_steps
    measured = [turn for turn in turns if turn.model is None]
    calls = [call for call in run.all_calls if call.kind != "handoff"]
    rated = [call for call in calls if not call.failed_by_fault]
    steps_ms = sum(step.latency_ms for step in agent_steps(run.steps))
    usage = _usage(turns)
    knows_failures = not any(call.status_unknown for call in calls)
    values = {
        "checked": checked,
        "check_reason": outcome.reason if checked else None,
        "check_detail": sanitizer.clean(outcome.detail) if checked else None,
        **{name: known.get(name, default) for name, default in _SCORE_COLUMNS.items()},
        # An agent that never called our model has called something else, at a cost we cannot see.
        **(dict.fromkeys(usage) if run.model_unused else usage),
        "latency_ms": steps_ms if run.latency_ms is None else run.latency_ms,
        "wait_ms": sum(turn.wait_ms for turn in turns),
        "first_token_ms": measured[0].first_token_ms if measured else None,
        "prompt_tokens": measured[0].input_tokens if measured else None,
        "tool_count": measured[0].tool_count if measured else None,
        "agent_ms": run.agent_ms,
        "model_unused": run.model_unused,
        "log": sanitizer.clean(run.log) or None,
        "model_turns": sum(not turn.embedded for turn in turns),
        "calls_made": len(run.tool_calls),
        "distractor_calls": sum(call.kind == "distractor" for call in calls),
        "calls_total": len(rated),
        "calls_failed": sum(call.status != "ok" for call in rated) if knows_failures else None,
        "faults_injected": sum(call.fault is not None for call in calls),
        "user_turns": None if run.ended_by is None else len(run.user_messages),
        "ended_by": run.ended_by,
        "refused_by_provider": run.answer.refused_by_provider,
        "served_model": sanitizer.clean(measured[-1].served_model) if measured else None,
        "trace_id": run.trace_id,
        "requests_hash": run.requests_hash,
        "reply": sanitizer.clean(run.reply),
        "reply_fields": sanitizer.json(run.answer.fields),
        "diff": sanitizer.clean(run.answer.diff),
        "trajectory": sanitizer.json([stored_step(step) for step in run.steps]),
    }
    if not knows_failures:
        values["unrecovered_failure"] = values["unrecovered_failure"] or None
    return values | {"sanitized": sanitizer.changed}


def _usage(turns: list[ModelStep]) -> dict[str, Any]:
    counts = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")
    costs = [None if turn.cost_usd is None else Decimal(repr(turn.cost_usd)) for turn in turns]
    tokens = {name: _total([getattr(turn, name) for turn in turns]) for name in counts}
    return tokens | {"cost_usd": _total(costs)}


def stored_step(step: Step) -> dict[str, Any]:
    rare = _RARE if isinstance(step, ToolCall) and step.fault else _RARE | _OF_A_FAULT
    return {name: value for name, value in vars(step).items() if value or name not in rare}


def _total(parts: list[Any]) -> Any:
    """A total that lacks a part is unknown."""
    return None if None in parts else sum(parts)
