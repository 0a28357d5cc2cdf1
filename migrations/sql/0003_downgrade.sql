-- Runs once the views are dropped.

DROP TABLE store.reuse, store.prefixes, store.labels, store.tool_journal;

ALTER TABLE store.sweeps DROP COLUMN reuses;

ALTER TABLE store.models
    DROP COLUMN outage_reason,
    DROP COLUMN outage_since,
    DROP COLUMN judge_form,
    DROP COLUMN output_tokens_per_minute,
    DROP COLUMN input_tokens_per_minute;

ALTER TABLE store.jobs
    DROP COLUMN machine_state;

ALTER TABLE store.tasks
    DROP COLUMN doing_nothing_passes;

ALTER TABLE store.calls
    DROP CONSTRAINT calls_known_role,
    ADD CONSTRAINT calls_known_role CHECK (role IN ('agent', 'judge', 'probe')),
    DROP COLUMN reused_from,
    DROP COLUMN cache_write_tokens,
    DROP COLUMN first_token_ms;

ALTER TABLE store.results
    DROP COLUMN agreed_and_left,
    DROP COLUMN ended_by,
    DROP COLUMN user_turns,
    DROP COLUMN agent_ms,
    DROP COLUMN model_unused,
    DROP COLUMN log,
    DROP COLUMN cache_write_tokens,
    DROP COLUMN first_token_ms,
    DROP COLUMN provenance_id;

ALTER TABLE store.judgements DROP COLUMN provenance_id;

DROP TABLE store.provenances;

ALTER TABLE store.cells ADD COLUMN position TEXT, ADD COLUMN distractor_parts TEXT;

UPDATE store.cells SET
    position = coalesce(axes ->> 'position', 'first'),
    distractor_parts = coalesce(axes ->> 'distractor_parts', 'both');

ALTER TABLE store.cells
    DROP COLUMN axes,
    ALTER COLUMN position SET NOT NULL,
    ALTER COLUMN distractor_parts SET NOT NULL,
    ADD CONSTRAINT cells_model_id_key
        UNIQUE (model_id, dataset, agent, domain_count, position, distractor_parts);

ALTER TABLE store.sweeps
    ADD COLUMN judge_id INTEGER,
    ADD CONSTRAINT sweeps_judge_id_fkey FOREIGN KEY(judge_id) REFERENCES store.models (id);

UPDATE store.sweeps AS s SET judge_id = r.model_id
FROM store.roles AS r WHERE r.sweep_id = s.id AND r.role = 'judge';

DROP TABLE store.roles;
