/* Criteria on which the judges of the latest sweep disagree, after `sweepbench rescore`. */
SELECT
    job_id, task_id, criterion,
    string_agg(judge, ', ' ORDER BY judge) FILTER (WHERE passed) AS passed_by,
    string_agg(judge, ', ' ORDER BY judge) FILTER (WHERE NOT passed) AS failed_by,
    bool_or(simulated) AS simulated
FROM all_verdicts
WHERE sweep = (SELECT sweep FROM sweeps ORDER BY created_at DESC LIMIT 1)
GROUP BY job_id, task_id, criterion
HAVING count(DISTINCT passed) = 2
ORDER BY job_id, criterion;
