/* For each task class in the latest sweep, the cell that passes at the lowest cost. */
SELECT DISTINCT ON (dataset, task_class, domain_count)
    dataset, task_class, domain_count, model, agent, position, distractor_parts, axes,
    cost_per_success_usd, passed, scored, unscored, latency_p95_ms, simulated
FROM metrics_by_task_class
WHERE sweep = (SELECT sweep FROM sweeps ORDER BY created_at DESC LIMIT 1)
    AND cost_per_success_usd IS NOT NULL
ORDER BY dataset, task_class, domain_count, cost_per_success_usd, model, agent, axes;
