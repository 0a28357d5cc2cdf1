UPDATE store.jobs SET lease_expires_at = NULL
WHERE state = 'cancelled' AND lease_expires_at IS NOT NULL;
ALTER TABLE store.jobs DROP CONSTRAINT jobs_running_leased, ADD CONSTRAINT jobs_running_leased
    CHECK ((state = 'running') = (lease_expires_at IS NOT NULL));
