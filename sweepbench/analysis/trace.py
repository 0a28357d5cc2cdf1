"""All that is stored about a job: its task, its steps, and what was made of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

from sweepbench.analysis.lookup import require_job
from sweepbench.db.connection import Database
from sweepbench.db.outcomes.labels import read_run
from sweepbench.db.reading.traces import StoredRun, read_stored_runs, read_tasks_of_jobs
from sweepbench.records.runs import Ending, Outcome, Run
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


@dataclass(frozen=True)
class Expected:
    name: str
    args: dict[str, Any]
    optional: bool


@dataclass(frozen=True, kw_only=True)
class Trace(StoredRun):
    """Its fields are the keys of `show --json`, where the cell is spread out into its columns."""

    match: MatchMode
    expected_tool_calls: list[Expected] | None
    expected_answer: str | None
    divergence: str | None
    criteria: dict[str, str]
    # Each has its `name`, `media_type` and `sha256`.
    attachments: list[dict[str, str]]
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
    tasks = read_tasks_of_jobs(db, job_ids)
    return [_trace(db, run, tasks[run.job_id]) for run in read_stored_runs(db, job_ids)]


def _trace(db: Database, run: StoredRun, task: Task) -> Trace:
    expected = task.expected_tool_calls
    machine = _without_labels(db, run.job_id) if run.labels and run.finished_at else run
    return Trace(
        **vars(run),
        match=task.match,
        expected_tool_calls=(
            None if expected is None else [Expected(c.name, c.args, c.optional) for c in expected]
        ),
        expected_answer=str(task.expected_answer) if task.expected_answer else None,
        divergence=_divergence(run, task) if run.outcome == "failed" else None,
        criteria=task.criteria,
        attachments=[each.model_dump() for each in task.attachments],
        earlier_messages=[each.model_dump(mode="json") for each in task.earlier_messages],
        machine_reason=machine.reason,
        machine_detail=machine.detail,
    )


def _without_labels(db: Database, job_id: int) -> Outcome:
    run = read_run(db, job_id)
    return decide(run.checks + run.verdicts)


def _divergence(run: StoredRun, task: Task) -> str | None:
    if run.reason in _CALL_REASONS:
        return run.detail or run.reason
    # A run that ends in one of these ways fails for that reason, even if its calls were wrong too.
    # Its stored detail then says nothing of the calls, so they are matched again here.
    if run.reason in get_args(Ending) and task.expected_tool_calls is not None:
        calls = Run(task_id="", prompt="", steps=tuple(run.trajectory or ())).tool_calls
        failure = CallPairing(task.expected_tool_calls, calls, task.match).failure()
        return failure[1] if failure else None
    return None
