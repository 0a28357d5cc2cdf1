"""All that is stored about a job: its task, its steps, and what was made of them."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from decimal import Decimal
from typing import Any

from sweepbench.analysis.cells import CELL_COLUMNS, split_cell
from sweepbench.analysis.lookup import require_job
from sweepbench.db.connection import Database
from sweepbench.records.runs import Run, Step, ToolCall, steps_of
from sweepbench.scorers.matching.trajectory import CallMatch
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.record import restore
from sweepbench.spec.task import Match, Task

_CALL_REASONS = (
    "malformed_call",
    "wrong_call",
    "missing_call",
    "extra_call",
    "wrong_arguments",
    "premature_call",
    "wrong_reply",
)
# A run that ends in one of these ways fails for that reason, even if its calls were wrong too.
# Its stored detail then says nothing of the calls, so they are matched again here.
_ENDINGS = (
    *("context_overflow", "truncation", "refusal", "turn_limit", "time_limit", "agent_exited"),
    *("step_limit", "tool_errors"),
)


@dataclass(frozen=True)
class JudgedCriterion:
    criterion: str
    passed: bool
    reason: str
    judge: str
    # True for the judge whose verdicts decide the sweep's outcomes.
    adopted: bool


@dataclass(frozen=True)
class GivenLabel:
    """A row of the view `labels`."""

    # None for the run as a whole.
    criterion: str | None
    passed: bool
    machine_passed: bool | None
    author: str
    note: str | None
    blind: bool
    labelled_at: datetime
    outranked: bool

    @property
    def overrules(self) -> bool:
        return self.passed != self.machine_passed and not self.outranked


@dataclass(frozen=True)
class Expected:
    name: str
    args: dict[str, Any]
    optional: bool


@dataclass(frozen=True)
class AttemptError:
    attempt: int
    error: str


@dataclass(frozen=True, kw_only=True)
class _Columns:
    """A row of the view `runs`."""

    job_id: int
    sweep: str
    cell: Cell
    simulated: bool
    task_id: str
    task_class: str
    repeat: int
    outcome: str
    reason: str | None
    detail: str | None
    attempts: int
    started_at: datetime | None
    finished_at: datetime | None
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    cost_usd: Decimal | None
    latency_ms: float | None
    wait_ms: float | None
    served_model: str | None
    trace_id: str | None
    overlap: float | None
    repeated_call: bool | None
    unrecovered_failure: bool | None
    sanitized: bool | None
    # None where a simulated user opens.
    prompt: str | None
    reply: str | None
    reply_fields: dict[str, Any] | None
    diff: str | None
    agent_ms: float | None
    model_unused: bool | None
    log: str | None
    user_turns: int | None
    ended_by: str | None
    agreed_and_left: bool | None
    user_cost_usd: Decimal | None
    overruled: bool
    machine_outcome: str


@dataclass(frozen=True, kw_only=True)
class Trace(_Columns):
    """Its fields are the keys of `show --json`, where the cell is spread out into its columns."""

    # None until a run is saved.
    trajectory: list[Step] | None
    match: Match
    expected_tool_calls: list[Expected] | None
    divergence: str | None
    criteria: dict[str, str]
    verdicts: list[JudgedCriterion]
    judge_error: str | None
    attempt_errors: list[AttemptError]
    # The fields of a `Provenance`. None until a run is saved.
    provenance: dict[str, Any] | None
    # The system messages and tools that a user's own agent sent, by the key in each step's `sent`.
    prefixes: dict[str, Any]
    labels: list[GivenLabel]


def read_trace(db: Database, job_id: int) -> Trace:
    [trace] = read_traces(db, [require_job(db, job_id).id])
    return trace


def read_traces(db: Database, job_ids: Sequence[int]) -> list[Trace]:
    """The traces of these jobs, in the order given."""
    verdicts = defaultdict(list)
    for job_id, *verdict in db.run(_VERDICTS, ids=list(job_ids)):
        verdicts[job_id].append(JudgedCriterion(*verdict))
    labels = defaultdict(list)
    for job_id, *label in db.run(_LABELS, ids=list(job_ids)):
        labels[job_id].append(GivenLabel(*label))
    rows = {row.job_id: row for row in db.run(_RUNS, ids=list(job_ids))}
    return [_trace(rows[job_id], verdicts[job_id], labels[job_id]) for job_id in job_ids]


def scored_calls(steps: Sequence[Step]) -> list[ToolCall]:
    return Run(task_id="", prompt="", steps=tuple(steps)).tool_calls


def _trace(row: Any, verdicts: list[JudgedCriterion], labels: list[GivenLabel]) -> Trace:
    task = restore(Task, row.content)
    steps = None if row.trajectory is None else list(steps_of(row.trajectory))
    expected = task.expected_tool_calls
    return Trace(
        **{column: getattr(row, column) for column in _COLUMNS},
        cell=split_cell(row)[0],
        trajectory=steps,
        match=task.match,
        expected_tool_calls=(
            None if expected is None else [Expected(c.name, c.args, c.optional) for c in expected]
        ),
        divergence=_divergence(row, task, steps or []) if row.outcome == "failed" else None,
        criteria=task.criteria,
        verdicts=verdicts,
        labels=labels,
        judge_error=row.judge_error,
        attempt_errors=[AttemptError(e["attempt"], e["error"]) for e in row.attempt_errors or ()],
        provenance=row.provenance,
        prefixes={key: json.loads(text) for key, text in (row.prefixes or {}).items()},
    )


def _divergence(row: Any, task: Task, steps: list[Step]) -> str | None:
    if row.reason in _CALL_REASONS:
        return str(row.detail or row.reason)
    if row.reason in _ENDINGS and task.expected_tool_calls is not None:
        failure = CallMatch(task.expected_tool_calls, scored_calls(steps), task.match).failure()
        return failure[1] if failure else None
    return None


_COLUMNS = [field.name for field in fields(_Columns) if field.name != "cell"]
_RUNS = f"""
    SELECT
        {CELL_COLUMNS},
        {", ".join(f"r.{column}" for column in _COLUMNS)},
        r.trajectory, r.attempt_errors, r.provenance,
        (SELECT content FROM store.tasks WHERE fingerprint = r.task_fingerprint),
        (
            SELECT g.error FROM store.judgements AS g
            JOIN store.jobs AS j ON j.id = g.job_id
            JOIN store.named_cells AS c ON c.cell_id = j.cell_id AND c.judge_id = g.judge_id
            WHERE g.job_id = r.job_id
        ) AS judge_error,
        (
            SELECT json_object_agg(p.hash, p.content) FROM store.prefixes AS p
            JOIN store.sweeps AS s ON s.id = p.sweep_id
            WHERE s.name = r.sweep AND p.hash IN (
                SELECT step -> 'sent' ->> 'prefix'
                FROM json_array_elements(r.trajectory::json) AS step
            )
        ) AS prefixes
    FROM public.runs AS r
    WHERE r.job_id = ANY (%(ids)s::bigint[])
"""
_VERDICTS = """
    SELECT job_id, criterion, passed, reason, judge, adopted
    FROM public.all_verdicts
    WHERE job_id = ANY (%(ids)s::bigint[])
"""
_LABELS = f"""
    SELECT job_id, {", ".join(field.name for field in fields(GivenLabel))}
    FROM public.labels
    WHERE job_id = ANY (%(ids)s::bigint[])
    ORDER BY criterion NULLS FIRST, blind
"""
