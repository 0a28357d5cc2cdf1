DROP VIEW public.breaking_points, public.standings;

ALTER TABLE store.cells
    DROP COLUMN open_look,
    DROP COLUMN search,
    DROP COLUMN searching,
    DROP COLUMN answer;

-- The index goes with the column.
ALTER TABLE store.jobs DROP COLUMN look;

CREATE INDEX jobs_pending_idx ON store.jobs (cell_id, id) WHERE state = 'pending';
