DROP TABLE store.projects;
ALTER TABLE store.workers DROP COLUMN pool;
ALTER TABLE store.sweeps DROP COLUMN pool;
