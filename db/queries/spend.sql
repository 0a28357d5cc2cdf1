/* Where the latest sweep's money went. Calls of unknown cost are counted, not taken as free. */
SELECT
    called_model, role,
    count(*) AS calls,
    sum(cost_usd) AS known_cost_usd,
    count(*) - count(cost_usd) AS calls_of_unknown_cost,
    sum(cached_tokens) / nullif(sum(input_tokens) FILTER (WHERE cached_tokens IS NOT NULL), 0)
        AS cached_share,
    bool_or(simulated) AS simulated
FROM model_calls
WHERE sweep = (SELECT sweep FROM sweeps ORDER BY created_at DESC LIMIT 1)
GROUP BY called_model, role
ORDER BY known_cost_usd DESC NULLS LAST, called_model, role;
