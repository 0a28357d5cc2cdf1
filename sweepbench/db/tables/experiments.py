"""A sweep and its parts, and the workers that run it."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    SmallInteger,
    Text,
    UniqueConstraint,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from sweepbench.db.tables.columns import TIME, identity, one_of, required, table

sweeps = table(
    "sweeps",
    identity(),
    required("name", Text, unique=True),
    required("spec", Text),
    # {"domains": {name: hash}, "code": {reference: hash}, "distractors": [name]}
    required("manifest", JSONB),
    # Raised with each change, so that workers know when to read the sweep again.
    required("revision", Integer, "1"),
    required("state", Text, "'active'"),
    Column("pause_reason", Text),
    # The sweep whose replies this one borrows. It is a name, since that sweep may be deleted.
    Column("reuses", Text),
    required("pool", Text, "'default'"),
    required("created_at", TIME, "now()"),
    # The sweep that this one is derived from, and the cell that it is about. See db/parents.py.
    Column("parent", Text),
    Column("parent_created_at", TIME),
    Column("parent_cell", JSONB),
    one_of("state", "active", "paused", "cancelled", "finished"),
    CheckConstraint("(state = 'paused') = (pause_reason IS NOT NULL)", name="paused_with_reason"),
)

# Every model that a sweep calls. One that is measured and also has a role has one row.
models = table(
    "models",
    identity(),
    required("sweep_id", ForeignKey("sweeps.id")),
    required("name", Text),
    required("fingerprint", Text),
    required("spec", Text),
    required("simulated", Boolean),
    required("needs_tools", Boolean, "false"),
    required("limit_group", Text),
    Column("requests_per_minute", Double),
    Column("tokens_per_minute", Double),
    Column("concurrent", Integer),
    required("state", Text, "'unprobed'"),
    Column("pause_reason", Text),
    required("probe_attempt", Integer, "0"),
    Column("probe_expires_at", TIME),
    Column("input_tokens_per_minute", Double),
    Column("output_tokens_per_minute", Double),
    # How its server takes a request for verdicts, as its probe found.
    Column("judge_form", Text),
    # Set while its provider is down and its jobs are held back.
    Column("outage_since", TIME),
    Column("outage_reason", Text),
    UniqueConstraint("sweep_id", "name", "fingerprint"),
    one_of("state", "unprobed", "queued", "probing", "ready", "paused"),
    CheckConstraint("(state = 'paused') = (pause_reason IS NOT NULL)", name="paused_with_reason"),
)

# The models that a sweep's jobs call besides their cell's. Outcomes follow the one that is `judge`.
roles = table(
    "roles",
    Column("sweep_id", ForeignKey("sweeps.id"), primary_key=True),
    Column("role", Text, primary_key=True),
    required("model_id", ForeignKey("models.id")),
)

cells = table(
    "cells",
    identity(),
    required("sweep_id", ForeignKey("sweeps.id"), index=True),
    required("model_id", ForeignKey("models.id")),
    required("dataset", Text),
    required("agent", Text),
    required("domain_count", Integer),
    # Cell.axes_key: the axes that do not have their default, by name.
    required("axes", JSONB),
    # No task in the cell has a distractor.
    required("is_control", Boolean),
    # Jobs up to this look may run.
    required("open_look", SmallInteger, "0"),
    # The cells with one number are decided together, by the sweep's policy.
    Column("search", Integer),
    required("searching", Boolean, "false"),
    # What the search has found out about this cell.
    Column("answer", JSONB),
    UniqueConstraint("model_id", "dataset", "agent", "domain_count", "axes"),
)

# The scorers that a sweep's tasks name, and those that `rescore` has added.
scorers = table(
    "scorers",
    identity(),
    required("sweep_id", ForeignKey("sweeps.id")),
    required("name", Text),
    required("definition", Text),
    # All that it has given so far, so that a run on which it crashed can count against each.
    required("score_names", ARRAY(Text), "'{}'"),
    Column("added_code", Text),
    UniqueConstraint("sweep_id", "name"),
)

# The work of another judge, or of an added scorer, on stored runs. See db/queue/rescorings.py.
rescorings = table(
    "rescorings",
    identity(),
    required("sweep_id", ForeignKey("sweeps.id")),
    Column("judge_id", ForeignKey("models.id"), unique=True),
    required("pool", Text),
    # The most jobs that may be under way at once.
    required("concurrency", Integer),
    Column("pause_reason", Text),
    Column("scorer_id", ForeignKey("scorers.id", ondelete="CASCADE"), unique=True),
    CheckConstraint("(judge_id IS NULL) <> (scorer_id IS NULL)", name="by_judge_or_scorer"),
)

jobs = table(
    "jobs",
    identity(BigInteger),
    Column("cell_id", ForeignKey("cells.id")),
    required("task_key", ForeignKey("tasks.key")),
    required("repeat", Integer),
    # A policy decides after each look which cells get the jobs of the next.
    required("look", SmallInteger, "0"),
    required("attempt", Integer, "0"),
    required("lost_leases", Integer, "0"),
    required("deaths_alone", Integer, "0"),
    # The outcome, except that users see `queued` as `pending`.
    required("state", Text, "'pending'"),
    Column("reason", Text),
    Column("detail", Text),
    # [{"attempt", "error"}] for each earlier attempt that went wrong.
    Column("attempt_errors", JSONB),
    # What `state` would be without people's labels. NULL where they make no difference.
    Column("machine_state", Text),
    Column("worker", Text),
    Column("queued_at", TIME),
    Column("started_at", TIME),
    Column("lease_expires_at", TIME),
    Column("finished_at", TIME),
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
    one_of(
        "state",
        *("pending", "queued", "running", "passed", "failed"),
        *("unsupported", "error", "unjudged", "skipped", "cancelled"),
    ),
    # A cancelled job keeps its lease until its worker has stored the replies in flight.
    CheckConstraint(
        "state = 'cancelled' OR (state = 'running') = (lease_expires_at IS NOT NULL)",
        name="running_leased",
    ),
    CheckConstraint("state <> 'failed' OR reason IS NOT NULL", name="failed_with_reason"),
)

# The jobs that go, or went, ahead of the others of a user's own agent. See db/queue/trials.py.
trials = table(
    "trials",
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("kind", Text, primary_key=True),
    required("sweep_id", ForeignKey("sweeps.id"), index=True),
    required("agent", Text),
    required("state", Text, "'candidate'"),
    Column("finding", Text),
    one_of("state", "candidate", "sound", "stopped", "doubted", "inconclusive"),
)

# For `--reuse`: the task and cell of an earlier sweep whose jobs lend their replies to these.
reuse = table(
    "reuse",
    Column("cell_id", ForeignKey("cells.id", ondelete="CASCADE"), primary_key=True),
    Column("task_key", Integer, primary_key=True),
    required("source_cell_id", ForeignKey("cells.id", ondelete="CASCADE")),
    required("source_task_key", Integer),
    Index("reuse_source_cell_id_idx", "source_cell_id"),
)

# See db/improvements.py. The record is a records.improvement.Improvement.
improvements = table(
    "improvements",
    Column("sweep_id", ForeignKey("sweeps.id"), primary_key=True),
    required("record", Text),
    # Hashes of the test tasks' prompts. Empty until the test begins.
    required("test_wordings", ARRAY(Text)),
)

proposals = table(
    "proposals",
    Column("sweep_id", ForeignKey("sweeps.id"), primary_key=True),
    # Of the prompt.
    Column("hash", Text, primary_key=True),
    # The job that asks the proposer. It is deleted once it has ended.
    Column("job_id", BigInteger),
    required("prompt", Text),
    Column("reply", Text),
)

workers = table(
    "workers",
    Column("name", Text, primary_key=True),
    required("slots", Integer),
    required("expires_at", TIME),
    required("pool", Text, "'default'"),
)

# Where each pool of the local stack was started from. Its variables are never stored.
projects = table(
    "projects",
    Column("pool", Text, primary_key=True),
    required("folder", Text),
    required("python", Text),
)
