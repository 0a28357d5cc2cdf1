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
