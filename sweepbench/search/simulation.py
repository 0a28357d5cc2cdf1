"""Simulates a search on outcomes that are known beforehand, with no database or model."""

import random
from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from sweepbench.db.searches import EndedJob
from sweepbench.search.policy import CellAnswer, CellResults, GoalPolicy
from sweepbench.spec.grid.cell import Cell

# `plan` averages over several simulations, but over fewer when each is large.
_MOST_SIMULATIONS = 20
_JOBS_TO_SIMULATE = 50_000


@dataclass(frozen=True)
class SimulatedSearch:
    answers: Mapping[Cell, CellAnswer]
    jobs_run: Mapping[Cell, int]


def simulate(
    policy: GoalPolicy, outcomes: Mapping[Cell, Sequence[EndedJob]], controls: Container[Cell] = ()
) -> SimulatedSearch:
    """`outcomes` holds every job of one search, each cell's in the order in which they run."""
    looks = {
        cell: [jobs[start:end] for start, end in pairwise([0, *policy.look_ends(len(jobs))])]
        for cell, jobs in outcomes.items()
    }

    def results(cell: Cell, look: int) -> CellResults:
        all_looks, jobs = looks[cell], len(outcomes[cell])
        return CellResults(cell, cell in controls, all_looks[:look], len(all_looks), jobs)

    seen = {cell: results(cell, 0) for cell in outcomes}
    while (decision := policy.decide(list(seen.values()))).next_looks:
        seen |= {cell: results(cell, look) for cell, look in decision.next_looks.items()}
    return SimulatedSearch(decision.answers, {c: len(one.ended) for c, one in seen.items()})


def likely_shares(
    policy: GoalPolicy, tasks: Mapping[Cell, int], repeats: int, controls: Container[Cell]
) -> dict[Cell, float]:
    """The share of each cell's jobs that the goal would run, if pass rates were typical."""
    searches: dict[Hashable, list[Cell]] = {}
    for cell in sorted(tasks):
        searches.setdefault(policy.search_of(cell), []).append(cell)
    # Searches of one shape, such as those of several models, are simulated only once.
    by_shape: dict[Hashable, list[float]] = {}
    shares: dict[Cell, float] = {}
    for cells in searches.values():
        shape = tuple((tasks[cell], cell in controls) for cell in cells)
        if shape not in by_shape:
            by_shape[shape] = _shares(policy, {c: tasks[c] for c in cells}, repeats, controls)
        shares |= zip(cells, by_shape[shape], strict=True)
    return shares


def _shares(
    policy: GoalPolicy, tasks: Mapping[Cell, int], repeats: int, controls: Container[Cell]
) -> list[float]:
    rng, jobs = random.Random(0), sum(tasks.values()) * repeats
    jobs_run = []
    for _ in range(max(1, min(_MOST_SIMULATIONS, _JOBS_TO_SIMULATE // jobs))):
        outcomes = {
            cell: [
                EndedJob(str(job % tasks[cell]), "passed" if rng.random() < rate else "failed")
                for job in range(tasks[cell] * repeats)
            ]
            for cell, rate in zip(tasks, policy.typical_rates(list(tasks), rng), strict=True)
        }
        jobs_run.append(simulate(policy, outcomes, controls).jobs_run)
    return [fmean(run[cell] for run in jobs_run) / (tasks[cell] * repeats) for cell in tasks]
