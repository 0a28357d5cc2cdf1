"""The whole overload example, on simulated models: cache hits, fair progress and bytes stored."""

import time

from benchmarks.harness import (
    Figures,
    command,
    private_fleet,
    scalar,
    start_services,
    stored_bytes,
    while_active,
)
from sweepbench.settings import DEFAULT_CONCURRENCY

# Each worker has a simulator of its own, so only one worker has one cache, as a provider does.
WORKERS = 1
DROPPED = "brittle"

# After each run: the share of its jobs that each model has finished, and the gap between them.
_WIDEST_GAP = """
    WITH run AS (SELECT model, finished_at FROM runs WHERE model <> %(dropped)s),
    progress AS (
        SELECT moment.finished_at, avg((run.finished_at <= moment.finished_at)::int) AS done
        FROM (
            SELECT finished_at, row_number() OVER (ORDER BY finished_at) AS place FROM run
        ) AS moment, run
        WHERE mod(moment.place, 20) = 0
        GROUP BY moment.finished_at, run.model
    )
    SELECT max(gap) FROM (
        SELECT max(done) - min(done) AS gap FROM progress GROUP BY finished_at
    ) AS gaps
"""
# A whole row's size is its size before Postgres compresses it, so this errs on the high side.
_LARGEST_RUNS = """
    SELECT count(*) AS runs, avg(run.prompt_tokens) AS prompt_tokens, avg(
        (SELECT pg_column_size(j) FROM store.jobs j WHERE j.id = run.job_id)
        + (SELECT pg_column_size(r) FROM store.results r WHERE r.job_id = run.job_id)
        + (SELECT sum(pg_column_size(k)) FROM store.calls k WHERE k.job_id = run.job_id)
        + (SELECT coalesce(sum(pg_column_size(g)), 0) FROM store.judgements g
           WHERE g.job_id = run.job_id)
    ) AS bytes
    FROM runs AS run
    WHERE outcome IN ('passed', 'failed') AND domain_count = (SELECT max(domain_count) FROM runs)
"""


def main():
    figures = Figures()
    with private_fleet() as fleet:
        start_services(fleet, WORKERS, DEFAULT_CONCURRENCY)
        command(fleet, "submit", "overload")
        started = time.monotonic()
        for _ in while_active(fleet, at_most_seconds=1800):
            pass
        figures.heading(f"The overload example on {WORKERS} worker (simulated)")
        figures.show("time", time.monotonic() - started, "{:.0f} s")
        show_outcomes(fleet, figures)
        show_cache_hits(fleet, figures)
        show_storage(fleet, figures)
    figures.exit()


def show_outcomes(fleet, figures):
    jobs = dict(fleet.db.run("SELECT outcome, count(*) FROM runs GROUP BY outcome"))
    figures.show("jobs", sum(jobs.values()))
    figures.show("skipped by the stop rule", jobs.pop("skipped", 0))
    figures.expect("others not scored", sum(jobs.values()) - jobs["passed"] - jobs["failed"], 0)
    dropped = fleet.db.run("SELECT DISTINCT model FROM runs WHERE outcome = 'skipped' ORDER BY 1")
    figures.expect("models dropped", ", ".join(row.model for row in dropped), DROPPED)
    gap = scalar(fleet, _WIDEST_GAP, dropped=DROPPED)
    figures.show("widest gap in progress between the other models", gap, "{:.1%}", under=0.25)


def show_cache_hits(fleet, figures):
    tokens, cached = fleet.db.run("SELECT sum(input_tokens), sum(cached_tokens) FROM model_calls")[
        0
    ]
    figures.show("input tokens, the judge's included", tokens)
    figures.show("cache hits among them", cached / tokens, "{:.1%}", at_least=0.9)


def show_storage(fleet, figures):
    [largest] = fleet.db.run(_LARGEST_RUNS)
    label = f"rows of a run whose prompt has {largest.prompt_tokens:,.0f} tokens"
    figures.show(label, largest.bytes, "{:,.0f} B", under=10_000)
    per_run = stored_bytes(fleet) / scalar(fleet, "SELECT count(*) FROM store.results")
    figures.show("all tables and indexes on disk, per run", per_run, "{:,.0f} B", under=10_000)


if __name__ == "__main__":
    main()
