UPDATE store.results SET calls_failed = 0, unrecovered_failure = unrecovered_failure IS TRUE
WHERE calls_failed IS NULL;
ALTER TABLE store.results
    ALTER COLUMN calls_failed SET NOT NULL,
    ALTER COLUMN unrecovered_failure SET NOT NULL;
