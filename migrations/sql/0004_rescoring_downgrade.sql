DROP VIEW store.active_rescorings;
DELETE FROM store.jobs WHERE rescoring_id IS NOT NULL;
ALTER TABLE store.jobs
    DROP COLUMN rescoring_id,
    DROP COLUMN rescored_job_id,
    ALTER COLUMN cell_id SET NOT NULL;
DROP TABLE store.rescorings;
