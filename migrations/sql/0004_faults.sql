ALTER TABLE store.results ADD COLUMN faults_injected INTEGER DEFAULT 0 NOT NULL;

-- The value that a cell's label stands for on one of the spec's axes. NULL if the cell has none.
CREATE FUNCTION store.axis_value(spec text, axes jsonb, axis text) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT nullif(entry -> 'value', 'null')
    FROM jsonb_array_elements(store.read_task(spec) -> 'axes' -> axis) AS entry
    WHERE entry -> 'label' = axes -> axis
);

CREATE OR REPLACE VIEW public.runs AS
SELECT
    c.sweep, c.dataset, c.model, c.agent, c.domain_count, c.position, c.distractor_parts,
    c.simulated, c.is_control,
    j.id AS job_id, t.task_id, t.task_class, t.task_type, t.tags, j.repeat,
    CASE j.state WHEN 'queued' THEN 'pending' ELSE j.state END AS outcome,
    j.reason, j.detail, t.expected_length,
    r.input_tokens, r.cached_tokens, r.output_tokens, r.cost_usd, r.latency_ms, r.wait_ms,
    r.prompt_tokens, r.tool_count, r.model_turns, r.calls_made, r.distractor_calls, r.overlap,
    r.repeated_call, r.unrecovered_failure, r.served_model, r.trace_id,
    j.attempt AS attempts, j.attempt_errors, r.sanitized,
    j.queued_at, j.started_at, j.finished_at,
    t.fingerprint AS task_fingerprint,
    coalesce(
        CASE WHEN c.axes ? 'paraphrase' THEN (
            SELECT store.read_task(t.content) -> 'paraphrases' ->> (nullif(wording::int, 0) - 1)
            FROM store.sweeps AS s, store.axis_value(s.spec, c.axes, 'paraphrase') AS wording
            WHERE s.name = c.sweep
        ) END,
        store.read_task(t.content) ->> 'prompt'
    ) AS prompt,
    r.reply, r.reply_fields, r.diff, r.trajectory,
    c.axes,
    (SELECT p.content FROM store.provenances AS p WHERE p.id = r.provenance_id) AS provenance,
    r.cache_write_tokens, r.first_token_ms,
    (
        SELECT min(k.reused_from) FROM store.calls AS k WHERE k.job_id = j.id AND k.role = 'agent'
    ) AS reused_from,
    r.agent_ms, r.model_unused, r.log,
    j.machine_state IS NOT NULL AS overruled,
    coalesce(j.machine_state, CASE j.state WHEN 'queued' THEN 'pending' ELSE j.state END)
        AS machine_outcome,
    r.user_turns, r.ended_by, r.agreed_and_left,
    (
        SELECT CASE WHEN count(*) = count(k.cost_usd) THEN sum(k.cost_usd) END
        FROM store.calls AS k WHERE k.job_id = j.id AND k.role = 'user'
    ) AS user_cost_usd,
    r.faults_injected
FROM store.named_cells AS c
JOIN store.jobs AS j ON j.cell_id = c.cell_id
JOIN store.tasks AS t ON t.key = j.task_key
LEFT JOIN LATERAL (
    SELECT *
    FROM store.results AS r
    -- A job that is being tried again does not show what is left of its last try.
    WHERE r.job_id = j.id AND (r.checked OR j.state NOT IN ('pending', 'queued', 'running'))
    OFFSET 0
) AS r ON true;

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
    r.axes,
    call.step ->> 'fault' AS fault,
    call.step ->> 'real_result' AS real_result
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
WHERE outcome IN ('passed', 'failed') AND coalesce(fault, '') NOT IN ('error', 'timeout')
GROUP BY
    sweep, dataset, model, agent, domain_count, position, distractor_parts, simulated, is_control,
    axes, tool;

CREATE VIEW public.fault_effects AS
SELECT
    c.sweep, c.dataset, c.model, c.agent, c.domain_count, c.position, c.distractor_parts,
    c.simulated, c.is_control,
    fault ->> 'kind' AS kind,
    paired.tasks, paired.without AS pass_rate_without, paired.under AS pass_rate, paired.fall,
    CASE WHEN paired.tasks > 0 THEN greatest(-1, least(paired.fall, centre - margin)) END AS fall_low,
    CASE WHEN paired.tasks > 0 THEN least(1, greatest(paired.fall, centre + margin)) END AS fall_high,
    ended.*,
    c.axes
FROM store.named_cells AS c
JOIN store.cells AS stored ON stored.id = c.cell_id
JOIN store.sweeps AS s ON s.id = stored.sweep_id
CROSS JOIN LATERAL store.axis_value(s.spec, c.axes, 'tool_faults') AS fault
CROSS JOIN LATERAL (
    SELECT
        count(*) AS tasks, avg(without)::float8 AS without, avg(under)::float8 AS under,
        avg(without - under)::float8 AS fall,
        -- With the two pseudo-tasks of Agresti and Min, as in `compare`.
        (sum(without - under) / (count(*) + 2))::float8 AS centre,
        ((sum((without - under) ^ 2) + 1) / (count(*) + 2))::float8 AS mean_square
    FROM (
        SELECT
            avg(j.passed) FILTER (WHERE peer.id <> c.cell_id) AS without,
            avg(j.passed) FILTER (WHERE peer.id = c.cell_id) AS under
        FROM store.cells AS peer
        CROSS JOIN LATERAL (
            SELECT task_key, (state = 'passed')::int AS passed FROM store.jobs
            WHERE cell_id = peer.id AND state IN ('passed', 'failed') OFFSET 0
        ) AS j
        WHERE (peer.model_id, peer.dataset, peer.agent, peer.domain_count)
                = (stored.model_id, stored.dataset, stored.agent, stored.domain_count)
            AND peer.axes - 'tool_faults' = stored.axes - 'tool_faults'
            AND (peer.id = c.cell_id OR store.axis_value(s.spec, peer.axes, 'tool_faults') IS NULL)
        GROUP BY j.task_key
    ) AS task
    WHERE without IS NOT NULL AND under IS NOT NULL
) AS paired
CROSS JOIN LATERAL (
    SELECT CASE WHEN paired.tasks < 2 THEN 2 ELSE
        store.student_t(paired.tasks - 1) * sqrt((mean_square - centre ^ 2) / (paired.tasks + 2))
    END
) AS interval_95 (margin)
CROSS JOIN LATERAL (
    SELECT
        count(*) AS scored,
        count(*) FILTER (WHERE is_hit) AS hit,
        count(*) FILTER (WHERE is_hit AND NOT is_flagged AND j.state = 'passed') AS recovered,
        count(*) FILTER (WHERE is_hit AND NOT is_flagged AND j.state = 'failed') AS failed,
        count(*) FILTER (WHERE is_hit AND is_flagged) AS unrecovered,
        min(j.id) FILTER (WHERE is_hit AND is_flagged) AS example_job_id
    FROM store.jobs AS j
    CROSS JOIN LATERAL (
        SELECT faults_injected > 0 AS is_hit, unrecovered_failure IS TRUE AS is_flagged
        FROM store.results WHERE job_id = j.id OFFSET 0
    ) AS r
    WHERE j.cell_id = c.cell_id AND j.state IN ('passed', 'failed')
) AS ended
WHERE c.axes ? 'tool_faults' AND fault IS NOT NULL;

COMMENT ON VIEW public.fault_effects IS
    'For each cell with a fault: how far the pass rate fell, and how the runs that were hit ended.';
COMMENT ON COLUMN public.runs.faults_injected IS 'How many of its calls met an injected fault.';
COMMENT ON COLUMN public.tool_calls.fault IS 'The kind of fault that was injected; NULL if none.';
COMMENT ON COLUMN public.tool_calls.real_result IS
    'The result that a fault replaced; NULL if there was no fault, or the tool did not run.';

DO $do$
DECLARE
    -- A column without an entry means what it does in `runs`.
    columns CONSTANT jsonb := $${
    "kind": "The kind of fault.",
    "tasks": "Tasks that are scored both here and in the same cell without faults.",
    "pass_rate_without": "Those tasks' pass rate without faults.",
    "pass_rate": "Those tasks' pass rate under the fault.",
    "fall": "pass_rate_without less pass_rate.",
    "fall_low": "The lower end of the fall's 95% interval.",
    "fall_high": "The upper end of the fall's 95% interval.",
    "scored": "Runs that passed or failed.",
    "hit": "Scored runs in which a call was hit. It is the sum of the next three.",
    "recovered": "Runs that were hit, left no failure unrecovered, and passed.",
    "failed": "Runs that were hit and failed, other than the unrecovered ones.",
    "unrecovered": "Runs that were hit and replied with a failure unrecovered, whether or not they passed.",
    "example_job_id": "One of the unrecovered runs."
    }$$;
    column_name text;
BEGIN
    FOR column_name IN
        SELECT attname FROM pg_attribute WHERE attrelid = 'public.fault_effects'::regclass
    LOOP
        EXECUTE format('COMMENT ON COLUMN public.fault_effects.%I IS %L', column_name, coalesce(
            columns ->> column_name, (
                SELECT col_description(attrelid, attnum) FROM pg_attribute
                WHERE attrelid = 'public.runs'::regclass AND attname = column_name
            )
        ));
    END LOOP;
END
$do$;
