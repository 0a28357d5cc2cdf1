-- A cancelled job keeps its lease until its worker has stored the replies in flight.
ALTER TABLE store.jobs DROP CONSTRAINT jobs_running_leased, ADD CONSTRAINT jobs_running_leased
    CHECK (state = 'cancelled' OR (state = 'running') = (lease_expires_at IS NOT NULL));
