CREATE OR REPLACE VIEW public.tool_calls AS
SELECT
    r.sweep, r.dataset, r.model, r.agent, r.domain_count, r.position, r.distractor_parts,
    r.simulated, r.is_control,
    r.job_id, r.task_id, r.task_class, r.repeat, r.outcome,
    call.number AS call_number,
    call.step ->> 'name' AS tool,
    call.step ->> 'status' AS status,
    call.step ->> 'kind' = 'reply' AS is_reply,
    call.step ->> 'kind' = 'distractor' AS is_distractor,
    (call.step ->> 'latency_ms')::float8 AS latency_ms,
    call.step -> 'arguments' AS arguments,
    call.step ->> 'raw_arguments' AS raw_arguments,
    call.step ->> 'result' AS result,
    r.axes
FROM public.runs AS r
CROSS JOIN LATERAL (
    -- In the select list, where it streams; in FROM it would be copied into a store first.
    SELECT step, row_number() OVER () AS number
    FROM (
        SELECT jsonb_path_query(r.trajectory, '$[*] ? (@.type == "tool" && @.kind != "handoff")')
    ) AS steps (step)
) AS call;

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

UPDATE store.results SET calls_failed = 0, unrecovered_failure = unrecovered_failure IS TRUE
WHERE calls_failed IS NULL;
ALTER TABLE store.results
    ALTER COLUMN calls_failed SET NOT NULL,
    ALTER COLUMN unrecovered_failure SET NOT NULL;
