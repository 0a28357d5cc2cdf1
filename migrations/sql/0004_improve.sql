CREATE TABLE store.improvements (
    sweep_id INTEGER NOT NULL,
    record TEXT NOT NULL,
    test_wordings TEXT[] NOT NULL,
    CONSTRAINT improvements_pkey PRIMARY KEY (sweep_id),
    CONSTRAINT improvements_sweep_id_fkey FOREIGN KEY (sweep_id) REFERENCES store.sweeps (id)
);

CREATE TABLE store.proposals (
    sweep_id INTEGER NOT NULL,
    hash TEXT NOT NULL,
    job_id BIGINT,
    prompt TEXT NOT NULL,
    reply TEXT,
    CONSTRAINT proposals_pkey PRIMARY KEY (sweep_id, hash),
    CONSTRAINT proposals_sweep_id_fkey FOREIGN KEY (sweep_id) REFERENCES store.sweeps (id)
);

ALTER TABLE store.calls
    DROP CONSTRAINT calls_known_role,
    ADD CONSTRAINT calls_known_role CHECK (role IN ('agent', 'judge', 'probe', 'user', 'proposer'));

COMMENT ON COLUMN public.model_calls.role IS
    'agent, judge, user, proposer, or probe: a call that tests a model before its jobs start.';

-- Between its batches, `improve` has no job left, though it has given no verdict.
CREATE OR REPLACE VIEW public.sweeps AS
SELECT
    s.name AS sweep,
    CASE WHEN s.state = 'finished' AND EXISTS (
        SELECT FROM store.improvements
        WHERE sweep_id = s.id AND record::json ->> 'verdict' = 'incomplete'
    ) THEN 'unfinished' ELSE s.state END AS state,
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

COMMENT ON COLUMN public.sweeps.state IS
    'active, paused, cancelled, finished, or unfinished: improve has given no verdict yet.';
