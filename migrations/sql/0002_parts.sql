-- What the public views are built from.
--
-- Two habits keep a view of one sweep fast however many others are stored. Summaries are LATERAL
-- over cells, so a filter on the cell's columns is applied before any job is read. And OFFSET 0
-- pins a look-up to its index: after one huge sweep the planner expects every sweep to be huge,
-- and would scan whole tables.
--
-- Function bodies use RETURN, which binds names now, so an analyst needs no access to this schema.

-- The 97.5th percentile of Student's t, to within 1e-9: a table, then the Cornish-Fisher series.
CREATE FUNCTION store.student_t(df bigint) RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN df <= 30 THEN (ARRAY[
        12.706204736175, 4.302652729749, 3.182446305284, 2.776445105198, 2.570581835636,
        2.446911851145, 2.364624251593, 2.306004135204, 2.262157162798, 2.228138851986,
        2.200985160092, 2.178812829667, 2.160368656463, 2.144786687918, 2.131449545560,
        2.119905299221, 2.109815577833, 2.100922040241, 2.093024054408, 2.085963447266,
        2.079613844728, 2.073873067904, 2.068657610419, 2.063898561628, 2.059538552753,
        2.055529438643, 2.051830516480, 2.048407141795, 2.045229642133, 2.042272456301
    ]::float8[])[df]
    ELSE (
        SELECT z + (
            (z^3 + z) / 4 + (
            (5*z^5 + 16*z^3 + 3*z) / 96 + (
            (3*z^7 + 19*z^5 + 17*z^3 - 15*z) / 384 + (
            (79*z^9 + 776*z^7 + 1482*z^5 - 1920*z^3 - 945*z) / 92160 + (
            (27*z^11 + 339*z^9 + 930*z^7 - 1782*z^5 - 765*z^3 + 17955*z) / 368640
            ) / df) / df) / df) / df) / df
        FROM (VALUES (1.959963984540054::float8)) AS normal (z)
    )
END;

-- The 95% interval {low, high} of a mean of task means: Wilson's, on an effective sample size.
-- `most_runs` is what the runs would be worth if repeats were independent.
CREATE FUNCTION store.rate_interval(rate float8, variance float8, tasks bigint, most_runs float8)
RETURNS float8[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN tasks = 1 THEN ARRAY[0, 1]::float8[]
    WHEN tasks > 1 THEN (
        SELECT ARRAY[
            CASE WHEN rate = 0 THEN 0 ELSE (rate + pull / 2 - reach) / (1 + pull) END,
            CASE WHEN rate = 1 THEN 1 ELSE (rate + pull / 2 + reach) / (1 + pull) END
        ]
        FROM (
            SELECT store.student_t(tasks - 1) ^ 2 / CASE
                WHEN rate IN (0, 1) THEN tasks
                WHEN variance = 0 THEN most_runs
                ELSE least(most_runs, greatest(tasks, rate * (1 - rate) * tasks / variance))
            END
        ) AS effective (pull),
        sqrt(pull * rate * (1 - rate) + pull ^ 2 / 4) AS reach
    )
END;

-- Rounded at each step, or a long product would carry thousands of digits.
CREATE FUNCTION store.multiply(a numeric, b numeric) RETURNS numeric
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN round(a * b, 30);

CREATE AGGREGATE store.product(numeric) (SFUNC = store.multiply, STYPE = numeric);

-- A stored task as jsonb, which refuses an escaped NUL or lone surrogate: those become U+FFFD.
CREATE FUNCTION store.read_task(content text) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE
    WHEN strpos(content, E'\\u0000') = 0 AND strpos(content, E'\\ud') = 0 THEN content
    ELSE regexp_replace(
        replace(content, E'\\\\', E'\\u005c'),
        $$\\u0000|\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]..$$,
        $$\\ufffd$$,
        'g'
    )
END::jsonb;

CREATE VIEW store.named_cells AS
SELECT
    c.id AS cell_id, s.judge_id, c.is_control,
    s.name AS sweep, c.dataset, m.name AS model, c.agent,
    c.domain_count, c.position, c.distractor_parts,
    m.simulated OR coalesce(judge.simulated, false) AS simulated
FROM store.sweeps AS s
JOIN store.cells AS c ON c.sweep_id = s.id
JOIN store.models AS m ON m.id = c.model_id
LEFT JOIN store.models AS judge ON judge.id = s.judge_id;

-- Each job once for every group that it counts in. `passed` is NULL unless it is scored, and
-- `in_doubt` marks a run that may have gone either way.
CREATE VIEW store.grouped_runs AS
WITH job AS NOT MATERIALIZED (
    SELECT
        j.id, j.cell_id, j.task_key, t.task_class, t.task_type, t.tags, t.expected_length,
        t.should_refuse, t.content,
        CASE j.state WHEN 'passed' THEN true WHEN 'failed' THEN false END AS passed,
        j.state IN ('error', 'unjudged') AS in_doubt,
        r.prompt_tokens
    FROM store.jobs AS j
    JOIN store.tasks AS t ON t.key = j.task_key
    LEFT JOIN LATERAL (
        SELECT r.prompt_tokens FROM store.results AS r WHERE r.job_id = j.id OFFSET 0
    ) AS r ON true
)
SELECT 'cell' AS grouped_by, '' AS label, cell_id, task_key, passed, in_doubt, prompt_tokens
FROM job
UNION ALL
SELECT 'task_class', task_class, cell_id, task_key, passed, in_doubt, prompt_tokens
FROM job
UNION ALL
SELECT 'task_type', task_type, cell_id, task_key, passed, in_doubt, prompt_tokens
FROM job
UNION ALL
SELECT 'tag', tag, cell_id, task_key, passed, in_doubt, prompt_tokens
FROM job, LATERAL (SELECT DISTINCT unnest(tags)) AS tagged (tag)
UNION ALL
SELECT
    'length', CASE WHEN expected_length < 3 THEN '<3' WHEN expected_length >= 3 THEN '>=3' END,
    cell_id, task_key, passed, in_doubt, prompt_tokens
FROM job
UNION ALL
SELECT
    'criterion', criterion, cell_id, task_key,
    CASE WHEN job.passed IS NOT NULL THEN verdict.passed END,
    in_doubt OR (job.passed IS NOT NULL AND verdict.passed IS NULL),
    prompt_tokens
FROM job
JOIN store.named_cells AS c USING (cell_id)
LEFT JOIN LATERAL (
    SELECT g.verdicts FROM store.judgements AS g
    WHERE g.job_id = job.id AND g.judge_id = c.judge_id
    OFFSET 0
) AS g ON true
CROSS JOIN LATERAL (
    SELECT
        criterion,
        -- A failed run that no judge was asked about has no reply, and so meets no criterion.
        CASE WHEN g.verdicts IS NULL AND NOT job.passed THEN false ELSE jsonb_path_query_first(
            g.verdicts, '$[*] ? (@.criterion == $name).passed', jsonb_build_object('name', criterion)
        )::boolean END AS passed
    -- Through an array, or the planner expects a hundred criteria and spends a second compiling.
    FROM unnest(ARRAY(SELECT jsonb_object_keys(
        coalesce(store.read_task(content) -> 'acceptance_criteria', '{}')
        || CASE WHEN should_refuse THEN '{"declines": ""}' ELSE '{}' END::jsonb
    ))) AS criterion
    OFFSET 0
) AS verdict;

-- Every pass rate, of every cell and group. Sums are numeric, so a rate of 4 in 5 equals 0.8.
CREATE VIEW store.rates AS
SELECT
    c.sweep, c.dataset, c.model, c.agent, c.domain_count, c.position, c.distractor_parts,
    c.simulated, c.is_control, g.grouped_by, g.label, g.tasks, g.scored, g.passed, g.pass_rate,
    (store.rate_interval(g.pass_rate, g.variance, g.tasks, g.most_runs))[1] AS ci_low,
    (store.rate_interval(g.pass_rate, g.variance, g.tasks, g.most_runs))[2] AS ci_high,
    g.unscored,
    CASE WHEN g.scored > 0 THEN g.pass_rate_min END AS pass_rate_min,
    CASE WHEN g.scored > 0 THEN g.pass_rate_max END AS pass_rate_max,
    g.prompt_tokens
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
            AS prompt_tokens
    FROM (
        SELECT
            grouped_by, label, passed, prompt_tokens,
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
