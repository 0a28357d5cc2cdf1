"""Each distinct provenance is stored once, and every run and verdict points to its own."""

from sweepbench.db.connection import Database, Transaction
from sweepbench.db.sweeps import OF_SWEEP
from sweepbench.spec.provenance import Provenance


def store(db: Database, provenance: Provenance) -> int:
    rows = db.run_with_retry(
        """
        INSERT INTO store.provenances (content) VALUES (%(content)s)
        -- An update that changes nothing, so that the id is returned for an old row too.
        ON CONFLICT (content) DO UPDATE SET content = excluded.content
        RETURNING id
        """,
        content=provenance.stored(),
    )
    return int(rows[0].id)


def of_sweep(db: Database | Transaction, sweep_id: int) -> list[Provenance]:
    """Every distinct one among the sweep's scored runs and their verdicts, oldest first."""
    rows = db.run(
        f"""
        SELECT content FROM store.provenances WHERE id IN (
            SELECT used.provenance_id FROM store.jobs j, LATERAL (
                SELECT provenance_id FROM store.results WHERE job_id = j.id AND checked
                UNION ALL
                SELECT g.provenance_id FROM store.judgements g
                JOIN store.roles r ON r.model_id = g.judge_id AND r.role = 'judge'
                WHERE g.job_id = j.id AND g.error IS NULL
                OFFSET 0
            ) AS used
            WHERE {OF_SWEEP} AND j.attempt > 0
        )
        ORDER BY id
        """,
        sweep_id=sweep_id,
    )
    return [Provenance.model_validate(row.content) for row in rows]
