-- People's verdicts. A job's state already follows them; the rates by criterion follow here.

-- Each job once for every group that it counts in. `passed` is NULL unless it is scored, and
-- `in_doubt` marks a run that may have gone either way.
CREATE OR REPLACE VIEW store.grouped_runs AS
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
        (
            SELECT l.passed FROM store.labels AS l
            WHERE l.job_id = job.id AND l.criterion = asked.criterion AND l.criterion <> ''
            ORDER BY l.blind LIMIT 1
        ),
        jsonb_path_query_first(
            g.verdicts, '$[*] ? (@.criterion == $name).passed',
            jsonb_build_object('name', asked.criterion)
        )::boolean
    ) END AS passed
    OFFSET 0
) AS verdict;

CREATE VIEW public.labels AS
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
    c.axes,
    l.blind AND EXISTS (
        SELECT FROM store.labels AS other
        WHERE other.job_id = l.job_id AND other.criterion = l.criterion AND NOT other.blind
    ) AS outranked
FROM store.labels AS l
JOIN store.jobs AS j ON j.id = l.job_id
JOIN store.named_cells AS c ON c.cell_id = j.cell_id
JOIN store.tasks AS t ON t.key = j.task_key;

COMMENT ON VIEW public.labels IS 'People''s verdicts on runs and criteria. They outrank the machine''s.';
