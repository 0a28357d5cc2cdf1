"""Finds runs in which a user's own agent never called the model that they are filed under."""

from sweepbench.db.connection import Database
from sweepbench.db.reading.marked_runs import count_unused_model


def unused_model_warning(db: Database, sweep: str) -> str | None:
    if not (rows := count_unused_model(db, sweep)):
        return None
    counts = "; ".join(f"{row.agent} in {row.unused:,} of {row.scored:,}" for row in rows)
    return (
        f"In some runs of {sweep}, the agent never called the swept model ({counts}). Those runs "
        "say nothing about that model, and their cost is unknown. An agent must use the model or "
        "the gateway address that it is given."
    )
