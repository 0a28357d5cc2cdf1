"""How often the goals are right, and on how many runs: seeded simulations of the real policies.

    python -m benchmarks.goals [TRIALS]

Tasks differ in difficulty, the same way in every cell. Each also suits some cells better than
others, so its repeats agree more often than independent runs would.
"""

import math
import random
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from sweepbench.db.searches import EndedJob
from sweepbench.search.best import Race
from sweepbench.search.breaking_point import BreakingPointSearch
from sweepbench.search.evidence import Evidence
from sweepbench.search.simulation import simulate
from sweepbench.spec.grid.cell import Cell

COUNTS = (1, 2, 3, 5, 7, 10, 14, 20, 28, 35, 43)
THRESHOLD = 0.6
SPREAD_FIELD = (0.83, 0.77, 0.68, 0.55, 0.40, 0.21)
# The shares of a run's luck that come from its task, and from its task in that one cell.
_FROM_TASK, _FROM_TASK_IN_CELL = 0.35, 0.15

Curve = Callable[[random.Random], list[float]]


def cliff(rng: random.Random) -> list[float]:
    """From about 90% to about 20% between two counts."""
    edge, high, low = rng.uniform(1, 43), rng.uniform(0.8, 0.97), rng.uniform(0.05, 0.35)
    return [high if count < edge else low for count in COUNTS]


def slope(rng: random.Random) -> list[float]:
    """An S-shaped fall from 92% to 10%, with about 15 points between counts at its steepest."""
    middle = rng.uniform(4, 28)
    return [0.1 + 0.82 / (1 + (count / middle) ** 2) for count in COUNTS]


def decay(rng: random.Random) -> list[float]:
    """The simulator's own shape. The slowest of these only just reach the threshold."""
    per_domain = math.exp(rng.uniform(math.log(0.01), math.log(0.15)))
    return [0.92 * math.exp(-per_domain * (count - 1)) for count in COUNTS]


def dip(rng: random.Random) -> list[float]:
    """90% everywhere, but for one count at 20%."""
    place = rng.randrange(1, len(COUNTS) - 1)
    return [0.2 if index == place else 0.9 for index in range(len(COUNTS))]


def draw(
    rng: random.Random, rates: Mapping[Cell, float], tasks: int, repeats: int
) -> dict[Cell, list[EndedJob]]:
    """The outcome of every job of the grid. Over all possible tasks, each cell has its rate."""
    normal = NormalDist()
    noise = math.sqrt(1 - _FROM_TASK - _FROM_TASK_IN_CELL)
    difficulties = [rng.gauss(0, math.sqrt(_FROM_TASK)) for _ in range(tasks)]
    outcomes = {}
    for cell, rate in rates.items():
        skill = normal.inv_cdf(rate)
        chances = [
            normal.cdf((skill - difficulty - rng.gauss(0, math.sqrt(_FROM_TASK_IN_CELL))) / noise)
            for difficulty in difficulties
        ]
        outcomes[cell] = [
            EndedJob(str(task), "passed" if rng.random() < chance else "failed")
            for _ in range(repeats)
            for task, chance in enumerate(chances)
        ]
    return outcomes


@dataclass(frozen=True)
class SearchFigures:
    right: float
    grid_right: float
    runs: float
    covered: float
    # How many counts the stated range holds, with "never" as one.
    range_width: float
    unsteady: float


def search_figures(curve: Curve, trials: int, tasks: int = 30, repeats: int = 3) -> SearchFigures:
    cells = [Cell("tasks", "model", "react", count) for count in COUNTS]
    rows = []
    for trial in range(trials):
        rng = random.Random(f"{curve.__name__} {trial}")
        rates = curve(rng)
        outcomes = draw(rng, dict(zip(cells, rates, strict=True)), tasks, repeats)
        played = simulate(BreakingPointSearch(THRESHOLD), outcomes)
        answer = played.answers[cells[-1]]
        found, first, last = (_place(answer[f"breaks_{end}"]) for end in ("at", "from", "to"))
        truth = _first_under(rates)
        in_grid = _first_under([Evidence(outcomes[cell]).scored.rate for cell in cells])
        runs = sum(played.jobs_run.values()) / (len(cells) * tasks * repeats)
        is_unsteady = answer["recovers_at"] is not None
        is_covered, width = first <= truth <= last, last - first + 1
        rows.append((found == truth, in_grid == truth, runs, is_covered, width, is_unsteady))
    return SearchFigures(*map(fmean, zip(*rows, strict=True)))


@dataclass(frozen=True)
class RaceFigures:
    # Of the first set-up, which none is better than.
    best_dropped: float
    best_named: float
    any_dropped: float
    runs: float


def race_figures(
    rates: Sequence[float], trials: int, tasks: int = 300, repeats: int = 3
) -> RaceFigures:
    rows = []
    for trial in range(trials):
        rng = random.Random(f"race {trial}")
        # Names break ties, so they are dealt at random.
        cells = [Cell("tasks", f"m{n}", "react", 1) for n in rng.sample(range(99), len(rates))]
        played = simulate(Race(), draw(rng, dict(zip(cells, rates, strict=True)), tasks, repeats))
        standings = [played.answers[cell]["standing"] for cell in cells]
        runs = sum(played.jobs_run.values()) / (len(cells) * tasks * repeats)
        rows.append(
            (standings[0] == "dropped", standings[0] == "best", "dropped" in standings, runs)
        )
    return RaceFigures(*map(fmean, zip(*rows, strict=True)))


def _first_under(rates: Sequence[float]) -> int:
    return next((place for place, rate in enumerate(rates) if rate < THRESHOLD), len(rates))


def _place(count: object) -> int:
    return len(COUNTS) if count is None else COUNTS.index(count)


def _show(name: str, figures: SearchFigures | RaceFigures) -> None:
    print(f"{name:26}", *(f"{key} {value:.3f}" for key, value in vars(figures).items()), flush=True)


def main(trials: int) -> None:
    print(f"Simulated, {trials} trials each.")
    for curve in (cliff, slope, decay, dip):
        _show(f"{curve.__name__}, 30 tasks", search_figures(curve, trials))
    _show("slope, 100 tasks", search_figures(slope, trials, tasks=100))
    _show("spread field, 300 tasks", race_figures(SPREAD_FIELD, trials))
    _show("spread field, 30 tasks", race_figures(SPREAD_FIELD, trials, tasks=30))
    _show("six equals, 300 tasks", race_figures([0.7] * 6, trials))
    _show("two equals, 300 tasks", race_figures([0.7] * 2, trials))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
