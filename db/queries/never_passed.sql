/* Tasks of the latest sweep that no model passed. Read these first: the task may be at fault. */
SELECT
    dataset, task_id,
    count(*) AS failures,
    mode() WITHIN GROUP (ORDER BY reason) AS usual_reason,
    min(job_id) AS example_job_id,
    bool_or(simulated) AS simulated
FROM runs
WHERE sweep = (SELECT sweep FROM sweeps ORDER BY created_at DESC LIMIT 1)
    AND outcome IN ('passed', 'failed')
GROUP BY dataset, task_id
HAVING every(outcome = 'failed')
ORDER BY failures DESC, dataset, task_id;
