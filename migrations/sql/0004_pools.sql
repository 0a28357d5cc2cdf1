-- A sweep's jobs go only to the workers of its pool.
ALTER TABLE store.sweeps ADD COLUMN pool TEXT DEFAULT 'default' NOT NULL;
ALTER TABLE store.workers ADD COLUMN pool TEXT DEFAULT 'default' NOT NULL;

CREATE TABLE store.projects (
    pool TEXT NOT NULL,
    folder TEXT NOT NULL,
    python TEXT NOT NULL,
    CONSTRAINT projects_pkey PRIMARY KEY (pool)
);
