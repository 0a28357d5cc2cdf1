-- Of a tool that an agent runs itself, the latency is never known, and the status often is not.
ALTER TABLE store.results
    ALTER COLUMN calls_failed DROP NOT NULL,
    ALTER COLUMN unrecovered_failure DROP NOT NULL;

CREATE OR REPLACE VIEW public.tool_calls AS
SELECT
    r.sweep, r.dataset, r.model, r.agent, r.domain_count, r.position, r.distractor_parts,
    r.simulated, r.is_control,
    r.job_id, r.task_id, r.task_class, r.repeat, r.outcome,
    call.number AS call_number,
    call.step ->> 'name' AS tool,
    CASE WHEN NOT call.step ? 'status_unknown' THEN call.step ->> 'status' END AS status,
    call.step ->> 'kind' = 'reply' AS is_reply,
    call.step ->> 'kind' = 'distractor' AS is_distractor,
    CASE WHEN NOT call.step ? 'own' THEN (call.step ->> 'latency_ms')::float8 END AS latency_ms,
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
    CASE WHEN every(status IS NOT NULL) THEN count(*) FILTER (WHERE status <> 'ok') END AS failures,
    CASE WHEN every(status IS NOT NULL)
        THEN count(*) FILTER (WHERE status <> 'ok') / count(*)::float8 END AS tool_failure_rate,
    CASE WHEN every(status IS NOT NULL)
        THEN count(*) FILTER (WHERE status = 'failed') END AS failed_calls,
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
