/* The latest sweep's pass rate as domains pile up, and how far it lies from the control's. */
SELECT
    dataset, model, agent, position, distractor_parts, axes, domain_count, prompt_tokens,
    pass_rate, ci_low, ci_high, unscored,
    pass_rate - avg(pass_rate) FILTER (WHERE is_control)
        OVER (PARTITION BY dataset, model, agent, axes) AS change_from_control,
    simulated
FROM pass_rates
WHERE sweep = (SELECT sweep FROM sweeps ORDER BY created_at DESC LIMIT 1)
ORDER BY dataset, model, agent, position, distractor_parts, axes, domain_count;
