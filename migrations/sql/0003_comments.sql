-- What psql shows for \d+ and \dv+.

COMMENT ON COLUMN public.runs.provenance IS 'What made the run: the version of sweepbench, its defaults, and the revisions of its prompts and scoring rules.';
