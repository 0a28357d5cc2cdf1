"""Counts the runs that need a warning before their rates are trusted."""

from collections.abc import Sequence

from sweepbench.db.connection import Database, Rows
from sweepbench.db.sweeps import OF_SWEEP
from sweepbench.spec.model import OWN_MODEL


def count_unused_model(db: Database, sweep: str) -> Rows:
    """For each user's agent that has scored runs in which it never called the swept model."""
    return db.run(_UNUSED_MODEL, sweep=sweep)


def read_left_out(db: Database, sweep: str) -> Rows:
    """An agent, a model, and the names of what the agent asked for that it could not be given."""
    return db.run(_LEFT_OUT, sweep=sweep)


def count_overruled(db: Database, sweep_id: int) -> Sequence[int]:
    """The runs whose outcome people's labels have changed: to passed, and to failed."""
    return db.run(_OVERRULED, sweep_id=sweep_id)[0]


def count_conversations(db: Database, sweep: str) -> Sequence[int]:
    """How many there are, how many the user left as it agreed, and how many of those failed."""
    return db.run(_CONVERSATIONS, sweep=sweep)[0]


def count_stopped_cells(db: Database, sweep: str) -> int:
    return int(db.run(_STOPPED_CELLS, sweep=sweep)[0][0])


_UNUSED_MODEL = f"""
    SELECT agent, count(*) FILTER (WHERE model_unused) AS unused, count(*) AS scored
    FROM public.runs
    WHERE sweep = %(sweep)s AND outcome IN ('passed', 'failed') AND model <> '{OWN_MODEL.name}'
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
_LEFT_OUT = """
    SELECT c.agent, coalesce(step ->> 'model', c.model), array_agg(DISTINCT name ORDER BY name)
    FROM store.results r JOIN store.jobs j ON j.id = r.job_id
    JOIN store.named_cells c ON c.cell_id = j.cell_id,
        jsonb_array_elements(r.trajectory) step, jsonb_array_elements_text(step -> 'left_out') name
    WHERE r.trajectory @? '$[*].left_out' AND c.sweep = %(sweep)s
    GROUP BY 1, 2
    ORDER BY 1, 2
"""
_OVERRULED = f"""
    SELECT count(*) FILTER (WHERE state = 'passed'), count(*) FILTER (WHERE state = 'failed')
    FROM store.jobs
    WHERE {OF_SWEEP} AND id IN (SELECT job_id FROM store.labels) AND machine_state IS NOT NULL
"""
_CONVERSATIONS = """
    SELECT
        count(ended_by) AS conversations,
        count(*) FILTER (WHERE agreed_and_left) AS hung_up,
        count(*) FILTER (WHERE agreed_and_left AND outcome = 'failed') AS hung_up_failed
    FROM public.runs WHERE sweep = %(sweep)s
"""
_STOPPED_CELLS = """
    SELECT count(*) FROM store.named_cells c WHERE c.sweep = %(sweep)s AND EXISTS (
        SELECT FROM store.jobs WHERE cell_id = c.cell_id AND state = 'skipped' AND reason = 'goal'
    )
"""
