-- The older table has room for one label of each kind, so the one that counts is kept.
DELETE FROM store.labels WHERE (job_id, criterion, blind, author) IN (
    SELECT job_id, criterion, blind, author FROM store.ranked_labels WHERE outvoted
);
ALTER TABLE store.labels
    DROP CONSTRAINT labels_pkey,
    ADD CONSTRAINT labels_pkey PRIMARY KEY (job_id, criterion, blind);
DROP VIEW public.labels;
