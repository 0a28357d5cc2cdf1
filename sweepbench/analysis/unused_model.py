"""Finds runs in which a user's own agent never called the model that they are filed under."""

from sweepbench.db.connection import Database

_COUNTS = """
    SELECT agent, count(*) FILTER (WHERE model_unused) AS unused, count(*) AS scored
    FROM public.runs
    WHERE sweep = %(sweep)s AND outcome IN ('passed', 'failed')
      -- Nearly always false, which an index tells without reading the runs.
      AND EXISTS (
          SELECT FROM store.results r JOIN store.jobs j ON j.id = r.job_id
          JOIN store.named_cells c ON c.cell_id = j.cell_id
          WHERE r.model_unused AND c.sweep = %(sweep)s
      )
    GROUP BY agent
    HAVING bool_or(model_unused)
    ORDER BY agent
"""


def unused_model_warning(db: Database, sweep: str) -> str | None:
    if not (rows := db.run(_COUNTS, sweep=sweep)):
        return None
    counts = "; ".join(f"{row.agent} in {row.unused:,} of {row.scored:,}" for row in rows)
    return (
        f"In some runs of {sweep}, the agent never called the swept model ({counts}). Those runs "
        "say nothing about that model, and their cost is unknown. An agent must use the model or "
        "the gateway address that it is given."
    )
