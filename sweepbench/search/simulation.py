"""Plays a search through on outcomes that are known beforehand, with no database or model."""

import random
from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from sweepbench.search.evidence import TaskOutcome
from sweepbench.search.policy import Answer, CellResults, Policy, look_ends
from sweepbench.spec.grid.cell import Cell

# `plan` averages over several rehearsals, but over fewer when each is large.
_MOST_REHEARSALS = 20
_JOBS_TO_REHEARSE = 50_000


@dataclass(frozen=True)
class Rehearsed:
    answers: Mapping[Cell, Answer]
    jobs_run: Mapping[Cell, int]


def rehearse(
    policy: Policy, outcomes: Mapping[Cell, Sequence[TaskOutcome]], controls: Container[Cell] = ()
) -> Rehearsed:
    """`outcomes` holds every job of one search, each cell's in the order in which they run."""
    looks = {
        cell: [jobs[start:end] for start, end in pairwise([0, *look_ends(policy, len(jobs))])]
        for cell, jobs in outcomes.items()
    }

    def results(cell: Cell, look: int) -> CellResults:
        all_looks, jobs = looks[cell], len(outcomes[cell])
        return CellResults(cell, cell in controls, all_looks[:look], len(all_looks), jobs)

    seen = {cell: results(cell, 0) for cell in outcomes}
    while (decision := policy.decide(list(seen.values()))).next_looks:
        seen |= {cell: results(cell, look) for cell, look in decision.next_looks.items()}
    return Rehearsed(decision.answers, {c: sum(map(len, one.looks)) for c, one in seen.items()})


def likely_shares(
    policy: Policy, tasks: Mapping[Cell, int], repeats: int, controls: Container[Cell]
) -> dict[Cell, float]:
    """The share of each cell's jobs that the goal would run, if pass rates were typical."""
    searches: dict[Hashable, list[Cell]] = {}
    for cell in sorted(tasks):
        searches.setdefault(policy.search_of(cell), []).append(cell)
    # Searches of one shape, such as those of several models, are rehearsed only once.
    by_shape: dict[Hashable, list[float]] = {}
    shares: dict[Cell, float] = {}
    for cells in searches.values():
        shape = tuple((tasks[cell], cell in controls) for cell in cells)
        if shape not in by_shape:
            by_shape[shape] = _shares(policy, {c: tasks[c] for c in cells}, repeats, controls)
        shares |= zip(cells, by_shape[shape], strict=True)
    return shares


def _shares(
    policy: Policy, tasks: Mapping[Cell, int], repeats: int, controls: Container[Cell]
) -> list[float]:
    dice, jobs = random.Random(0), sum(tasks.values()) * repeats
    jobs_run = []
    for _ in range(max(1, min(_MOST_REHEARSALS, _JOBS_TO_REHEARSE // jobs))):
        outcomes = {
            cell: [
                (job % tasks[cell], "passed" if dice.random() < rate else "failed")
                for job in range(tasks[cell] * repeats)
            ]
            for cell, rate in zip(tasks, policy.typical_rates(list(tasks), dice), strict=True)
        }
        jobs_run.append(rehearse(policy, outcomes, controls).jobs_run)
    return [fmean(run[cell] for run in jobs_run) / (tasks[cell] * repeats) for cell in tasks]
