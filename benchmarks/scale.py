"""Submits, dispatches and queries 100,000 jobs, and then 1,000,000 (simulated, mostly in bulk)."""

import argparse
import os
import statistics
import time
from contextlib import closing

import psycopg

from benchmarks.bulk import finish_in_bulk
from benchmarks.harness import (
    MB,
    Figures,
    command,
    private_fleet,
    scalar,
    start_services,
    stored_bytes,
)
from sweepbench.broker import QUEUE, redis_client
from sweepbench.db.queue.progress import read_progress, recent_sweep_ids
from sweepbench.settings import DEFAULT_CONCURRENCY
from tests.support.fleet import wait_until
from tests.support.shop import ORDER, STOCK, write_shop

MODELS, DOMAIN_COUNTS, REPEATS = 5, [1, 2, 3, 4], 5
JOBS_PER_TASK = MODELS * len(DOMAIN_COUNTS) * REPEATS
VIEWED_RUNS = 20_000
DISPATCH_SECONDS = 10
# Only goals, labels, conversations, scorers and faults fill these, and the sweeps here have none.
EMPTY_VIEWS = {"breaking_points", "standings", "labels", "replies"}
EMPTY_VIEWS |= {"scores", "mean_scores", "fault_effects"}

_SCORED = "SELECT count(*) FROM store.results"
# Among the live jobs and by the results, so that looking does not scan a million rows.
_FIRST_START = """
    SELECT extract(epoch FROM least(
        (SELECT min(started_at) FROM store.jobs WHERE state = 'running'),
        (SELECT min((SELECT started_at FROM store.jobs WHERE id = job_id)) FROM store.results)
    ))::float8
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100_000, 1_000_000])
    figures = Figures()
    for jobs in parser.parse_args().sizes:
        with private_fleet() as fleet:
            measure(fleet, figures, jobs)
    figures.exit()


def measure(fleet, figures, jobs):
    figures.heading(f"{jobs:,} jobs pending, all in the sweep `huge`")
    start_services(fleet, 1, DEFAULT_CONCURRENCY)
    show_submit(fleet, figures, jobs)
    show_dispatch(fleet, figures)
    for service in fleet.processes:
        service.kill()
    show_status(fleet, figures, "huge")

    command(fleet, "submit", write_spec(fleet, "viewed", VIEWED_RUNS))
    finish_in_bulk(fleet.db)
    figures.heading(f"{jobs:,} runs in `huge` and {VIEWED_RUNS:,} in `viewed`, generated in bulk")
    figures.expect("runs stored", scalar(fleet, _SCORED), jobs + VIEWED_RUNS)
    figures.show("tables and indexes on disk", stored_bytes(fleet) / MB, "{:,.0f} MB")
    for sweep in (None, "huge", "viewed"):
        show_status(fleet, figures, sweep)
    show_views(fleet, figures)


def show_submit(fleet, figures, jobs):
    spec = write_spec(fleet, "huge", jobs)
    started = time.time()
    submit = fleet.start("submit", spec)
    _, status, usage = os.wait4(submit.pid, 0)
    ended = time.time()
    if status:
        raise SystemExit(submit.log)
    figures.show("submit", ended - started, "{:.1f} s", under=60)
    figures.show("its peak memory", usage.ru_maxrss * 1024 / MB, "{:.0f} MB", under=300)
    delay = max(0, wait_until(lambda: scalar(fleet, _FIRST_START)) - ended)
    figures.show("from its end to the first job's start", delay, "{:.1f} s", under=5)


def show_dispatch(fleet, figures):
    wait_until(lambda: scalar(fleet, _SCORED) > DEFAULT_CONCURRENCY)
    started, before = time.monotonic(), scalar(fleet, _SCORED)
    queued = memory = 0
    with closing(redis_client(fleet.servers.redis_url)) as redis:
        while time.monotonic() < started + DISPATCH_SECONDS:
            queued = max(queued, redis.llen(QUEUE))
            memory = max(memory, redis.info("memory")["used_memory"])
            time.sleep(0.2)
    rate = (scalar(fleet, _SCORED) - before) / (time.monotonic() - started)
    figures.show("runs a second through one worker", rate)
    figures.show("most messages in Redis", queued, under=100)
    figures.show("Redis's peak memory", memory / MB, "{:.1f} MB", under=10)


def show_status(fleet, figures, sweep):
    arguments = ["status", sweep] if sweep else ["status"]
    whole = median_seconds(lambda: command(fleet, *arguments))
    figures.show(f"`{' '.join(arguments)}`, the whole command", whole, "{:.2f} s", under=1)
    ids = (
        [scalar(fleet, "SELECT id FROM store.sweeps WHERE name = %(name)s", name=sweep)]
        if sweep
        else recent_sweep_ids(fleet.db, 20)
    )
    counting = median_seconds(lambda: [read_progress(fleet.db, id_) for id_ in ids])
    figures.show("  of which counting in Postgres", counting, "{:.2f} s")


def show_views(fleet, figures):
    """Every row and column is sent to the client, on a connection with default settings."""
    views = fleet.db.run("SELECT viewname FROM pg_views WHERE schemaname = 'public' ORDER BY 1")
    with psycopg.connect(fleet.servers.database_url, autocommit=True) as connection:
        for view in (name for (name,) in views if name not in EMPTY_VIEWS):
            query, started = f"SELECT * FROM {view} WHERE sweep = 'viewed'", time.monotonic()
            rows = connection.execute(query).rowcount
            seconds = time.monotonic() - started
            if not rows:
                raise SystemExit(f"{view} has no row, so its time says nothing.")
            figures.show(f"{view} ({rows:,} rows)", seconds, "{:.2f} s", under=2)


def median_seconds(action):
    def once():
        started = time.monotonic()
        action()
        return time.monotonic() - started

    return statistics.median(once() for _ in range(3))


def write_spec(fleet, name, jobs):
    """Each run is three agent calls, two tool calls and a judge's call on two criteria."""
    tasks = {
        f"order-{number}": {
            "prompt": f"Order five nails for customer {number}.",
            "task_class": f"class-{number % 4}",
            "task_type": f"type-{number % 3}",
            "tags": ["shop", f"tag-{number % 5}"],
            "expected_tool_calls": [STOCK, ORDER],
            "acceptance_criteria": ["Confirms the order.", "Is polite."],
        }
        for number in range(jobs // JOBS_PER_TASK)
    }
    models = [
        {"name": f"model-{number}", "provider": "sim", "simulate": {"pass_rate": 0.8}}
        for number in range(MODELS)
    ]
    return write_shop(
        fleet.logs / name,
        tasks,
        name=name,
        models=models,
        domain_counts=DOMAIN_COUNTS,
        repeats=REPEATS,
    )


if __name__ == "__main__":
    main()
