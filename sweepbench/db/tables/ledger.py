"""The journals of replies and of tools' results, and the budget."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Numeric,
    Text,
    Uuid,
)

from sweepbench.db.tables.columns import TIME, one_of, required, table

# The journal: every reply received, written before it is acted on.
calls = table(
    "calls",
    # Chosen by the worker, so that writing a reply twice stores it once.
    Column("id", Uuid, primary_key=True),
    required("model_id", ForeignKey("models.id")),
    # NULL for a probe.
    Column("job_id", ForeignKey("jobs.id"), index=True),
    required("attempt", Integer),
    required("role", Text),
    required("request_hash", Text),
    required("occurrence", Integer),
    # Paid for but unusable, so never replayed.
    required("rejected", Boolean),
    Column("input_tokens", BigInteger),
    Column("cached_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("reasoning_tokens", BigInteger),
    Column("cost_usd", Numeric),
    required("latency_ms", Double),
    required("wait_ms", Double),
    required("tries", Integer),
    Column("served_model", Text),
    required("received_at", TIME, "now()"),
    required("response", LargeBinary),
    # The reply is a copy of one that this other sweep paid for.
    Column("reused_from", Text),
    Column("cache_write_tokens", BigInteger),
    Column("first_token_ms", Double),
    one_of("role", "agent", "judge", "probe", "user", "proposer"),
    Index("calls_model_id_idx", "model_id", postgresql_include=["cost_usd", "reused_from"]),
)

# The results of tool calls, which a later attempt gives the model again. See db/tool_journal.py.
tool_journal = table(
    "tool_journal",
    Column("id", Uuid, primary_key=True),
    required("job_id", ForeignKey("jobs.id"), index=True),
    required("attempt", Integer),
    required("written_at", TIME, "now()"),
    required("entries", Text),
)

budgets = table(
    "budgets",
    Column("sweep_id", ForeignKey("sweeps.id"), primary_key=True),
    required("limit_usd", Numeric),
    # The cost of the sweep's calls plus its reservations.
    required("charged_usd", Numeric),
    # From these two the scheduler works out how many runs the rest of the budget can finish.
    Column("largest_reservation_usd", Numeric),
    Column("costliest_run_usd", Numeric),
    # The reason of a pause by the budget, kept when the sweep is cancelled until a limit is set.
    Column("spent_reason", Text),
)

# The upper bound of each call whose cost is not known: in flight, or lost and so charged for good.
reservations = table(
    "reservations",
    Column("call_id", Uuid, primary_key=True),
    required("sweep_id", ForeignKey("sweeps.id"), index=True),
    Column("job_id", BigInteger),
    required("attempt", Integer),
    required("amount_usd", Numeric),
    # When the call's time limit ends, or the moment it was given up.
    required("expires_at", TIME),
)
