"""Writes finished sweeps straight into the tables, for tests of whatever reads them.

store_sweep(db, "s", [*runs_of("t1", "PPF"), *runs_of("t2", "FEP", model="big")])
"""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from uuid import uuid4

from sqlalchemy import insert, select
from sqlalchemy.dialects.postgresql import insert as upsert

from sweepbench.agents.provenance import current
from sweepbench.db import provenance as provenances
from sweepbench.db import sweeps, tables
from sweepbench.db.outcomes.results import stored_step
from sweepbench.records.runs import ModelStep, Run
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.grid.cell import COLUMNS, Cell
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.sweep import SweepSpec
from sweepbench.spec.task import Task

_OUTCOMES = {"P": "passed", "F": "failed", "E": "error", "J": "unjudged", "U": "unsupported"}
_OUTCOMES |= {"S": "skipped", "C": "cancelled", "Q": "queued", "R": "running", ".": "pending"}


@dataclass(frozen=True)
class StoredRun:
    """One job. Its repeat number follows from the order of the runs."""

    task: Task
    outcome: str = "passed"
    model: str = "small"
    dataset: str = "tasks"
    agent: str = "react"
    domain_count: int = 1
    position: str = "first"
    distractor_parts: str = "both"
    axes: dict = field(default_factory=dict)
    # `wrong_call` for a failed run, unless given.
    reason: str | None = None
    detail: str | None = None
    # ModelStep and ToolCall records. Each model step is also written as a call.
    steps: tuple = (ModelStep(text="Done.", input_tokens=100, output_tokens=10, cost_usd=0.01),)
    reply: str | None = "Done."
    # Verdict records by the name of the judge.
    verdicts: dict = field(default_factory=dict)
    # Columns of store.results, in place of what follows from the steps.
    result: dict = field(default_factory=dict)


def task(task_id, **fields):
    return Task(task_id=task_id, **{"prompt": f"Do {task_id}.", "task_class": "general"} | fields)


def runs_of(what, outcomes, **fields):
    """A run of a task (or a task's id) for each letter: P passed, F failed, E error, and so on."""
    what = task(what) if isinstance(what, str) else what
    return [StoredRun(what, _OUTCOMES[letter], **fields) for letter in outcomes]


def store_sweep(
    db,
    name,
    runs,
    *,
    judge=None,
    simulated=(),
    manifest=None,
    spec=None,
    provenance=None,
    **columns,
):
    """Store the runs and return their job ids.

    `simulated` names the simulated models and judges, `spec` holds fields of the SweepSpec,
    and other keywords are columns of store.sweeps, such as `state`.
    """
    agents_models = list(dict.fromkeys(run.model for run in runs))
    judges = [judge, *(other for run in runs for other in run.verdicts)]
    models = {
        model: ModelSpec(name=model, model=model, provider="sim" if model in simulated else None)
        for model in agents_models + judges
        if model
    }
    defaults = {
        "models": [models[model] for model in agents_models],
        "judge": models.get(judge),
        "agents": [AgentSpec(name=agent) for agent in dict.fromkeys(run.agent for run in runs)],
    }
    sweep = {
        "name": name,
        "spec": SweepSpec(name=name, **defaults | (spec or {})).stored(),
        "manifest": {"domains": {}, "code": {}, "distractors": []} | (manifest or {}),
        "state": "finished",
    }
    made_by = {"provenance_id": provenances.store(db, provenance or current())}
    with db.transaction() as tx:
        sql = tx.connection
        [sweep_id] = _insert(sql, tables.sweeps, [sweep | columns])
        rows = [_model_row(sweep_id, model) for model in models.values()]
        model_ids = dict(zip(models, _insert(sql, tables.models, rows), strict=True))
        if judge:
            sweeps.assign_role(tx, sweep_id, "judge", model_ids[judge])
        job_ids = _store_jobs(sql, sweep_id, model_ids, runs)
        for table, rows_of in _WORK:
            jobs = zip(job_ids, runs, strict=True)
            rows = [{"job_id": job} | row for job, run in jobs for row in rows_of(run, model_ids)]
            if "provenance_id" in table.c:
                rows = [made_by | row for row in rows]
            if rows:
                sql.execute(insert(table), rows)
    return job_ids


def _insert(sql, table, rows):
    statement = insert(table).returning(table.c.id, sort_by_parameter_order=True)
    return list(sql.scalars(statement, rows)) if rows else []


def _model_row(sweep_id, model):
    row = {"sweep_id": sweep_id, "name": model.name, "fingerprint": model.fingerprint()}
    row |= {"spec": model.stored(), "simulated": model.simulated}
    return row | {"limit_group": model.name, "state": "ready"}


def _store_jobs(sql, sweep_id, model_ids, runs):
    cell_ids, repeats, rows = {}, Counter(), []
    task_keys = _store_tasks(sql, [run.task for run in runs])
    now = datetime.now(UTC)
    for run in runs:
        cell, content = (
            Cell.of({column: getattr(run, column) for column in COLUMNS}),
            run.task.stored(),
        )
        if cell not in cell_ids:
            row = {column: cell[column] for column in ("dataset", "agent", "domain_count")}
            row["axes"] = json.loads(cell.axes_key)
            row |= {"sweep_id": sweep_id, "model_id": model_ids[run.model]}
            row["is_control"] = run.domain_count <= max(1, len(run.task.domains))
            [cell_ids[cell]] = _insert(sql, tables.cells, [row])
        repeats[cell, content] += 1
        unfinished = run.outcome in ("pending", "queued", "running")
        rows.append(
            {
                "cell_id": cell_ids[cell],
                "task_key": task_keys[content],
                "repeat": repeats[cell, content],
                "attempt": int(run.outcome not in ("pending", "queued", "skipped")),
                "state": run.outcome,
                "reason": run.reason or ("wrong_call" if run.outcome == "failed" else None),
                "detail": run.detail,
                "lease_expires_at": now if run.outcome == "running" else None,
                "finished_at": None if unfinished else now,
            }
        )
    return _insert(sql, tables.jobs, rows)


def _store_tasks(sql, tasks):
    """Each task's key, by its content."""
    copied = ("task_id", "task_class", "task_type", "expected_length", "should_refuse")
    copied += ("doing_nothing_passes",)
    rows = [
        {column: getattr(what, column) for column in copied}
        | {"fingerprint": what.fingerprint(), "tags": list(what.tags), "content": content}
        for content, what in {what.stored(): what for what in tasks}.items()
    ]
    if rows:
        sql.execute(upsert(tables.tasks).on_conflict_do_nothing(), rows)
    keys = dict(sql.execute(select(tables.tasks.c.fingerprint, tables.tasks.c.key)).all())
    return {row["content"]: keys[row["fingerprint"]] for row in rows}


def _as_run(stored):
    ran = stored.outcome in ("passed", "failed", "error", "unjudged") or stored.result
    return Run(task_id="", prompt="", steps=stored.steps) if ran else None


def _results(stored, _):
    if (run := _as_run(stored)) is None:
        return []
    turns, calls = run.model_steps, [call for call in run.all_calls if call.kind != "handoff"]
    row = dict.fromkeys(column.name for column in tables.results.c if column.nullable)
    for column in ("input_tokens", "cached_tokens", "output_tokens", "cost_usd"):
        parts = [getattr(turn, column) for turn in turns]
        row[column] = None if None in parts else sum(parts)
    if turns:
        row |= {"prompt_tokens": turns[0].input_tokens, "tool_count": turns[0].tool_count}
        row["served_model"] = turns[-1].served_model
    flags = (
        "repeated_call",
        "unrecovered_failure",
        "refused_by_provider",
        "sanitized",
        "model_unused",
    )
    row |= dict.fromkeys(flags, False) | {
        "attempt": 1,
        "checked": stored.outcome in ("passed", "failed", "unjudged"),
        "latency_ms": sum(step.latency_ms for step in run.steps),
        "wait_ms": sum(turn.wait_ms for turn in turns),
        "model_turns": len(turns),
        "calls_made": len(run.tool_calls),
        "distractor_calls": sum(call.kind == "distractor" for call in calls),
        "calls_total": len(calls),
        "calls_failed": sum(call.status != "ok" for call in calls),
        "reply": stored.reply,
        "reply_fields": {},
        "trajectory": list(map(stored_step, run.steps)),
    }
    return [row | stored.result]


def _judgements(stored, model_ids):
    return [
        {"judge_id": model_ids[judge], "verdicts": [asdict(verdict) for verdict in verdicts]}
        for judge, verdicts in stored.verdicts.items()
    ]


def _calls(stored, model_ids):
    run = _as_run(stored)
    copied = ("input_tokens", "cached_tokens", "output_tokens", "cost_usd", "served_model")
    return [
        {column: getattr(turn, column) for column in (*copied, "latency_ms", "wait_ms")}
        | {"id": uuid4(), "model_id": model_ids[stored.model], "role": "agent", "attempt": 1}
        | {"request_hash": str(number), "occurrence": 0, "rejected": False, "tries": 1}
        | {"response": json.dumps(turn.text).encode()}
        for number, turn in enumerate(run.model_steps if run else ())
    ]


_WORK = ((tables.results, _results), (tables.judgements, _judgements), (tables.calls, _calls))
