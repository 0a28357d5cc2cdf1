-- The views that sum runs up. Only scored runs, those that passed or failed, enter a figure.

-- Every pass rate, of every cell and group. Sums are numeric, so a rate of 4 in 5 equals 0.8.
CREATE OR REPLACE VIEW store.rates AS
SELECT
    c.sweep, c.dataset, c.model, c.agent, c.domain_count, c.position, c.distractor_parts,
    c.simulated, c.is_control, g.grouped_by, g.label, g.tasks, g.scored, g.passed, g.pass_rate,
    (store.rate_interval(g.pass_rate, g.variance, g.tasks, g.most_runs))[1] AS ci_low,
    (store.rate_interval(g.pass_rate, g.variance, g.tasks, g.most_runs))[2] AS ci_high,
    g.unscored,
    CASE WHEN g.scored > 0 THEN g.pass_rate_min END AS pass_rate_min,
    CASE WHEN g.scored > 0 THEN g.pass_rate_max END AS pass_rate_max,
    g.prompt_tokens,
    c.axes, c.cell_id,
    EXISTS (
        SELECT FROM store.jobs AS j
        WHERE j.cell_id = c.cell_id AND j.state = 'skipped' AND j.reason = 'goal'
    ) AS stopped_early,
    g.doing_nothing_rate
FROM store.named_cells AS c
CROSS JOIN LATERAL (
    SELECT
        grouped_by,
        label,
        count(*) FILTER (WHERE leads_task AND repeats > 0) AS tasks,
        count(passed) AS scored,
        count(*) FILTER (WHERE passed) AS passed,
        count(*) FILTER (WHERE passed IS NULL) AS unscored,
        (avg(passes / nullif(repeats, 0)) FILTER (WHERE leads_task))::float8 AS pass_rate,
        (var_samp(passes / nullif(repeats, 0)) FILTER (WHERE leads_task))::float8 AS variance,
        -- Tasks times the harmonic mean of their repeats: the run count, when those are equal.
        (
            count(*) FILTER (WHERE leads_task AND repeats > 0)
            / avg(1.0 / nullif(repeats, 0)) FILTER (WHERE leads_task)
        )::float8 AS most_runs,
        (avg(passes / nullif(repeats + doubts, 0)) FILTER (WHERE leads_task))::float8
            AS pass_rate_min,
        (avg((passes + doubts) / nullif(repeats + doubts, 0)) FILTER (WHERE leads_task))::float8
            AS pass_rate_max,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY prompt_tokens) FILTER (WHERE passed IS NOT NULL)
            AS prompt_tokens,
        -- A task that does not say whether doing nothing passes counts as failed, unless none says.
        sum((SELECT t.doing_nothing_passes::int FROM store.tasks AS t WHERE t.key = task_key))
            FILTER (WHERE leads_task AND repeats > 0)
            / nullif(count(*) FILTER (WHERE leads_task AND repeats > 0), 0)::float8
            AS doing_nothing_rate
    FROM (
        SELECT
            grouped_by, label, task_key, passed, prompt_tokens,
            row_number() OVER task = 1 AS leads_task,
            count(passed) OVER task AS repeats,
            (count(*) FILTER (WHERE passed) OVER task)::numeric AS passes,
            count(*) FILTER (WHERE in_doubt) OVER task AS doubts
        FROM store.grouped_runs AS run
        WHERE run.cell_id = c.cell_id
        WINDOW task AS (PARTITION BY task_key, label, grouped_by)
    ) AS runs
    GROUP BY grouped_by, label
) AS g;

CREATE OR REPLACE VIEW public.pass_rates AS
SELECT
    sweep, dataset, model, agent, domain_count, position, distractor_parts, simulated, is_control,
    tasks, scored, passed, pass_rate, ci_low, ci_high,
    unscored, pass_rate_min, pass_rate_max, prompt_tokens,
    axes,
    (
        SELECT count(*) FROM store.jobs AS j JOIN store.results AS r ON r.job_id = j.id
        WHERE j.cell_id = rates.cell_id AND j.state IN ('passed', 'failed') AND r.model_unused
    ) AS model_unused,
    stopped_early, doing_nothing_rate
FROM store.rates
WHERE grouped_by = 'cell';

CREATE OR REPLACE VIEW public.pass_rates_by_task_class AS
SELECT
    sweep, dataset, model, agent, domain_count, position, distractor_parts, simulated, is_control,
    label AS task_class,
    tasks, scored, passed, pass_rate, ci_low, ci_high,
    unscored, pass_rate_min, pass_rate_max, prompt_tokens,
    axes, stopped_early, doing_nothing_rate
FROM store.rates
WHERE grouped_by = 'task_class';

CREATE OR REPLACE VIEW public.pass_rates_by_task_type AS
SELECT
    sweep, dataset, model, agent, domain_count, position, distractor_parts, simulated, is_control,
    label AS task_type,
    tasks, scored, passed, pass_rate, ci_low, ci_high,
    unscored, pass_rate_min, pass_rate_max, prompt_tokens,
    axes, stopped_early, doing_nothing_rate
FROM store.rates
WHERE grouped_by = 'task_type';

CREATE OR REPLACE VIEW public.pass_rates_by_tag AS
SELECT
    sweep, dataset, model, agent, domain_count, position, distractor_parts, simulated, is_control,
    label AS tag,
    tasks, scored, passed, pass_rate, ci_low, ci_high,
    unscored, pass_rate_min, pass_rate_max, prompt_tokens,
    axes, stopped_early, doing_nothing_rate
FROM store.rates
WHERE grouped_by = 'tag';

CREATE OR REPLACE VIEW public.pass_rates_by_criterion AS
SELECT
    sweep, dataset, model, agent, domain_count, position, distractor_parts, simulated, is_control,
    label AS criterion,
    tasks, scored, passed, pass_rate, ci_low, ci_high,
    unscored, pass_rate_min, pass_rate_max, prompt_tokens,
    axes, stopped_early
FROM store.rates
WHERE grouped_by = 'criterion';

CREATE OR REPLACE VIEW public.pass_rates_by_trajectory_length AS
SELECT
    sweep, dataset, model, agent, domain_count, position, distractor_parts, simulated, is_control,
    label AS length_group,
    tasks, scored, passed, pass_rate, ci_low, ci_high,
    unscored, pass_rate_min, pass_rate_max, prompt_tokens,
    axes, stopped_early, doing_nothing_rate
FROM store.rates
WHERE grouped_by = 'length' AND label IS NOT NULL;

CREATE OR REPLACE VIEW public.pass_k AS
SELECT
    c.sweep, c.dataset, c.model, c.agent, c.domain_count, c.position, c.distractor_parts,
    c.simulated, c.is_control, p.k, p.tasks, p.pass_hat_k, p.pass_at_k, p.unscored,
    c.axes,
    EXISTS (
        SELECT FROM store.jobs AS j
        WHERE j.cell_id = c.cell_id AND j.state = 'skipped' AND j.reason = 'goal'
    ) AS stopped_early
FROM store.named_cells AS c
CROSS JOIN LATERAL (
    SELECT
        k,
        coalesce(sum(tasks) FILTER (WHERE k <= scored), 0)::bigint AS tasks,
        (sum(tasks * all_pass) FILTER (WHERE k <= scored) / sum(tasks) FILTER (WHERE k <= scored))
            ::float8 AS pass_hat_k,
        (1 - sum(tasks * all_fail) FILTER (WHERE k <= scored) / sum(tasks) FILTER (WHERE k <= scored))
            ::float8 AS pass_at_k,
        sum(tasks * (jobs - scored))::bigint AS unscored
    FROM (
        -- C(c, k) / C(n, k) is the running product of (c - k + 1) / (n - k + 1).
        SELECT
            k, tasks, jobs, scored,
            store.product(greatest(passed - k + 1, 0)::numeric / greatest(scored - k + 1, 1))
                OVER draws AS all_pass,
            store.product(greatest(scored - passed - k + 1, 0)::numeric / greatest(scored - k + 1, 1))
                OVER draws AS all_fail
        FROM (
            SELECT
                jobs, scored, passed, count(*) AS tasks, generate_series(1, max(max(jobs)) OVER ()) AS k
            FROM (
                SELECT
                    count(*) AS jobs,
                    count(*) FILTER (WHERE j.state IN ('passed', 'failed')) AS scored,
                    count(*) FILTER (WHERE j.state = 'passed') AS passed
                FROM store.jobs AS j
                WHERE j.cell_id = c.cell_id
                GROUP BY j.task_key
            ) AS task
            GROUP BY jobs, scored, passed
        ) AS alike_tasks
        WINDOW draws AS (PARTITION BY jobs, scored, passed ORDER BY k)
    ) AS chances
    GROUP BY k
) AS p;

CREATE OR REPLACE VIEW public.failure_reasons AS
SELECT
    c.sweep, c.dataset, c.model, c.agent, c.domain_count, c.position, c.distractor_parts,
    c.simulated, c.is_control, f.reason, f.failures, f.share, f.example_job_id,
    c.axes
FROM store.named_cells AS c
CROSS JOIN LATERAL (
    SELECT
        j.reason,
        count(*) AS failures,
        (count(*) / sum(count(*)) OVER ())::float8 AS share,
        min(j.id) AS example_job_id
    FROM store.jobs AS j
    WHERE j.cell_id = c.cell_id AND j.state = 'failed'
    GROUP BY j.reason
) AS f;

CREATE OR REPLACE VIEW public.tool_failures AS
SELECT
    sweep, dataset, model, agent, domain_count, position, distractor_parts, simulated, is_control,
    tool,
    count(*) AS calls,
    count(*) FILTER (WHERE status <> 'ok') AS failures,
    count(*) FILTER (WHERE status <> 'ok') / count(*)::float8 AS tool_failure_rate,
    count(*) FILTER (WHERE status = 'failed') AS failed_calls,
    count(*) FILTER (WHERE status = 'invalid') AS invalid_calls,
    count(*) FILTER (WHERE status = 'malformed') AS malformed_calls,
    count(*) FILTER (WHERE status = 'unknown') AS unknown_calls,
    min(job_id) FILTER (WHERE status <> 'ok') AS example_job_id,
    axes
FROM public.tool_calls
WHERE outcome IN ('passed', 'failed')
GROUP BY
    sweep, dataset, model, agent, domain_count, position, distractor_parts, simulated, is_control,
    axes, tool;

CREATE OR REPLACE VIEW public.metrics_by_task_class AS
SELECT
    c.sweep, c.dataset, c.model, c.agent, c.domain_count, c.position, c.distractor_parts,
    c.simulated, c.is_control,
    m.task_class, m.scored, m.passed, m.unscored, m.latency_p50_ms, m.latency_p95_ms,
    m.input_tokens, m.cached_tokens, m.output_tokens, m.cost_usd,
    m.cost_usd / nullif(m.passed, 0) AS cost_per_success_usd,
    m.tool_failure_rate, m.tool_precision, m.tool_recall, m.efficiency, m.refusal_rate,
    c.axes
FROM store.named_cells AS c
CROSS JOIN LATERAL (
    SELECT
        t.task_class,
        count(*) FILTER (WHERE is_scored) AS scored,
        count(*) FILTER (WHERE j.state = 'passed') AS passed,
        count(*) FILTER (WHERE NOT is_scored) AS unscored,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY r.latency_ms) AS latency_p50_ms,
        percentile_cont(0.95) WITHIN GROUP (ORDER BY r.latency_ms) AS latency_p95_ms,
        CASE WHEN every(r.input_tokens IS NOT NULL OR NOT is_scored)
            THEN sum(r.input_tokens)::bigint END AS input_tokens,
        CASE WHEN every(r.cached_tokens IS NOT NULL OR NOT is_scored)
            THEN sum(r.cached_tokens)::bigint END AS cached_tokens,
        CASE WHEN every(r.output_tokens IS NOT NULL OR NOT is_scored)
            THEN sum(r.output_tokens)::bigint END AS output_tokens,
        CASE WHEN every(r.cost_usd IS NOT NULL OR NOT is_scored)
            THEN sum(r.cost_usd) END AS cost_usd,
        sum(r.calls_failed) / nullif(sum(r.calls_total), 0)::float8 AS tool_failure_rate,
        sum(r.correct_calls)
            / nullif(sum(r.calls_made) FILTER (WHERE r.correct_calls IS NOT NULL), 0)::float8
            AS tool_precision,
        sum(r.required_calls_made)
            / nullif(sum(t.expected_length) FILTER (WHERE r.required_calls_made IS NOT NULL), 0)::float8
            AS tool_recall,
        (
            avg(CASE WHEN r.oracle_steps >= r.calls_made THEN 1
                ELSE r.oracle_steps::numeric / r.calls_made END)
            FILTER (WHERE j.state = 'passed')
        )::float8 AS efficiency,
        (
            avg(
                coalesce((
                    SELECT l.passed FROM store.labels AS l
                    WHERE l.job_id = j.id AND l.criterion = 'declines'
                    ORDER BY l.blind LIMIT 1
                ), CASE
                    WHEN r.refused_by_provider THEN true
                    WHEN coalesce(r.reply, '') !~ '[^[:space:]]' THEN false
                    ELSE (
                        SELECT jsonb_path_query_first(
                            g.verdicts, '$[*] ? (@.criterion == "declines").passed'
                        )::boolean
                        FROM store.judgements AS g
                        WHERE g.job_id = j.id AND g.judge_id = c.judge_id
                    )
                END)::integer
            ) FILTER (WHERE t.should_refuse AND is_scored)
        )::float8 AS refusal_rate
    FROM store.jobs AS j
    JOIN store.tasks AS t ON t.key = j.task_key
    CROSS JOIN LATERAL (VALUES (j.state IN ('passed', 'failed'))) AS job (is_scored)
    LEFT JOIN LATERAL (
        SELECT * FROM store.results AS r WHERE r.job_id = j.id AND is_scored OFFSET 0
    ) AS r ON true
    WHERE j.cell_id = c.cell_id
    GROUP BY t.task_class
) AS m;
