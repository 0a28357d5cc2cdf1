"""How often an ablation names the right distractors, in seeded simulations of its real policy.

Each trial makes up a sweep of tasks that differ in difficulty, and lets the policy choose tasks,
draw subsets and test suspects as it does on a fleet. Only the outcomes are made up.

    python -m benchmarks.ablation [--trials N] [--all]
"""

import argparse
import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from sweepbench.search.ablation.conclusion import Conclusion, conclude
from sweepbench.search.ablation.evidence import ArmRun
from sweepbench.search.ablation.experiment import choose_tasks, subset_size
from sweepbench.search.ablation.policy import Design, next_arms
from sweepbench.spec.grid.arm import Arm
from sweepbench.stats.rates import Tally

DISTRACTORS = tuple(f"domain_{number:02}" for number in range(42))
TASKS = 30
SWEEP_REPEATS = 3


@dataclass(frozen=True)
class World:
    """The truth of a trial. Rates and costs are means over the tasks."""

    pass_rate: float = 0.85
    # What each culprit costs, through its instructions.
    costs: tuple[float, ...] = ()
    # Whether a second culprit adds its cost to the first, or does nothing more.
    costs_add: bool = True
    # What all 42 distractors cost by their length alone.
    length_cost: float = 0.0


WORLDS = {
    "one culprit, 40 points": World(costs=(0.4,)),
    "length alone, 40 points": World(length_cost=0.4),
    "one culprit, 40 points, and length 20": World(costs=(0.4,), length_cost=0.2),
    "one culprit, 40 points from 70%": World(pass_rate=0.7, costs=(0.4,)),
    "one culprit, 20 points": World(costs=(0.2,)),
    "two culprits, 40 points each": World(costs=(0.4, 0.4)),
    "two culprits, 40 points for either": World(costs=(0.4, 0.4), costs_add=False),
}


@dataclass(frozen=True)
class Figures:
    """Each is a share of the trials, except the mean number of runs."""

    named: float
    # All culprits were named, and the whole ablation took at most 500 runs.
    named_within_500: float
    innocent_blamed: float
    part_right: float
    length_blamed: float
    runs: float


def figures(world: World, trials: int) -> Figures:
    results = [_trial(world, seed) for seed in range(trials)]

    def share(test: Callable[[set[str], Conclusion, int], bool]) -> float:
        return fmean(test(*result) for result in results)

    return Figures(
        named=share(lambda truth, found, _: truth <= set(found.culprits)),
        named_within_500=share(lambda t, found, runs: t <= set(found.culprits) and runs <= 500),
        innocent_blamed=share(lambda truth, found, _: not truth.issuperset(found.culprits)),
        part_right=share(
            lambda t, found, _: t <= {s.domain for s in found.suspects if s.by == ["instructions"]}
        ),
        length_blamed=share(lambda _, found, __: found.verdict == "length"),
        runs=fmean(runs for *_, runs in results),
    )


class _Model:
    """A made-up model. Tasks differ in difficulty, and distractors in length."""

    def __init__(self, world: World, dice: random.Random) -> None:
        self._world, self._dice = world, dice
        culprits = dice.sample(DISTRACTORS, len(world.costs))
        self.costs = dict(zip(culprits, world.costs, strict=True))
        # A wide spread: at 85%, one task in ten passes less than 60% of its runs.
        shape = (3 * world.pass_rate, 3 * (1 - world.pass_rate))
        self.rates = {f"task_{number}": dice.betavariate(*shape) for number in range(TASKS)}
        lengths = {name: dice.uniform(0.7, 1.3) for name in DISTRACTORS}
        self._shares = {name: length / sum(lengths.values()) for name, length in lengths.items()}

    def passes(self, task: str, present: frozenset[str], arm: Arm | None = None) -> bool:
        harmless = arm.suspect if arm and arm.part == "tools" else None
        costs = [cost for name, cost in self.costs.items() if name in present and name != harmless]
        cost = sum(costs) if self._world.costs_add else max(costs, default=0)
        cost += self._world.length_cost * math.fsum(map(self._shares.__getitem__, present))
        # A cost takes the same share of every task's rate, so that its mean is as stated.
        return self._dice.random() < self.rates[task] * (1 - cost / self._world.pass_rate)

    def tally(self, task: str, present: frozenset[str]) -> Tally:
        return Tally(sum(self.passes(task, present) for _ in range(SWEEP_REPEATS)), SWEEP_REPEATS)


def _trial(world: World, seed: int) -> tuple[set[str], Conclusion, int]:
    model = _Model(world, random.Random(seed))
    nobody, everybody = frozenset[str](), frozenset(DISTRACTORS)
    sweep = {
        task: (model.tally(task, nobody), model.tally(task, everybody)) for task in model.rates
    }
    size = subset_size(len(DISTRACTORS), len(DISTRACTORS))
    design = Design(choose_tasks(sweep, seed), DISTRACTORS, size)
    jobs = [(task, repeat + 1) for task in design.task_ids for repeat in range(design.repeats)]
    runs = [ArmRun(None, task, nobody, model.passes(task, nobody)) for task, _ in jobs]
    arms: list[Arm] = []
    while added := next_arms(design, arms, runs):
        arms += added
        for arm in added:
            for task, repeat in jobs:
                present = frozenset(arm.subset(DISTRACTORS, size, f"{seed}:{task}", repeat))
                runs.append(ArmRun(arm, task, present, model.passes(task, present, arm)))
    fall = fmean(before.rate - after.rate for before, after in sweep.values())
    return set(model.costs), conclude(design, arms, runs, fall), len(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--all", action="store_true", help="The harder cases too.")
    options = parser.parse_args()
    print(
        "| Truth | Named | Within 500 runs | Part right | Innocent blamed | Length blamed | Runs |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, world in list(WORLDS.items())[: None if options.all else 2]:
        found = figures(world, options.trials)
        named = (found.named, found.named_within_500, found.part_right)
        shares = [f"{share:.1%}" if world.costs else "-" for share in named]
        shares += [f"{found.innocent_blamed:.1%}", f"{found.length_blamed:.1%}"]
        print(f"| {name} | {' | '.join(shares)} | {found.runs:.0f} |", flush=True)


if __name__ == "__main__":
    main()
