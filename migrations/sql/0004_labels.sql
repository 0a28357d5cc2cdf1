-- Each person keeps their own labels.
ALTER TABLE store.labels
    DROP CONSTRAINT labels_pkey,
    ADD CONSTRAINT labels_pkey PRIMARY KEY (job_id, criterion, blind, author);

-- Of the labels on one run or criterion, exactly one is not `outranked`, and it counts. Labels given
-- in sight of the verdict come before blind ones. Then the majority wins, and in a tie the latest.
-- `outvoted` ranks the blind labels and the others apart, so that the judge can be measured by
-- blind labels alone.
CREATE VIEW store.ranked_labels AS
SELECT
    job_id, criterion, passed, author, note, blind, created_at,
    row_number() OVER (same ORDER BY blind, votes DESC, created_at DESC, author) > 1 AS outranked,
    row_number() OVER (
        PARTITION BY job_id, criterion, blind ORDER BY votes DESC, created_at DESC, author
    ) > 1 AS outvoted,
    bool_or(passed AND is_current) OVER same AND bool_or(NOT passed AND is_current) OVER same
        AS disputed
FROM (
    SELECT
        job_id, criterion, passed, author, note, blind, created_at,
        count(*) OVER (PARTITION BY job_id, criterion, blind, passed) AS votes,
        -- A person who has corrected their own blind label no longer holds it.
        blind = bool_and(blind) OVER (PARTITION BY job_id, criterion, author) AS is_current
    FROM store.labels
) AS counted
WINDOW same AS (PARTITION BY job_id, criterion);

CREATE OR REPLACE VIEW public.labels AS
SELECT
    c.sweep, c.dataset, c.model, c.agent, c.domain_count, c.position, c.distractor_parts,
    c.simulated, c.is_control,
    j.id AS job_id, t.task_id, t.task_class, j.repeat,
    nullif(l.criterion, '') AS criterion, l.passed,
    CASE WHEN l.criterion = '' THEN
        CASE coalesce(j.machine_state, j.state) WHEN 'passed' THEN true WHEN 'failed' THEN false END
    ELSE (
        SELECT jsonb_path_query_first(
            g.verdicts, '$[*] ? (@.criterion == $name).passed', jsonb_build_object('name', l.criterion)
        )::boolean
        FROM store.judgements AS g WHERE g.job_id = j.id AND g.judge_id = c.judge_id
    ) END AS machine_passed,
    l.author, nullif(l.note, '') AS note, l.blind, l.created_at AS labelled_at,
    c.axes, ranked.outranked, ranked.disputed
FROM store.labels AS l
-- Label by label, or a query of one sweep would rank the labels of all.
CROSS JOIN LATERAL (
    SELECT r.outranked, r.disputed FROM store.ranked_labels AS r
    WHERE r.job_id = l.job_id AND r.criterion = l.criterion AND r.blind = l.blind
      AND r.author = l.author
    OFFSET 0
) AS ranked
JOIN store.jobs AS j ON j.id = l.job_id
JOIN store.named_cells AS c ON c.cell_id = j.cell_id
JOIN store.tasks AS t ON t.key = j.task_key;

COMMENT ON COLUMN public.labels.outranked IS 'Another label on the same thing counts in its place.';
COMMENT ON COLUMN public.labels.disputed IS 'People disagree on this run or criterion.';
COMMENT ON COLUMN public.labels.labelled_at IS 'When its author gave this verdict.';

-- Each cell's jobs, with the figures of those that are scored. One scan for a list of ids takes a
-- third of the time of a look-up for each. The planner takes that list for a short one, so the join
-- is FULL, which it cannot make a nested loop. Every result has its job.
CREATE VIEW store.cell_runs AS
SELECT c.id AS cell_id, run.*
FROM store.cells AS c, LATERAL (
    SELECT j.id, j.task_key, j.state, j.reason, j.state IN ('passed', 'failed') AS is_scored, r.*
    FROM (SELECT * FROM store.jobs WHERE cell_id = c.id) AS j
    FULL JOIN (
        SELECT
            job_id, input_tokens, cached_tokens, output_tokens, cost_usd, latency_ms, prompt_tokens,
            calls_made, calls_total, calls_failed, correct_calls, required_calls_made, oracle_steps,
            served_model
        FROM store.results
        WHERE job_id = ANY (ARRAY(
            SELECT id FROM store.jobs WHERE cell_id = c.id AND state IN ('passed', 'failed')
        ))
    ) AS r ON r.job_id = j.id
    OFFSET 0
) AS run;

-- A view of its own and no WITH clause, so that a query which needs no prompt sizes reads none.
CREATE VIEW store.task_runs AS
SELECT
    j.id, j.cell_id, j.task_key, t.task_class, t.task_type, t.tags, t.expected_length,
    t.should_refuse, t.content,
    CASE j.state WHEN 'passed' THEN true WHEN 'failed' THEN false END AS passed,
    j.state IN ('error', 'unjudged') AS in_doubt,
    (SELECT r.prompt_tokens FROM store.results AS r WHERE r.job_id = j.id) AS prompt_tokens
FROM store.jobs AS j
JOIN store.tasks AS t ON t.key = j.task_key;

-- These two views change only in where they read labels and results.

CREATE OR REPLACE VIEW store.grouped_runs AS
SELECT 'cell' AS grouped_by, '' AS label, cell_id, task_key, passed, in_doubt, prompt_tokens
FROM store.task_runs
UNION ALL
SELECT 'task_class', task_class, cell_id, task_key, passed, in_doubt, prompt_tokens
FROM store.task_runs
UNION ALL
SELECT 'task_type', task_type, cell_id, task_key, passed, in_doubt, prompt_tokens
FROM store.task_runs
UNION ALL
SELECT 'tag', tag, cell_id, task_key, passed, in_doubt, prompt_tokens
FROM store.task_runs, LATERAL (SELECT DISTINCT unnest(tags)) AS tagged (tag)
UNION ALL
SELECT
    'length', CASE WHEN expected_length < 3 THEN '<3' WHEN expected_length >= 3 THEN '>=3' END,
    cell_id, task_key, passed, in_doubt, prompt_tokens
FROM store.task_runs
UNION ALL
SELECT
    'criterion', criterion, cell_id, task_key,
    CASE WHEN job.passed IS NOT NULL THEN verdict.passed END,
    in_doubt OR (job.passed IS NOT NULL AND verdict.passed IS NULL),
    prompt_tokens
FROM store.task_runs AS job
JOIN store.named_cells AS c USING (cell_id)
LEFT JOIN LATERAL (
    SELECT g.verdicts FROM store.judgements AS g
    WHERE g.job_id = job.id AND g.judge_id = c.judge_id
    OFFSET 0
) AS g ON true
-- This reads nothing but the task, so Postgres parses each task once and not once for each job.
CROSS JOIN LATERAL (
    SELECT criterion
    -- Through an array, or the planner expects a hundred criteria and spends a second compiling.
    FROM unnest(ARRAY(SELECT jsonb_object_keys(
        coalesce(store.read_task(content) -> 'acceptance_criteria', '{}')
        || CASE WHEN should_refuse THEN '{"declines": ""}' ELSE '{}' END::jsonb
    ))) AS criterion
    OFFSET 0
) AS asked
CROSS JOIN LATERAL (
    -- A failed run that no judge was asked about has no reply, and so meets no criterion.
    SELECT CASE WHEN g.verdicts IS NULL AND NOT job.passed THEN false ELSE coalesce(
        -- Few runs have a label, and this test is far quicker than ranking none.
        CASE WHEN EXISTS (SELECT FROM store.labels WHERE job_id = job.id) THEN (
            SELECT l.passed FROM store.ranked_labels AS l
            WHERE l.job_id = job.id AND l.criterion = asked.criterion AND l.criterion <> ''
              AND NOT l.outranked
        ) END,
        jsonb_path_query_first(
            g.verdicts, '$[*] ? (@.criterion == $name).passed',
            jsonb_build_object('name', asked.criterion)
        )::boolean
    ) END AS passed
    OFFSET 0
) AS verdict;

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
        count(*) FILTER (WHERE r.state = 'passed') AS passed,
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
        CASE WHEN count(r.calls_failed) = count(r.calls_total)
            THEN sum(r.calls_failed) / nullif(sum(r.calls_total), 0)::float8 END AS tool_failure_rate,
        sum(r.correct_calls)
            / nullif(sum(r.calls_made) FILTER (WHERE r.correct_calls IS NOT NULL), 0)::float8
            AS tool_precision,
        sum(r.required_calls_made)
            / nullif(sum(t.expected_length) FILTER (WHERE r.required_calls_made IS NOT NULL), 0)::float8
            AS tool_recall,
        (
            avg(CASE WHEN r.oracle_steps >= r.calls_made THEN 1
                ELSE r.oracle_steps::numeric / r.calls_made END)
            FILTER (WHERE r.state = 'passed')
        )::float8 AS efficiency,
        (
            avg(
                coalesce((
                    SELECT l.passed FROM store.ranked_labels AS l
                    WHERE l.job_id = r.id AND l.criterion = 'declines' AND NOT l.outranked
                ), CASE
                    WHEN (SELECT refused_by_provider FROM store.results WHERE job_id = r.id) THEN true
                    WHEN coalesce((SELECT reply FROM store.results WHERE job_id = r.id), '')
                        !~ '[^[:space:]]' THEN false
                    ELSE (
                        SELECT jsonb_path_query_first(
                            g.verdicts, '$[*] ? (@.criterion == "declines").passed'
                        )::boolean
                        FROM store.judgements AS g
                        WHERE g.job_id = r.id AND g.judge_id = c.judge_id
                    )
                END)::integer
            ) FILTER (WHERE t.should_refuse AND is_scored)
        )::float8 AS refusal_rate
    FROM store.cell_runs AS r
    JOIN store.tasks AS t ON t.key = r.task_key
    WHERE r.cell_id = c.cell_id
    GROUP BY t.task_class
) AS m;
