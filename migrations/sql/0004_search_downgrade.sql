ALTER TABLE store.sweeps ADD COLUMN stop_below DOUBLE PRECISION;
ALTER TABLE store.cells
    ADD COLUMN gate TEXT DEFAULT 'open' NOT NULL,
    ADD CONSTRAINT cells_known_gate CHECK (gate IN ('waiting', 'open', 'skipped'));

UPDATE store.sweeps SET stop_below = (spec::json ->> 'stop_below')::float8
WHERE id IN (SELECT sweep_id FROM store.cells WHERE search IS NOT NULL);

WITH cells AS (
    UPDATE store.cells c
    SET search = NULL, searching = false, open_look = 0, gate = CASE
        WHEN s.stop_below IS NULL OR c.open_look > 0 THEN 'open'
        WHEN EXISTS (SELECT FROM store.jobs WHERE cell_id = c.id AND state = 'skipped')
            THEN 'skipped'
        ELSE 'waiting'
    END
    FROM store.sweeps s
    WHERE s.id = c.sweep_id AND (s.stop_below IS NOT NULL OR s.parent IS NOT NULL)
    RETURNING c.id
)
UPDATE store.jobs SET look = 0 WHERE cell_id IN (TABLE cells);

ALTER TABLE store.sweeps DROP COLUMN parent, DROP COLUMN parent_created_at, DROP COLUMN parent_cell;
