"""What a queued job is, in the few words that Flower shows beside its id."""

from sweepbench.db.connection import Transaction


def read_titles(tx: Transaction, job_ids: list[int]) -> dict[int, str]:
    """Each job's sweep, model and task, in the order of the ids."""
    if not job_ids:
        return {}
    rows = tx.run(
        """
        SELECT j.id, concat_ws(' · ', left(s.name, 80), left(m.name, 80), left(t.task_id, 80))
        FROM store.jobs j
        JOIN store.cells c ON c.id = j.cell_id
        JOIN store.sweeps s ON s.id = c.sweep_id
        JOIN store.models m ON m.id = c.model_id
        JOIN store.tasks t ON t.key = j.task_key
        WHERE j.id = ANY (%(job_ids)s::bigint[])
        ORDER BY j.id
        """,
        job_ids=job_ids,
    )
    return dict(rows)
