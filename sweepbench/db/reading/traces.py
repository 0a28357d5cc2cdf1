"""Reads all that is stored about a job."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from decimal import Decimal
from typing import Any

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, split_cell
from sweepbench.records.runs import Step, steps_of
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.record import restore
from sweepbench.spec.task import Task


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


@dataclass(frozen=True, kw_only=True)
class RunColumns:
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
class StoredRun:
    columns: RunColumns
    task: Task
    # None until a run is saved.
    steps: list[Step] | None
    verdicts: list[JudgedCriterion]
    judge_error: str | None
    labels: list[GivenLabel]
    attempt_errors: list[dict[str, Any]]
    provenance: dict[str, Any] | None
    prefixes: dict[str, Any]


def read_stored_runs(db: Database, job_ids: Sequence[int]) -> list[StoredRun]:
    """In the order given."""
    verdicts = defaultdict(list)
    for job_id, *verdict in db.run(_VERDICTS, ids=list(job_ids)):
        verdicts[job_id].append(JudgedCriterion(*verdict))
    labels = defaultdict(list)
    for job_id, *label in db.run(_LABELS, ids=list(job_ids)):
        labels[job_id].append(GivenLabel(*label))
    rows = {row.job_id: row for row in db.run(_RUNS, ids=list(job_ids))}
    return [_stored_run(rows[job_id], verdicts[job_id], labels[job_id]) for job_id in job_ids]


def _stored_run(row: Any, verdicts: list[JudgedCriterion], labels: list[GivenLabel]) -> StoredRun:
    columns = {column: getattr(row, column) for column in _COLUMNS}
    return StoredRun(
        columns=RunColumns(cell=split_cell(row)[0], **columns),
        task=restore(Task, row.content),
        steps=None if row.trajectory is None else list(steps_of(row.trajectory)),
        verdicts=verdicts,
        judge_error=row.judge_error,
        labels=labels,
        attempt_errors=row.attempt_errors or [],
        provenance=row.provenance,
        prefixes={key: json.loads(text) for key, text in (row.prefixes or {}).items()},
    )


_COLUMNS = [field.name for field in fields(RunColumns) if field.name != "cell"]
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
    ORDER BY criterion NULLS FIRST, blind, outranked, labelled_at DESC
"""
