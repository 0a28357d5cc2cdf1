"""One worker's memory over 20,000 jobs, on a simulated model."""

from benchmarks.harness import (
    Figures,
    command,
    private_fleet,
    resident_mb,
    scalar,
    start_services,
    while_active,
)
from sweepbench.settings import DEFAULT_CONCURRENCY
from tests.support.shop import ORDER, STOCK, write_shop

TASKS, REPEATS = 5000, 4
# By then every task has been seen once, so each cache is as full as it will get.
WARM_AFTER_JOBS = TASKS
ONE_CALL = {"expected_tool_calls": []}
FOUR_CALLS = {"expected_tool_calls": [STOCK, ORDER], "acceptance_criteria": ["Confirms the order."]}

_SCORED = "SELECT count(*) FROM store.jobs WHERE state IN ('passed', 'failed')"


def main():
    figures = Figures()
    figures.heading("A worker's resident memory (simulated)")
    with private_fleet() as fleet:
        start_services(fleet, 1, DEFAULT_CONCURRENCY)
        command(fleet, "submit", write_spec(fleet.logs))
        samples = [
            (scalar(fleet, _SCORED), resident_mb(*fleet.workers))
            for _ in while_active(fleet, at_most_seconds=3600)
        ]
        samples.append((scalar(fleet, _SCORED), resident_mb(*fleet.workers)))
    figures.expect("jobs scored", samples[-1][0], TASKS * REPEATS)
    for mark in (0, *range(WARM_AFTER_JOBS, samples[-1][0] + 1, WARM_AFTER_JOBS)):
        memory = next(memory for jobs, memory in samples if jobs >= mark)
        figures.show(f"after {mark:,} jobs", memory, "{:.1f} MB")
    warm = [memory for jobs, memory in samples if jobs >= WARM_AFTER_JOBS]
    growth = max(warm) / warm[0] - 1
    figures.show(f"growth after the first {WARM_AFTER_JOBS:,}", growth, "{:.1%}", under=0.03)
    figures.exit()


def write_spec(folder):
    """Most runs are one call, to save time. Every fifth uses tools and the judge as well."""
    tasks = {
        f"order-{number}": (ONE_CALL if number % 5 else FOUR_CALLS)
        | {"prompt": f"Order five nails for customer {number}."}
        for number in range(TASKS)
    }
    model = {"name": "dry", "provider": "sim", "simulate": {"pass_rate": 0.8}}
    return write_shop(folder, tasks, models=[model], repeats=REPEATS)


if __name__ == "__main__":
    main()
