-- Whether a tool that an agent runs itself has failed is often not known.
ALTER TABLE store.results
    ALTER COLUMN calls_failed DROP NOT NULL,
    ALTER COLUMN unrecovered_failure DROP NOT NULL;
