-- The columns that only the old views read.

ALTER TABLE store.sweeps DROP COLUMN judge_id;

ALTER TABLE store.cells DROP COLUMN position, DROP COLUMN distractor_parts;
