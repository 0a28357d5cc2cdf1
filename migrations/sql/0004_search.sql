-- A derived sweep names its parent. An ablation's name begins with its parent's.
ALTER TABLE store.sweeps
    ADD COLUMN parent TEXT,
    ADD COLUMN parent_created_at TIMESTAMP WITH TIME ZONE,
    ADD COLUMN parent_cell JSONB;

UPDATE store.sweeps s SET parent = coalesce(substring(name FROM '^(.+)-ablation-'), name)
WHERE EXISTS (SELECT FROM store.cells WHERE sweep_id = s.id AND axes ? 'arm');

-- The stop rule and ablation become searches, in which each cell has one look. An ablation that is
-- `finished` may have been left between two stages, so its search is never marked as over.
WITH searched AS (
    SELECT c.id, s.parent IS NOT NULL OR s.state <> 'finished' AS searching, dense_rank() OVER (
        PARTITION BY s.id
        ORDER BY c.model_id, c.dataset, c.agent, c.axes - 'position' - 'distractor_parts' - 'arm'
    ) AS search
    FROM store.cells c JOIN store.sweeps s ON s.id = c.sweep_id
    WHERE s.stop_below IS NOT NULL OR s.parent IS NOT NULL
), cells AS (
    UPDATE store.cells c
    SET search = searched.search, searching = searched.searching, open_look = (gate = 'open')::int
    FROM searched WHERE c.id = searched.id
)
UPDATE store.jobs SET look = 1 WHERE cell_id IN (SELECT id FROM searched);

ALTER TABLE store.cells DROP COLUMN gate;
ALTER TABLE store.sweeps DROP COLUMN stop_below;
