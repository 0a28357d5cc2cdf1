"""What is stored once, by its content, and shared by all sweeps."""

from sqlalchemy import Boolean, Column, Identity, Integer, LargeBinary, Text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from sweepbench.db.tables.columns import identity, required, table

# Whatever reaches a prompt is text, because jsonb would reorder its keys.
snapshots = table("snapshots", Column("hash", Text, primary_key=True), required("content", Text))

attachments = table(
    "attachments", Column("sha256", Text, primary_key=True), required("content", LargeBinary)
)

frozen_datasets = table(
    "frozen_datasets",
    Column("name", Text, primary_key=True),
    required("fingerprint", Text),
    required("first_sweep", Text),
)

# One row for each distinct spec.provenance.Provenance.
provenances = table("provenances", identity(), required("content", JSONB, unique=True))

# One row for each distinct task, so that equal keys mean identical tasks in any sweep.
tasks = table(
    "tasks",
    Column("key", Integer, Identity(), primary_key=True),
    required("fingerprint", Text, unique=True),
    required("task_id", Text),
    required("task_class", Text),
    Column("task_type", Text),
    required("tags", ARRAY(Text)),
    Column("expected_length", Integer),
    required("should_refuse", Boolean),
    # NULL unless the task says.
    Column("doing_nothing_passes", Boolean),
    required("content", Text),
)
