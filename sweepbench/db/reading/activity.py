"""What a sweep's workers are doing, and how long the rest will take."""

from sweepbench.db.connection import Database, Rows
from sweepbench.db.queue.progress import Progress

# The pace is that of the jobs which ended within this time.
_WINDOW_SECONDS = 300
_JOBS_FOR_A_PACE = 3


def read_workers(db: Database, pool: str) -> Rows:
    """The living ones. A dead worker's jobs are not running, whatever their state still says.

    Their `jobs` are of every sweep in the pool, since those share the slots. The oldest is first.
    """
    return db.run(_WORKERS, pool=pool)


def seconds_left(db: Database, sweep_id: int, progress: Progress) -> float | None:
    """Until the slowest model is done, at its recent pace. None if that is not known."""
    if progress.at_rest:
        return None
    paces = {
        row.name: row.jobs / row.seconds
        for row in db.run(_PACES, sweep_id=sweep_id, window=_WINDOW_SECONDS)
        if row.jobs >= _JOBS_FOR_A_PACE and row.seconds > 0
    }
    working = [model for model in progress.models if model.unfinished and not model.is_stuck]
    if not working or any(model.name not in paces for model in working):
        return None
    return float(max(model.unfinished / paces[model.name] for model in working))


_WORKERS = """
    WITH running AS MATERIALIZED (
        SELECT j.worker, j.id AS job_id, c.sweep, c.model, t.task_id,
               extract(epoch FROM now() - j.started_at) AS seconds
        FROM store.jobs j
        JOIN store.named_cells c ON c.cell_id = j.cell_id
        JOIN store.tasks t ON t.key = j.task_key
        WHERE j.state = 'running'
    )
    SELECT w.name, w.slots,
           ARRAY(SELECT to_json(r) FROM running r WHERE worker = w.name ORDER BY seconds DESC) jobs
    FROM store.workers w WHERE w.pool = %(pool)s AND w.expires_at > now() ORDER BY w.name
"""
_PACES = """
    SELECT m.name, count(*) AS jobs,
           least(extract(epoch FROM now() - min(j.started_at)), %(window)s)::float8 AS seconds
    FROM store.cells c
    JOIN store.models m ON m.id = c.model_id
    JOIN store.jobs j ON j.cell_id = c.id
    WHERE c.sweep_id = %(sweep_id)s AND j.state IN ('passed', 'failed', 'error', 'unjudged')
      AND j.finished_at > now() - make_interval(secs => %(window)s)
    GROUP BY m.name
"""
