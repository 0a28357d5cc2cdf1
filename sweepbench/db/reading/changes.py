"""Tells cheaply whether a sweep has changed, so that slow analyses of it can be kept."""

from collections.abc import Iterable

from sweepbench.db.connection import Database


def last_change(db: Database, names: Iterable[str]) -> tuple[object, ...]:
    """A value that differs after any change to these sweeps, their scorers or their jobs."""
    return tuple(db.run(_LAST_CHANGE, names=list(names)))


# Postgres gives a row a new `xmin` whenever it is written. Counts and times would miss a label or
# a rescore that only swaps outcomes. Running jobs are left out, since heartbeats write to them.
_LAST_CHANGE = """
    SELECT s.id, s.xmin::text,
        (SELECT array_agg(model_id ORDER BY role) FROM store.roles WHERE sweep_id = s.id),
        (
            SELECT sum((
                SELECT sum(j.xmin::text::bigint) FROM store.jobs j
                WHERE j.cell_id = c.id AND j.state <> 'running'
            ))
            FROM store.cells c WHERE c.sweep_id = s.id
        ),
        (
            SELECT array_agg(r.id || ' ' || (
                SELECT count(*) FROM store.jobs WHERE rescoring_id = r.id AND state = 'passed'
            ) ORDER BY r.id)
            FROM store.rescorings r WHERE r.sweep_id = s.id AND r.scorer_id IS NOT NULL
        )
    FROM store.sweeps s WHERE s.name = ANY (%(names)s) ORDER BY s.id
"""
