"""What a queued job is, in the few words that Flower shows beside its id."""

from sweepbench.db.connection import Transaction


def read_titles(tx: Transaction, job_ids: list[int]) -> dict[int, str]:
    """Each job's sweep, model and task, in the order of the ids."""
    if not job_ids:
        return {}
    rows = tx.run(
        """
        SELECT j.id, concat_ws(
            ' · ',
            (SELECT left(name, 80) FROM store.sweeps WHERE id = c.sweep_id),
            (SELECT left(name, 80) FROM store.models WHERE id = c.model_id),
            (SELECT left(task_id, 80) FROM store.tasks WHERE key = j.task_key)
        )
        FROM store.jobs j JOIN store.cells c ON c.id = j.cell_id
        -- If Postgres could see how many ids there are, it would plan this again at every tick.
        WHERE j.id = ANY (ARRAY (SELECT unnest((SELECT %(job_ids)s::bigint[]))))
        ORDER BY j.id
        """,
        job_ids=job_ids,
    )
    return dict(rows)
