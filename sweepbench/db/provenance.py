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
        -- The range of ids lets a large sweep be read in order, and keeps a small one to the index.
        WITH span AS (SELECT min(id), max(id) FROM store.jobs WHERE {OF_SWEEP}),
        used AS NOT MATERIALIZED (
            SELECT provenance_id FROM (
                SELECT job_id, provenance_id FROM store.results WHERE checked
                UNION ALL
                SELECT job_id, provenance_id FROM store.judgements WHERE error IS NULL
                  AND judge_id IN (SELECT model_id FROM store.roles WHERE role = 'judge')
            ) AS made
            WHERE job_id BETWEEN (SELECT min FROM span) AND (SELECT max FROM span) AND EXISTS (
                SELECT FROM store.jobs WHERE id = job_id AND attempt > 0 AND {OF_SWEEP} OFFSET 0
            )
        ),
        -- Most sweeps have only one, so only the rows that differ from it are traced to their jobs.
        one AS (TABLE used LIMIT 1)
        SELECT content FROM store.provenances WHERE id IN (
            TABLE one UNION
            SELECT provenance_id FROM used WHERE provenance_id <> (TABLE one)
              AND (SELECT count(*) FROM store.provenances) > 1
        )
        ORDER BY id
        """,
        sweep_id=sweep_id,
    )
    return [Provenance.model_validate(row.content) for row in rows]
