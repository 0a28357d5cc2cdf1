"""Counts the runs that need a warning before their rates are trusted."""

from typing import NamedTuple

from sweepbench.db.connection import Database
from sweepbench.db.sweeps import OF_SWEEP
from sweepbench.spec.model import OWN_MODEL


class UnusedModel(NamedTuple):
    agent: str
    unused: int
    scored: int


class LeftOut(NamedTuple):
    agent: str
    model: str
    names: list[str]


class Overruled(NamedTuple):
    to_passed: int
    to_failed: int


class Conversations(NamedTuple):
    total: int
    # Those in which the simulated user agreed and left in one message.
    hung_up: int
    hung_up_failed: int


def count_unused_model(db: Database, sweep: str) -> list[UnusedModel]:
    """For each user's agent that has scored runs in which it never called the swept model."""
    return [UnusedModel(*row) for row in db.run(_UNUSED_MODEL, sweep=sweep)]


def read_left_out(db: Database, sweep: str) -> list[LeftOut]:
    """What users' agents asked for that a model could not be given."""
    return [LeftOut(*row) for row in db.run(_LEFT_OUT, sweep=sweep)]


def count_overruled(db: Database, sweep_id: int) -> Overruled:
    """The runs whose outcome people's labels have changed."""
    return Overruled(*db.run(_OVERRULED, sweep_id=sweep_id)[0])


def count_conversations(db: Database, sweep: str) -> Conversations:
    return Conversations(*db.run(_CONVERSATIONS, sweep=sweep)[0])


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
