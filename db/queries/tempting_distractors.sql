/* The distractors' tools that agents called most in the latest sweep. */
SELECT
    model, tool,
    count(*) AS calls,
    count(DISTINCT task_id) AS tasks,
    min(job_id) AS example_job_id,
    simulated
FROM tool_calls
WHERE sweep = (SELECT sweep FROM sweeps ORDER BY created_at DESC LIMIT 1)
    AND is_distractor
GROUP BY model, tool, simulated
ORDER BY calls DESC, model, tool;
