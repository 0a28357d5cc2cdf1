"""What came of the jobs: runs, verdicts, scores and labels."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Numeric,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from sweepbench.db.tables.columns import TIME, required, table

# The job's last run. It is saved before the judge is asked, and in part when a job errs.
results = table(
    "results",
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    required("attempt", Integer),
    # The run is whole and its checks are done, so a later attempt only has to judge it.
    required("checked", Boolean),
    Column("check_reason", Text),
    Column("check_detail", Text),
    Column("input_tokens", BigInteger),
    Column("cached_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("cost_usd", Numeric),
    required("latency_ms", Double),
    required("wait_ms", Double),
    # Of the first request.
    Column("prompt_tokens", Integer),
    Column("tool_count", Integer),
    required("model_turns", Integer),
    # Scored calls: neither the reply nor hand-offs.
    required("calls_made", Integer),
    required("distractor_calls", Integer),
    # All calls but hand-offs and injected failures, and those of them whose status is not `ok`.
    required("calls_total", Integer),
    Column("calls_failed", Integer),
    Column("correct_calls", Integer),
    Column("required_calls_made", Integer),
    Column("oracle_steps", Integer),
    Column("overlap", Double),
    required("repeated_call", Boolean),
    Column("unrecovered_failure", Boolean),
    required("refused_by_provider", Boolean),
    # Something that Postgres cannot hold (NUL, a lone surrogate, NaN) was replaced.
    required("sanitized", Boolean),
    Column("served_model", Text),
    Column("trace_id", Text),
    Column("reply", Text),
    required("reply_fields", JSONB),
    Column("diff", Text),
    # A list of runs.ModelStep and runs.ToolCall, in order.
    required("trajectory", JSONB),
    Column("agent_ms", Double),
    required("model_unused", Boolean, "false"),
    Column("log", Text),
    # These three are NULL unless the task is a conversation.
    Column("user_turns", Integer),
    Column("ended_by", Text),
    Column("agreed_and_left", Boolean),
    Index("results_model_unused_idx", "job_id", postgresql_where=text("model_unused")),
    Index("results_left_out_idx", "job_id", postgresql_where=text("trajectory @? '$[*].left_out'")),
    Column("cache_write_tokens", BigInteger),
    Column("first_token_ms", Double),
    required("provenance_id", ForeignKey("provenances.id")),
    Column("requests_hash", Text),
    required("faults_injected", Integer, "0"),
)

# The system prompts and tools that users' own agents sent. Trajectories name them by hash.
prefixes = table(
    "prefixes",
    Column("sweep_id", ForeignKey("sweeps.id"), primary_key=True),
    Column("hash", Text, primary_key=True),
    required("content", Text),
)

judgements = table(
    "judgements",
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("judge_id", ForeignKey("models.id"), primary_key=True),
    # A list of runs.Verdict; empty when `error` says why the judge gave none.
    required("verdicts", JSONB),
    Column("error", Text),
    required("provenance_id", ForeignKey("provenances.id")),
    required("created_at", TIME, "now()"),
)

# Each is a runs.Score from a user's scorer.
scores = table(
    "scores",
    required("job_id", ForeignKey("jobs.id")),
    required("scorer_id", ForeignKey("scorers.id", ondelete="CASCADE")),
    # Who graded a rubric.
    Column("judge_id", ForeignKey("models.id")),
    required("name", Text),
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

labels = table(
    "labels",
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    # Empty for the run as a whole.
    Column("criterion", Text, primary_key=True),
    required("passed", Boolean),
    required("note", Text),
    # A blind label is kept beside one that was given in sight of the verdict, which outranks it.
    Column("blind", Boolean, primary_key=True),
    Column("author", Text, primary_key=True),
    required("created_at", TIME, "now()"),
)
