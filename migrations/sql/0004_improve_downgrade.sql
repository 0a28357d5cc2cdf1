-- The migration makes the older view anew.
DROP VIEW public.sweeps;
DELETE FROM store.jobs WHERE id IN (SELECT job_id FROM store.proposals);
DROP TABLE store.improvements, store.proposals;
DELETE FROM store.roles WHERE role = 'proposer';
-- They were paid for, so they stay on the bill.
UPDATE store.calls SET role = 'probe', job_id = NULL WHERE role = 'proposer';

ALTER TABLE store.calls
    DROP CONSTRAINT calls_known_role,
    ADD CONSTRAINT calls_known_role CHECK (role IN ('agent', 'judge', 'probe', 'user'));

COMMENT ON COLUMN public.model_calls.role IS
    'agent, judge, user, or probe: a call that tests a model before its jobs start.';
