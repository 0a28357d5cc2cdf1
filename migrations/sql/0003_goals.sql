-- A goal runs each cell's jobs in stages, called looks. A pending job may start only when its look
-- is at most its cell's open_look. Without a goal, both are 0.

ALTER TABLE store.jobs ADD COLUMN look SMALLINT DEFAULT 0 NOT NULL;

DROP INDEX store.jobs_pending_idx;

CREATE INDEX jobs_pending_idx ON store.jobs (cell_id, look, id) WHERE state = 'pending';

ALTER TABLE store.cells
    ADD COLUMN open_look SMALLINT DEFAULT 0 NOT NULL,
    ADD COLUMN search INTEGER,
    ADD COLUMN searching BOOLEAN DEFAULT false NOT NULL,
    ADD COLUMN answer JSONB;

-- The answer for a curve is kept with its largest cell.
CREATE VIEW public.breaking_points AS
SELECT
    c.sweep, c.dataset, c.model, c.agent, c.position, c.distractor_parts, c.axes, c.simulated,
    a.threshold, a.holds_at, a.breaks_at, a.breaks_from, a.breaks_to,
    a.recovers_at IS NULL AS falls_steadily, a.recovers_at, a.unsupported_from, a.faults,
    NOT stored.searching AND NOT EXISTS (
        SELECT FROM store.cells AS peer JOIN store.jobs AS j ON j.cell_id = peer.id
        WHERE peer.sweep_id = stored.sweep_id AND peer.search = stored.search
            AND j.state = 'cancelled'
    ) AS settled
FROM store.named_cells AS c
JOIN store.cells AS stored ON stored.id = c.cell_id
CROSS JOIN LATERAL jsonb_to_record(stored.answer) AS a (
    threshold float8, holds_at integer, breaks_at integer, breaks_from integer, breaks_to integer,
    recovers_at integer, unsupported_from integer, faults integer
)
WHERE stored.answer ? 'threshold';

CREATE VIEW public.standings AS
SELECT
    c.sweep, c.dataset, c.model, c.agent, c.domain_count, c.position, c.distractor_parts, c.axes,
    c.simulated, a.standing, a.leads, r.scored, r.tasks, r.pass_rate, r.ci_low, r.ci_high,
    a.faults, r.stopped_early, NOT stored.searching AND NOT EXISTS (
        SELECT FROM store.cells AS peer JOIN store.jobs AS j ON j.cell_id = peer.id
        WHERE peer.sweep_id = stored.sweep_id AND peer.search = stored.search
            AND j.state = 'cancelled'
    ) AS settled
FROM store.named_cells AS c
JOIN store.cells AS stored ON stored.id = c.cell_id
CROSS JOIN LATERAL jsonb_to_record(stored.answer) AS a (standing text, leads boolean, faults integer)
CROSS JOIN LATERAL (
    SELECT * FROM store.rates AS r WHERE r.cell_id = c.cell_id AND r.grouped_by = 'cell' OFFSET 0
) AS r
WHERE stored.answer ? 'standing';

COMMENT ON VIEW public.breaking_points IS
    'For a sweep with the goal breaking_point: where each set-up falls under the threshold.';

COMMENT ON VIEW public.standings IS
    'For a sweep with the goal best: how each cell stands among those of its dataset and domain count.';

DO $do$
DECLARE
    -- A column that is not listed here means what it does in pass_rates.
    columns CONSTANT jsonb := $${
    "threshold": "The pass rate that the goal names.",
    "holds_at": "The last count before breaks_at whose pass rate is at or above the threshold; NULL if none.",
    "breaks_at": "The first count whose pass rate is under the threshold; NULL if none.",
    "breaks_from": "The smallest count that may be the true breaking point; NULL if it clearly holds at every count.",
    "breaks_to": "The largest count that may be the true breaking point; NULL if it may hold at every count.",
    "falls_steadily": "False if a count after a clear break clearly holds again.",
    "recovers_at": "The first count that clearly holds after a clear break; NULL if none.",
    "unsupported_from": "The smallest count at which no task fits the model; NULL if none.",
    "faults": "Runs that ended error or unjudged. They count in the set-up's favour.",
    "settled": "False while the goal is still choosing jobs or some are cancelled, so the answer may change.",
    "standing": "best once all its rivals are dropped, dropped if clearly worse than one, and otherwise contender.",
    "leads": "It has passed the most runs of those that are not dropped.",
    "stopped_early": "A goal skipped some of the cell's jobs, so its figures rest on fewer runs and lean the way that stopped it."
    }$$;
    view_name text;
    column_name text;
BEGIN
    FOR view_name, column_name IN
        SELECT c.relname, a.attname
        FROM pg_class AS c JOIN pg_attribute AS a ON a.attrelid = c.oid
        WHERE c.relnamespace = 'public'::regnamespace AND (
            c.relname IN ('breaking_points', 'standings')
            OR starts_with(c.relname, 'pass_') AND a.attname = 'stopped_early'
        )
    LOOP
        EXECUTE format('COMMENT ON COLUMN public.%I.%I IS %L', view_name, column_name, coalesce(
            columns ->> column_name,
            (
                SELECT col_description(attrelid, attnum) FROM pg_attribute
                WHERE attrelid = 'public.pass_rates'::regclass AND attname = column_name
            )
        ));
    END LOOP;
END
$do$;
