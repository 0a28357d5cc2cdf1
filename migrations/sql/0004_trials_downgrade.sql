DROP VIEW store.trial_gates;
DROP TABLE store.trials;
ALTER TABLE store.results DROP COLUMN requests_hash;
