/* Tasks of the latest sweep that both passed and failed in one cell, with a job of each kind. */
SELECT
    dataset, model, agent, domain_count, position, distractor_parts, axes, task_id,
    count(*) FILTER (WHERE outcome = 'passed') AS passed,
    count(*) AS scored,
    min(job_id) FILTER (WHERE outcome = 'passed') AS passed_job_id,
    min(job_id) FILTER (WHERE outcome = 'failed') AS failed_job_id,
    simulated
FROM runs
WHERE sweep = (SELECT sweep FROM sweeps ORDER BY created_at DESC LIMIT 1)
    AND outcome IN ('passed', 'failed')
GROUP BY dataset, model, agent, domain_count, position, distractor_parts, axes, task_id, simulated
HAVING count(DISTINCT outcome) = 2
ORDER BY dataset, task_id, model, agent, domain_count, axes;
