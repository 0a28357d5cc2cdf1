"""Hundreds of runs in flight against a provider that takes ten seconds a call."""

import argparse
import sys
import time
from bisect import bisect_left
from contextlib import contextmanager

from benchmarks import slow_provider
from benchmarks.harness import (
    Figures,
    command,
    private_fleet,
    resident_mb,
    scalar,
    start_services,
    while_active,
)
from benchmarks.slow_provider import CRITERION, SECONDS_PER_CALL
from tests.support.fleet import Process, wait_until
from tests.support.shop import ORDER, STOCK, write_shop

SLOTS_PER_WORKER = 250
CALLS_PER_RUN = len(slow_provider.AGENT_TURNS) + 1
RUN_SECONDS = CALLS_PER_RUN * SECONDS_PER_CALL
# Each slot passes from one job to the next within this.
STEADY_SECONDS = RUN_SECONDS + SECONDS_PER_CALL

_CONNECTIONS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
"""
_RUNNING = "SELECT count(*) FROM store.jobs WHERE state = 'running'"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="add every distractor to the prompt")
    domain_count = "all" if parser.parse_args().large else "own"
    figures = Figures()
    for workers in (1, 2):
        full_load(figures, workers, domain_count)
    half_load(figures, domain_count)
    figures.exit()


def full_load(figures, workers, domain_count):
    slots = workers * SLOTS_PER_WORKER
    figures.heading(f"{workers} x {SLOTS_PER_WORKER} slots, with more jobs than they can finish")
    with sweeping(workers, 4 * slots, domain_count) as (fleet, provider):
        wait_until(lambda: scalar(fleet, _RUNNING), what="the first job")
        first_start = time.time()
        wait_until(lambda: scalar(fleet, _RUNNING) >= slots, what=f"{slots} runs in flight")
        since = time.time()
        memory = connections = 0
        while time.time() < since + STEADY_SECONDS:
            memory = max(memory, resident_mb(*fleet.workers))
            connections = max(connections, scalar(fleet, _CONNECTIONS))
            time.sleep(0.5)
        arrivals = [float(line) for line in provider.log.splitlines()[1:]]
        share = call_seconds(arrivals, since, since + STEADY_SECONDS) / (slots * STEADY_SECONDS)

        figures.show(
            "most calls in flight at the provider", most_in_flight(arrivals), at_least=slots
        )
        figures.show("time to fill every slot", since - first_start, "{:.1f} s")
        figures.show("runs a second", share * slots / RUN_SECONDS, "{:.2f}")
        figures.show("share of the ideal rate", share, "{:.1%}", at_least=0.9)
        figures.show("peak memory of the workers together", memory, "{:,.0f} MB", under=1000)
        figures.show("memory of the scheduler", resident_mb(*fleet.schedulers), "{:,.0f} MB")
        figures.show("most database connections", connections, under=21)
        expect_no_waste(fleet, figures)


def half_load(figures, domain_count):
    figures.heading(f"2 x {SLOTS_PER_WORKER} slots, half of them in use")
    with sweeping(2, SLOTS_PER_WORKER, domain_count) as (fleet, _):
        for _ in while_active(fleet, at_most_seconds=10 * RUN_SECONDS):
            pass
        for what, view, calls in (("call", "model_calls", 1), ("run", "runs", CALLS_PER_RUN - 1)):
            errors = f"abs(latency_ms / {calls * SECONDS_PER_CALL * 1000} - 1)"
            [(mean, worst)] = fleet.db.run(f"SELECT avg({errors}), max({errors}) FROM {view}")
            figures.show(f"error in a {what}'s recorded latency, mean", mean, "{:.2%}", under=0.05)
            figures.show(
                f"error in a {what}'s recorded latency, worst", worst, "{:.2%}", under=0.05
            )
        expect_no_waste(fleet, figures)


def expect_no_waste(fleet, figures):
    """Calls in flight count only if they lead to results."""
    [(passed, wasted)] = fleet.db.run(
        """
        SELECT count(*) FILTER (WHERE outcome = 'passed'),
               count(*) FILTER (
                   WHERE attempts > 1 OR outcome NOT IN ('passed', 'running', 'pending')
               )
        FROM runs
        """
    )
    figures.show("runs passed", passed, at_least=SLOTS_PER_WORKER)
    figures.expect("runs that went wrong or were tried twice", wasted, 0)


@contextmanager
def sweeping(workers, jobs, domain_count):
    with private_fleet() as fleet:
        provider = Process([sys.executable, "-m", slow_provider.__name__], fleet.logs / "provider")
        fleet.processes.append(provider)
        port = int(wait_until(lambda: provider.log))
        start_services(fleet, workers, SLOTS_PER_WORKER)
        command(fleet, "submit", write_spec(fleet.logs, port, jobs, domain_count))
        yield fleet, provider


def write_spec(folder, port, jobs, domain_count):
    """With prices and a budget, so that each call is reserved and settled as a paid one is."""
    paid = {
        "base_url": f"http://127.0.0.1:{port}/v1",
        "price": {"input": 1, "output": 1},
        "max_output_tokens": 100,
    }
    task = {
        "expected_tool_calls": [STOCK, ORDER],
        "acceptance_criteria": {CRITERION: "Confirms the order."},
    }
    return write_shop(
        folder,
        {f"order-{number}": task for number in range(jobs)},
        models=[paid | {"name": "agent", "model": "agent"}],
        judge=paid | {"name": "judge", "model": "judge"},
        domain_counts=[domain_count],
        budget_usd=10_000,
    )


def most_in_flight(arrivals):
    return max(
        place + 1 - bisect_left(arrivals, arrival - SECONDS_PER_CALL)
        for place, arrival in enumerate(arrivals)
    )


def call_seconds(arrivals, since, until):
    """Counting replies instead would jump by a whole wave as the window moved."""
    return sum(max(0, min(at + SECONDS_PER_CALL, until) - max(at, since)) for at in arrivals)


if __name__ == "__main__":
    main()
