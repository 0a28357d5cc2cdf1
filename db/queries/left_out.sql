/* The jobs that the latest sweep's rates leave out, and why. */
SELECT model, outcome, reason, count(*) AS jobs, min(job_id) AS example_job_id, simulated
FROM runs
WHERE sweep = (SELECT sweep FROM sweeps ORDER BY created_at DESC LIMIT 1)
    AND outcome NOT IN ('passed', 'failed')
GROUP BY model, outcome, reason, simulated
ORDER BY jobs DESC, model, outcome, reason;
