"""All that is stored about a job: its task, its steps, and what was made of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sweepbench.analysis.lookup import require_job
from sweepbench.db.connection import Database
from sweepbench.db.outcomes.labels import read_run
from sweepbench.db.reading.scores import RunScore, read_run_scores
from sweepbench.db.reading.traces import (
    GivenLabel,
    JudgedCriterion,
    RunColumns,
    StoredRun,
    read_stored_runs,
)
from sweepbench.records.runs import Outcome, Run, Step, ToolCall
from sweepbench.scorers.matching.trajectory import CallPairing
from sweepbench.scorers.outcome import decide
from sweepbench.spec.task import MatchMode, Task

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
class Expected:
    name: str
    args: dict[str, Any]
    optional: bool


@dataclass(frozen=True)
class AttemptError:
    attempt: int
    error: str


@dataclass(frozen=True, kw_only=True)
class Trace(RunColumns):
    """Its fields are the keys of `show --json`, where the cell is spread out into its columns."""

    # None until a run is saved.
    trajectory: list[Step] | None
    match: MatchMode
    expected_tool_calls: list[Expected] | None
    expected_answer: str | None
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
    # Each has its `name`, `media_type` and `sha256`.
    attachments: list[dict[str, str]]
    scores: list[RunScore]
    # Each has its `role`, `text` and `calls`.
    earlier_messages: list[dict[str, Any]]
    # `reason` and `detail` as they would be without people's labels.
    machine_reason: str | None
    machine_detail: str | None


def read_trace(db: Database, job_id: int) -> Trace:
    [trace] = read_traces(db, [require_job(db, job_id).id])
    return trace


def read_traces(db: Database, job_ids: Sequence[int]) -> list[Trace]:
    """The traces of these jobs, in the order given."""
    scores = read_run_scores(db, job_ids)
    return [_trace(db, run, scores[run.columns.job_id]) for run in read_stored_runs(db, job_ids)]


def scored_calls(steps: Sequence[Step]) -> list[ToolCall]:
    return Run(task_id="", prompt="", steps=tuple(steps)).tool_calls


def _trace(db: Database, stored: StoredRun, scores: list[RunScore]) -> Trace:
    row, task, steps = stored.columns, stored.task, stored.steps
    expected = task.expected_tool_calls
    machine = _without_labels(db, row.job_id) if stored.labels and row.finished_at else row
    return Trace(
        **vars(row),
        trajectory=steps,
        match=task.match,
        expected_tool_calls=(
            None if expected is None else [Expected(c.name, c.args, c.optional) for c in expected]
        ),
        expected_answer=str(task.expected_answer) if task.expected_answer else None,
        divergence=_divergence(row, task, steps or []) if row.outcome == "failed" else None,
        criteria=task.criteria,
        verdicts=stored.verdicts,
        labels=stored.labels,
        scores=scores,
        judge_error=stored.judge_error,
        attempt_errors=[AttemptError(e["attempt"], e["error"]) for e in stored.attempt_errors],
        provenance=stored.provenance,
        prefixes=stored.prefixes,
        attachments=[each.model_dump() for each in task.attachments],
        earlier_messages=[each.model_dump(mode="json") for each in task.earlier_messages],
        machine_reason=machine.reason,
        machine_detail=machine.detail,
    )


def _without_labels(db: Database, job_id: int) -> Outcome:
    run = read_run(db, job_id)
    return decide(run.checks + run.verdicts)


def _divergence(row: RunColumns, task: Task, steps: list[Step]) -> str | None:
    if row.reason in _CALL_REASONS:
        return row.detail or row.reason
    if row.reason in _ENDINGS and task.expected_tool_calls is not None:
        failure = CallPairing(task.expected_tool_calls, scored_calls(steps), task.match).failure()
        return failure[1] if failure else None
    return None
