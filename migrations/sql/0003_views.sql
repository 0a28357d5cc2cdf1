-- Views are replaced and never dropped, so that grants and users' own views on them survive.
-- That is why a new column always goes at the end.

CREATE OR REPLACE VIEW store.named_cells AS
SELECT
    c.id AS cell_id, judge.id AS judge_id, c.is_control,
    s.name AS sweep, c.dataset, m.name AS model, c.agent, c.domain_count,
    coalesce(c.axes ->> 'position', 'first') AS position,
    coalesce(c.axes ->> 'distractor_parts', 'both') AS distractor_parts,
    m.simulated OR roles.simulated AS simulated,
    c.axes - 'position' - 'distractor_parts' AS axes
FROM store.sweeps AS s
JOIN store.cells AS c ON c.sweep_id = s.id
JOIN store.models AS m ON m.id = c.model_id
LEFT JOIN store.roles AS judging ON judging.sweep_id = s.id AND judging.role = 'judge'
LEFT JOIN store.models AS judge ON judge.id = judging.model_id
CROSS JOIN LATERAL (
    SELECT EXISTS (
        SELECT FROM store.roles AS r JOIN store.models AS other ON other.id = r.model_id
        WHERE r.sweep_id = s.id AND other.simulated
    ) AS simulated
) AS roles;

CREATE OR REPLACE VIEW public.model_calls AS
SELECT
    c.sweep, c.dataset, c.model, c.agent, c.domain_count, c.position, c.distractor_parts,
    c.simulated OR called.simulated AS simulated, c.is_control,
    j.id AS job_id, k.attempt, k.role, called.name AS called_model, k.served_model,
    k.input_tokens, k.cached_tokens, k.output_tokens, k.reasoning_tokens, k.cost_usd,
    k.latency_ms, k.wait_ms, k.tries, k.rejected, k.received_at,
    c.axes, k.cache_write_tokens, k.first_token_ms
FROM store.named_cells AS c
JOIN store.jobs AS j ON j.cell_id = c.cell_id
CROSS JOIN LATERAL (
    -- This view is the bill, so it leaves out the replies that another sweep paid for.
    SELECT * FROM store.calls AS k WHERE k.job_id = j.id AND k.reused_from IS NULL OFFSET 0
) AS k
JOIN store.models AS called ON called.id = k.model_id
UNION ALL
-- Probes belong to a model, and to no job.
SELECT
    s.name, NULL, called.name, NULL, NULL, NULL, NULL,
    called.simulated OR coalesce(judge.simulated, false), NULL,
    k.job_id, k.attempt, k.role, called.name, k.served_model,
    k.input_tokens, k.cached_tokens, k.output_tokens, k.reasoning_tokens, k.cost_usd,
    k.latency_ms, k.wait_ms, k.tries, k.rejected, k.received_at,
    NULL, k.cache_write_tokens, k.first_token_ms
FROM store.sweeps AS s
JOIN store.models AS called ON called.sweep_id = s.id
JOIN store.calls AS k ON k.model_id = called.id AND k.job_id IS NULL
LEFT JOIN store.roles AS judging ON judging.sweep_id = s.id AND judging.role = 'judge'
LEFT JOIN store.models AS judge ON judge.id = judging.model_id;

CREATE OR REPLACE VIEW public.sweeps AS
SELECT
    s.name AS sweep,
    s.state,
    s.pause_reason,
    judge.name AS judge,
    coalesce(judge.simulated, false) OR EXISTS (
        SELECT FROM store.named_cells AS c WHERE c.sweep = s.name AND c.simulated
    ) AS simulated,
    s.created_at,
    (
        SELECT max((SELECT max(j.finished_at) FROM store.jobs AS j WHERE j.cell_id = c.id))
        FROM store.cells AS c
        WHERE c.sweep_id = s.id
    ) AS last_finished_at,
    b.limit_usd AS budget_usd,
    (
        SELECT CASE WHEN count(*) = count(k.cost_usd) THEN coalesce(sum(k.cost_usd), 0) END
        FROM public.model_calls AS k
        WHERE k.sweep = s.name
    ) AS spent_usd,
    (
        SELECT coalesce(sum(r.amount_usd), 0) FROM store.reservations AS r WHERE r.sweep_id = s.id
    ) AS unsettled_usd,
    (
        SELECT m.name FROM store.roles AS r JOIN store.models AS m ON m.id = r.model_id
        WHERE r.sweep_id = s.id AND r.role = 'user'
    ) AS user_model
FROM store.sweeps AS s
LEFT JOIN store.roles AS judging ON judging.sweep_id = s.id AND judging.role = 'judge'
LEFT JOIN store.models AS judge ON judge.id = judging.model_id
LEFT JOIN store.budgets AS b ON b.sweep_id = s.id;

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
    store.read_task(t.content) ->> 'prompt' AS prompt,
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
    ) AS user_cost_usd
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

CREATE OR REPLACE VIEW public.all_verdicts AS
SELECT
    c.sweep, c.dataset, c.model, c.agent, c.domain_count, c.position, c.distractor_parts,
    c.simulated OR g.simulated AS simulated, c.is_control,
    j.id AS job_id, t.task_id, t.task_class, j.repeat,
    CASE j.state WHEN 'queued' THEN 'pending' ELSE j.state END AS outcome,
    g.verdict ->> 'criterion' AS criterion,
    (g.verdict -> 'passed')::boolean AS passed,
    g.verdict ->> 'reason' AS reason,
    g.judge,
    g.judge_id IS NOT DISTINCT FROM c.judge_id AS adopted,
    g.created_at AS judged_at,
    c.axes
FROM store.named_cells AS c
JOIN store.jobs AS j ON j.cell_id = c.cell_id
JOIN store.tasks AS t ON t.key = j.task_key
CROSS JOIN LATERAL (
    SELECT
        g.judge_id, g.created_at, m.name AS judge, m.simulated,
        jsonb_array_elements(g.verdicts) AS verdict
    FROM store.judgements AS g
    JOIN store.models AS m ON m.id = g.judge_id
    WHERE g.job_id = j.id
) AS g;

CREATE OR REPLACE VIEW public.verdicts AS
SELECT
    sweep, dataset, model, agent, domain_count, position, distractor_parts, simulated, is_control,
    job_id, task_id, task_class, repeat, outcome, criterion, passed, reason, judge, judged_at,
    axes
FROM public.all_verdicts
WHERE adopted;

CREATE VIEW public.replies AS
SELECT
    r.sweep, r.dataset, r.model, r.agent, r.domain_count, r.position, r.distractor_parts,
    r.simulated, r.is_control,
    r.job_id, r.task_id, r.task_class, r.repeat, r.outcome,
    said.number AS reply_number,
    said.step ->> 'text' AS reply,
    (said.step ->> 'latency_ms')::float8 AS latency_ms,
    r.axes
FROM public.runs AS r
CROSS JOIN LATERAL (
    SELECT step, row_number() OVER () AS number
    FROM (
        SELECT jsonb_path_query(r.trajectory, '$[*] ? (@.type == "reply" && @.latency_ms != null)')
    ) AS steps (step)
) AS said
WHERE r.ended_by IS NOT NULL;

COMMENT ON VIEW public.replies IS 'One row for each reply of the agent in a conversation.';
