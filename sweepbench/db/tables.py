"""The private tables, in the schema `store`. Users read the views, never these.

Migrations own the schema; a test holds that their result equals what is declared here.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Numeric,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

metadata = MetaData(
    schema="store",
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_name)s_key",
        "ix": "%(table_name)s_%(column_0_name)s_idx",
        "ck": "%(table_name)s_%(constraint_name)s",
    },
)
_TIME = DateTime(timezone=True)


def _id(kind: Any = Integer) -> Column[Any]:
    return Column("id", kind, Identity(), primary_key=True)


def _required(name: str, kind: Any, default: str | None = None, **options: Any) -> Column[Any]:
    server_default = None if default is None else text(default)
    return Column(name, kind, nullable=False, server_default=server_default, **options)


def _one_of(column: str, *values: str) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=f"known_{column}")


# Whatever reaches a prompt is text, because jsonb would reorder its keys.
snapshots = Table(
    "snapshots",
    metadata,
    Column("hash", Text, primary_key=True),
    _required("content", Text),
)

attachments = Table(
    "attachments",
    metadata,
    Column("sha256", Text, primary_key=True),
    _required("content", LargeBinary),
)

frozen_datasets = Table(
    "frozen_datasets",
    metadata,
    Column("name", Text, primary_key=True),
    _required("fingerprint", Text),
    _required("first_sweep", Text),
)

sweeps = Table(
    "sweeps",
    metadata,
    _id(),
    _required("name", Text, unique=True),
    _required("spec", Text),
    # {"domains": {name: hash}, "code": {reference: hash}, "distractors": [name]}
    _required("manifest", JSONB),
    # Raised with each change, so that workers know when to read the sweep again.
    _required("revision", Integer, "1"),
    _required("state", Text, "'active'"),
    Column("pause_reason", Text),
    # The sweep whose replies this one borrows. It is a name, since that sweep may be deleted.
    Column("reuses", Text),
    _required("pool", Text, "'default'"),
    _required("created_at", _TIME, "now()"),
    # The sweep that this one is derived from, and the cell that it is about. See db/parents.py.
    Column("parent", Text),
    Column("parent_created_at", _TIME),
    Column("parent_cell", JSONB),
    _one_of("state", "active", "paused", "cancelled", "finished"),
    CheckConstraint("(state = 'paused') = (pause_reason IS NOT NULL)", name="paused_with_reason"),
)

# Every model that a sweep calls. One that is measured and also has a role has one row.
models = Table(
    "models",
    metadata,
    _id(),
    _required("sweep_id", ForeignKey("sweeps.id")),
    _required("name", Text),
    _required("fingerprint", Text),
    _required("spec", Text),
    _required("simulated", Boolean),
    _required("needs_tools", Boolean, "false"),
    _required("limit_group", Text),
    Column("requests_per_minute", Double),
    Column("tokens_per_minute", Double),
    Column("concurrent", Integer),
    _required("state", Text, "'unprobed'"),
    Column("pause_reason", Text),
    _required("probe_attempt", Integer, "0"),
    Column("probe_expires_at", _TIME),
    Column("input_tokens_per_minute", Double),
    Column("output_tokens_per_minute", Double),
    # How its server takes a request for verdicts, as its probe found.
    Column("judge_form", Text),
    # Set while its provider is down and its jobs are held back.
    Column("outage_since", _TIME),
    Column("outage_reason", Text),
    UniqueConstraint("sweep_id", "name", "fingerprint"),
    _one_of("state", "unprobed", "queued", "probing", "ready", "paused"),
    CheckConstraint("(state = 'paused') = (pause_reason IS NOT NULL)", name="paused_with_reason"),
)

# The models that a sweep's jobs call besides their cell's. Outcomes follow the one that is `judge`.
roles = Table(
    "roles",
    metadata,
    Column("sweep_id", ForeignKey("sweeps.id"), primary_key=True),
    Column("role", Text, primary_key=True),
    _required("model_id", ForeignKey("models.id")),
)

# One row for each distinct spec.provenance.Provenance.
provenances = Table("provenances", metadata, _id(), _required("content", JSONB, unique=True))

# One row for each distinct task, so that equal keys mean identical tasks in any sweep.
tasks = Table(
    "tasks",
    metadata,
    Column("key", Integer, Identity(), primary_key=True),
    _required("fingerprint", Text, unique=True),
    _required("task_id", Text),
    _required("task_class", Text),
    Column("task_type", Text),
    _required("tags", ARRAY(Text)),
    Column("expected_length", Integer),
    _required("should_refuse", Boolean),
    # NULL unless the task says.
    Column("doing_nothing_passes", Boolean),
    _required("content", Text),
)

cells = Table(
    "cells",
    metadata,
    _id(),
    _required("sweep_id", ForeignKey("sweeps.id"), index=True),
    _required("model_id", ForeignKey("models.id")),
    _required("dataset", Text),
    _required("agent", Text),
    _required("domain_count", Integer),
    # Cell.axes_key: the axes that do not have their default, by name.
    _required("axes", JSONB),
    # No task in the cell has a distractor.
    _required("is_control", Boolean),
    # Jobs up to this look may run.
    _required("open_look", SmallInteger, "0"),
    # The cells with one number are decided together, by the sweep's policy.
    Column("search", Integer),
    _required("searching", Boolean, "false"),
    # What the search has found out about this cell.
    Column("answer", JSONB),
    UniqueConstraint("model_id", "dataset", "agent", "domain_count", "axes"),
)

# The scorers that a sweep's tasks name, and those that `rescore` has added.
scorers = Table(
    "scorers",
    metadata,
    _id(),
    _required("sweep_id", ForeignKey("sweeps.id")),
    _required("name", Text),
    _required("definition", Text),
    # All that it has given so far, so that a run on which it crashed can count against each.
    _required("score_names", ARRAY(Text), "'{}'"),
    Column("added_code", Text),
    UniqueConstraint("sweep_id", "name"),
)

# The work of another judge, or of an added scorer, on stored runs. See db/queue/rescorings.py.
rescorings = Table(
    "rescorings",
    metadata,
    _id(),
    _required("sweep_id", ForeignKey("sweeps.id")),
    Column("judge_id", ForeignKey("models.id"), unique=True),
    _required("pool", Text),
    # The most jobs that may be under way at once.
    _required("concurrency", Integer),
    Column("pause_reason", Text),
    Column("scorer_id", ForeignKey("scorers.id", ondelete="CASCADE"), unique=True),
    CheckConstraint("(judge_id IS NULL) <> (scorer_id IS NULL)", name="by_judge_or_scorer"),
)

jobs = Table(
    "jobs",
    metadata,
    _id(BigInteger),
    Column("cell_id", ForeignKey("cells.id")),
    _required("task_key", ForeignKey("tasks.key")),
    _required("repeat", Integer),
    # A policy decides after each look which cells get the jobs of the next.
    _required("look", SmallInteger, "0"),
    _required("attempt", Integer, "0"),
    _required("lost_leases", Integer, "0"),
    _required("deaths_alone", Integer, "0"),
    # The outcome, except that users see `queued` as `pending`.
    _required("state", Text, "'pending'"),
    Column("reason", Text),
    Column("detail", Text),
    # [{"attempt", "error"}] for each earlier attempt that went wrong.
    Column("attempt_errors", JSONB),
    # What `state` would be without people's labels. NULL where they make no difference.
    Column("machine_state", Text),
    Column("worker", Text),
    Column("queued_at", _TIME),
    Column("started_at", _TIME),
    Column("lease_expires_at", _TIME),
    Column("finished_at", _TIME),
    # A job in no cell judges the run of another job again.
    Column("rescoring_id", ForeignKey("rescorings.id", ondelete="CASCADE")),
    Column("rescored_job_id", BigInteger),
    CheckConstraint("(cell_id IS NULL) <> (rescoring_id IS NULL)", name="of_cell_or_rescoring"),
    Index(
        "jobs_rescoring_idx",
        *("rescoring_id", "state", "id"),
        postgresql_where=text("rescoring_id IS NOT NULL"),
    ),
    UniqueConstraint("cell_id", "task_key", "repeat"),
    Index("jobs_pending_idx", "cell_id", "look", "id", postgresql_where=text("state = 'pending'")),
    Index("jobs_live_idx", "cell_id", postgresql_where=text("state IN ('queued', 'running')")),
    Index(
        "jobs_ended_idx",
        *("cell_id", "state", "finished_at"),
        postgresql_where=text("state NOT IN ('pending', 'queued', 'running')"),
    ),
    _one_of(
        "state",
        *("pending", "queued", "running", "passed", "failed"),
        *("unsupported", "error", "unjudged", "skipped", "cancelled"),
    ),
    CheckConstraint("(state = 'running') = (lease_expires_at IS NOT NULL)", name="running_leased"),
    CheckConstraint("state <> 'failed' OR reason IS NOT NULL", name="failed_with_reason"),
)

# The job's last run. It is saved before the judge is asked, and in part when a job errs.
results = Table(
    "results",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    _required("attempt", Integer),
    # The run is whole and its checks are done, so a later attempt only has to judge it.
    _required("checked", Boolean),
    Column("check_reason", Text),
    Column("check_detail", Text),
    Column("input_tokens", BigInteger),
    Column("cached_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("cost_usd", Numeric),
    _required("latency_ms", Double),
    _required("wait_ms", Double),
    # Of the first request.
    Column("prompt_tokens", Integer),
    Column("tool_count", Integer),
    _required("model_turns", Integer),
    # Scored calls: neither the reply nor hand-offs.
    _required("calls_made", Integer),
    _required("distractor_calls", Integer),
    # All calls but hand-offs and injected failures, and those of them whose status is not `ok`.
    _required("calls_total", Integer),
    Column("calls_failed", Integer),
    Column("correct_calls", Integer),
    Column("required_calls_made", Integer),
    Column("oracle_steps", Integer),
    Column("overlap", Double),
    _required("repeated_call", Boolean),
    Column("unrecovered_failure", Boolean),
    _required("refused_by_provider", Boolean),
    # Something that Postgres cannot hold (NUL, a lone surrogate, NaN) was replaced.
    _required("sanitized", Boolean),
    Column("served_model", Text),
    Column("trace_id", Text),
    Column("reply", Text),
    _required("reply_fields", JSONB),
    Column("diff", Text),
    # A list of runs.ModelStep and runs.ToolCall, in order.
    _required("trajectory", JSONB),
    Column("agent_ms", Double),
    _required("model_unused", Boolean, "false"),
    Column("log", Text),
    # These three are NULL unless the task is a conversation.
    Column("user_turns", Integer),
    Column("ended_by", Text),
    Column("agreed_and_left", Boolean),
    Index("results_model_unused_idx", "job_id", postgresql_where=text("model_unused")),
    Index("results_left_out_idx", "job_id", postgresql_where=text("trajectory @? '$[*].left_out'")),
    Column("cache_write_tokens", BigInteger),
    Column("first_token_ms", Double),
    _required("provenance_id", ForeignKey("provenances.id")),
    Column("requests_hash", Text),
    _required("faults_injected", Integer, "0"),
)

# The jobs that go, or went, ahead of the others of a user's own agent. See db/queue/trials.py.
trials = Table(
    "trials",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("kind", Text, primary_key=True),
    _required("sweep_id", ForeignKey("sweeps.id"), index=True),
    _required("agent", Text),
    _required("state", Text, "'candidate'"),
    Column("finding", Text),
    _one_of("state", "candidate", "sound", "stopped", "doubted", "inconclusive"),
)

# The system prompts and tools that users' own agents sent. Trajectories name them by hash.
prefixes = Table(
    "prefixes",
    metadata,
    Column("sweep_id", ForeignKey("sweeps.id"), primary_key=True),
    Column("hash", Text, primary_key=True),
    _required("content", Text),
)

judgements = Table(
    "judgements",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("judge_id", ForeignKey("models.id"), primary_key=True),
    # A list of runs.Verdict; empty when `error` says why the judge gave none.
    _required("verdicts", JSONB),
    Column("error", Text),
    _required("provenance_id", ForeignKey("provenances.id")),
    _required("created_at", _TIME, "now()"),
)

# Each is a runs.Score from a user's scorer.
scores = Table(
    "scores",
    metadata,
    _required("job_id", ForeignKey("jobs.id")),
    _required("scorer_id", ForeignKey("scorers.id", ondelete="CASCADE")),
    # Who graded a rubric.
    Column("judge_id", ForeignKey("models.id")),
    _required("name", Text),
    Column("value", Double),
    Column("reason", Text),
    Column("fails_as", Text),
    Index(
        "scores_job_id_idx",
        "job_id",
        "scorer_id",
        "name",
        text("coalesce(judge_id, 0)"),
        unique=True,
    ),
)

# The results of tool calls, which a later attempt gives the model again. See db/tool_journal.py.
tool_journal = Table(
    "tool_journal",
    metadata,
    Column("id", Uuid, primary_key=True),
    _required("job_id", ForeignKey("jobs.id"), index=True),
    _required("attempt", Integer),
    _required("written_at", _TIME, "now()"),
    _required("entries", Text),
)

labels = Table(
    "labels",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    # Empty for the run as a whole.
    Column("criterion", Text, primary_key=True),
    _required("passed", Boolean),
    _required("note", Text),
    # A blind label is kept beside one that was given in sight of the verdict, which outranks it.
    Column("blind", Boolean, primary_key=True),
    Column("author", Text, primary_key=True),
    _required("created_at", _TIME, "now()"),
)

# The journal: every reply received, written before it is acted on.
calls = Table(
    "calls",
    metadata,
    # Chosen by the worker, so that writing a reply twice stores it once.
    Column("id", Uuid, primary_key=True),
    _required("model_id", ForeignKey("models.id"), index=True),
    # NULL for a probe.
    Column("job_id", ForeignKey("jobs.id"), index=True),
    _required("attempt", Integer),
    _required("role", Text),
    _required("request_hash", Text),
    _required("occurrence", Integer),
    # Paid for but unusable, so never replayed.
    _required("rejected", Boolean),
    Column("input_tokens", BigInteger),
    Column("cached_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("reasoning_tokens", BigInteger),
    Column("cost_usd", Numeric),
    _required("latency_ms", Double),
    _required("wait_ms", Double),
    _required("tries", Integer),
    Column("served_model", Text),
    _required("received_at", _TIME, "now()"),
    _required("response", LargeBinary),
    # The reply is a copy of one that this other sweep paid for.
    Column("reused_from", Text),
    Column("cache_write_tokens", BigInteger),
    Column("first_token_ms", Double),
    _one_of("role", "agent", "judge", "probe", "user", "proposer"),
)

# For `--reuse`: the task and cell of an earlier sweep whose jobs lend their replies to these.
reuse = Table(
    "reuse",
    metadata,
    Column("cell_id", ForeignKey("cells.id", ondelete="CASCADE"), primary_key=True),
    Column("task_key", Integer, primary_key=True),
    _required("source_cell_id", ForeignKey("cells.id", ondelete="CASCADE")),
    _required("source_task_key", Integer),
    Index("reuse_source_cell_id_idx", "source_cell_id"),
)

# See db/improvements.py. The record is a records.improvement.Improvement.
improvements = Table(
    "improvements",
    metadata,
    Column("sweep_id", ForeignKey("sweeps.id"), primary_key=True),
    _required("record", Text),
    # Hashes of the test tasks' prompts. Empty until the test begins.
    _required("test_wordings", ARRAY(Text)),
)

proposals = Table(
    "proposals",
    metadata,
    Column("sweep_id", ForeignKey("sweeps.id"), primary_key=True),
    # Of the prompt.
    Column("hash", Text, primary_key=True),
    # The job that asks the proposer. It is deleted once it has ended.
    Column("job_id", BigInteger),
    _required("prompt", Text),
    Column("reply", Text),
)

budgets = Table(
    "budgets",
    metadata,
    Column("sweep_id", ForeignKey("sweeps.id"), primary_key=True),
    _required("limit_usd", Numeric),
    # The cost of the sweep's calls plus its reservations.
    _required("charged_usd", Numeric),
    # From these two the scheduler works out how many runs the rest of the budget can finish.
    Column("largest_reservation_usd", Numeric),
    Column("costliest_run_usd", Numeric),
    # The reason of a pause by the budget, kept when the sweep is cancelled until a limit is set.
    Column("spent_reason", Text),
)

# The upper bound of each call whose cost is not known: in flight, or lost and so charged for good.
reservations = Table(
    "reservations",
    metadata,
    Column("call_id", Uuid, primary_key=True),
    _required("sweep_id", ForeignKey("sweeps.id"), index=True),
    Column("job_id", BigInteger),
    _required("attempt", Integer),
    _required("amount_usd", Numeric),
    # When the call's time limit ends, or the moment it was given up.
    _required("expires_at", _TIME),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    _required("slots", Integer),
    _required("expires_at", _TIME),
    _required("pool", Text, "'default'"),
)

# Where each pool of the local stack was started from. Its variables are never stored.
projects = Table(
    "projects",
    metadata,
    Column("pool", Text, primary_key=True),
    _required("folder", Text),
    _required("python", Text),
)
