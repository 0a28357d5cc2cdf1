CREATE TABLE store.trials (
    job_id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    sweep_id INTEGER NOT NULL,
    agent TEXT NOT NULL,
    state TEXT DEFAULT 'candidate' NOT NULL,
    finding TEXT,
    CONSTRAINT trials_pkey PRIMARY KEY (job_id, kind),
    CONSTRAINT trials_known_state
        CHECK (state IN ('candidate', 'sound', 'stopped', 'doubted', 'inconclusive')),
    CONSTRAINT trials_job_id_fkey FOREIGN KEY (job_id) REFERENCES store.jobs (id),
    CONSTRAINT trials_sweep_id_fkey FOREIGN KEY (sweep_id) REFERENCES store.sweeps (id)
);

CREATE INDEX trials_sweep_id_idx ON store.trials (sweep_id);

ALTER TABLE store.results ADD COLUMN requests_hash TEXT;

-- One row for each trial that holds its agent's jobs back. A candidate that cannot run yet, since
-- its model is down or its policy has not asked for it, holds nothing.
CREATE VIEW store.trial_gates AS
SELECT DISTINCT ON (t.sweep_id, t.agent, t.kind)
    t.sweep_id, t.agent, t.job_id, c.model_id,
    j.state = 'pending'
    AND NOT bool_or(t.state = 'stopped') OVER (PARTITION BY t.sweep_id, t.agent) AS is_due
FROM store.sweeps AS s
JOIN store.trials AS t ON t.sweep_id = s.id
JOIN store.jobs AS j ON j.id = t.job_id
JOIN store.cells AS c ON c.id = j.cell_id
JOIN store.models AS m ON m.id = c.model_id
WHERE s.state = 'active' AND (
    t.state = 'stopped' OR t.state = 'candidate' AND (
        j.state IN ('queued', 'running')
        OR j.state = 'pending' AND j.look <= c.open_look AND m.state = 'ready'
    )
)
ORDER BY t.sweep_id, t.agent, t.kind, j.state = 'pending', j.id;
