"""Reads all that is stored about a job."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from decimal import Decimal
from typing import Any, TypeVar

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, with_cells
from sweepbench.records.runs import Step, steps_of
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.record import restore
from sweepbench.spec.task import Task

T = TypeVar("T")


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
    disputed: bool

    @property
    def overrules(self) -> bool:
        return self.passed != self.machine_passed and not self.outranked


@dataclass(frozen=True)
class RunScore:
    name: str
    value: float | None
    reason: str | None


@dataclass(frozen=True)
class AttemptError:
    attempt: int
    error: str


@dataclass(frozen=True, kw_only=True)
class _RunColumns:
    """Columns of the view `runs`."""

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
class StoredRun(_RunColumns):
    # None until a run is saved.
    trajectory: list[Step] | None
    verdicts: list[JudgedCriterion]
    judge_error: str | None
    labels: list[GivenLabel]
    scores: list[RunScore]
    attempt_errors: list[AttemptError]
    # The fields of a `Provenance`. None until a run is saved.
    provenance: dict[str, Any] | None
    # The system messages and tools that a user's own agent sent, by the key in each step's `sent`.
    prefixes: dict[str, Any]


def read_stored_runs(db: Database, job_ids: Sequence[int]) -> list[StoredRun]:
    """In the order given."""

    def by_job(query: str, record: Callable[..., T]) -> dict[int, list[T]]:
        found = defaultdict(list)
        for job_id, *columns in db.run(query, ids=list(job_ids)):
            found[job_id].append(record(*columns))
        return found

    verdicts, labels = by_job(_VERDICTS, JudgedCriterion), by_job(_LABELS, GivenLabel)
    scores = by_job(_SCORES, RunScore)
    runs = {
        row.job_id: StoredRun(
            **{column: getattr(row, column) for column in ("cell", *_COLUMNS)},
            trajectory=None if row.trajectory is None else list(steps_of(row.trajectory)),
            verdicts=verdicts[row.job_id],
            judge_error=row.judge_error,
            labels=labels[row.job_id],
            scores=scores[row.job_id],
            attempt_errors=[
                AttemptError(e["attempt"], e["error"]) for e in row.attempt_errors or ()
            ],
            provenance=row.provenance,
            prefixes={key: json.loads(text) for key, text in (row.prefixes or {}).items()},
        )
        for row in with_cells(db.run(_RUNS, ids=list(job_ids)))
    }
    return [runs[job_id] for job_id in job_ids]


def read_tasks_of_jobs(db: Database, job_ids: Sequence[int]) -> dict[int, Task]:
    return {job: restore(Task, content) for job, content in db.run(_TASKS, ids=list(job_ids))}


def read_passed_jobs(db: Database, cell_ids: list[int]) -> list[list[int]]:
    """A list for each task in each cell, in the order of their repeats."""
    return [jobs for (jobs,) in db.run(_PASSED, cells=cell_ids)]


def read_run_steps(db: Database, job_ids: list[int]) -> dict[int, tuple[Step, ...]]:
    return {job_id: steps_of(steps or []) for job_id, steps in db.run(_STEPS, ids=job_ids)}


_COLUMNS = [field.name for field in fields(_RunColumns) if field.name != "cell"]
_RUNS = f"""
    SELECT
        {CELL_COLUMNS},
        {", ".join(f"r.{column}" for column in _COLUMNS)},
        r.trajectory, r.attempt_errors, r.provenance,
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
_TASKS = """
    SELECT j.id, t.content FROM store.jobs j JOIN store.tasks t ON t.key = j.task_key
    WHERE j.id = ANY (%(ids)s::bigint[])
"""
_SCORES = """
    SELECT j.id, s.* FROM store.jobs j, LATERAL (
        SELECT name, value, reason FROM store.run_scores
        WHERE job_id = j.id AND cell_id = j.cell_id OFFSET 0
    ) AS s
    WHERE j.id = ANY (%(ids)s::bigint[]) ORDER BY name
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
    ORDER BY criterion NULLS FIRST, blind, outranked, labelled_at DESC
"""
_PASSED = """
    SELECT array_agg(id ORDER BY repeat) FROM store.jobs
    WHERE cell_id = ANY (%(cells)s::int[]) AND state = 'passed' GROUP BY cell_id, task_key
"""
_STEPS = "SELECT job_id, trajectory FROM public.runs WHERE job_id = ANY (%(ids)s::bigint[])"
