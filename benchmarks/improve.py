"""How often `improve` says `improved`, in seeded simulations of its real procedure.

Each trial makes up 120 tasks that differ in difficulty. They go through the real split, GEPA's
search, the check for copying and the test. Only the outcomes and the proposer are made up.

    python -m benchmarks.improve [--trials N] [--all]
"""

import argparse
import random
import re
from dataclasses import dataclass
from statistics import fmean

from sweepbench.db.improvements import EndedRun
from sweepbench.records.improvement import Improvement
from sweepbench.search.improve.design import design_of
from sweepbench.search.improve.procedure import improve
from sweepbench.search.improve.proposing import text_in
from sweepbench.spec.study import Dataset
from sweepbench.spec.task import Task

TASKS, MAX_RUNS = 120, 1000
ORIGINAL, REPAIR = "Help the customer.", "Look it up first."


@dataclass(frozen=True)
class World:
    """The truth of a trial. Rates are means over the tasks."""

    pass_rate: float = 0.6
    # What a text that holds the repair adds to it.
    fault: float = 0.0
    # Whether the fault fails a few tasks always, and not every task sometimes.
    is_concentrated: bool = False
    # The chance that a proposal holds the repair.
    insight: float = 0.25
    # Each rewrite makes some tasks this much easier, and as many others this much harder.
    churn: float = 0.0
    # "ids": proposals name the failed tasks, which then pass. "hidden": no check could see them.
    memorises: str = ""
    # The share of a candidate's failures that end as a provider's fault, even when retried.
    faults_hiding_failures: float = 0.0
    # How often the user tries on the same tasks. One `improved` is enough.
    attempts: int = 1


WORLDS = {
    "all candidates equal": World(),
    "they only memorise, unseen by the check": World(memorises="hidden"),
    "a 30-point fault": World(fault=0.3),
    "equal on average, but not on each task": World(churn=0.2),
    "equal, and five attempts on the same tasks": World(attempts=5),
    "equal, and faults hide a third of their failures": World(faults_hiding_failures=1 / 3),
    "they only memorise ids": World(memorises="ids"),
    "a 30-point fault, all in a third of the tasks": World(fault=0.3, is_concentrated=True),
    "a 30-point fault, which one proposal in ten repairs": World(fault=0.3, insight=0.1),
    "a 15-point fault": World(fault=0.15),
}


def make_tasks(count):
    return tuple(
        Task(task_id=f"order-{n:04}", prompt=f"Where is order {n:04}?", task_class=f"class {n % 4}")
        for n in range(count)
    )


class SimulatedRunner:
    """As on a fleet, a run is made once, and its outcome is then stored."""

    has_own_agent = False

    def __init__(self, world, seed, attempt=0, earlier_tests=()):
        self.world, self.seed, self.attempt = world, seed, attempt
        self.earlier_tests = list(earlier_tests)
        self.runs, self.replies = {}, {}
        # The tasks that each text has been made from.
        self._shown = {ORIGINAL: set()}

    def run(self, evaluations, *, retry=False):
        return [
            {
                task: [self._run(each, task.task, n) for n in range(each.repeats)]
                for task in each.tasks
            }
            for each in evaluations
        ]

    def texts_of_agent(self, results):
        return {"system_prompt": ORIGINAL}

    def propose(self, prompt, about):
        world, dice = self.world, random.Random(f"{self.seed} {self.attempt} {prompt}")
        old = text_in(prompt[: prompt.index("# Failed run")])
        shown = {f"order-{number}" for number in re.findall(r"Where is order (\d+)", prompt)}
        added = "".join(dice.choices("abcdefgh", k=12))
        if world.memorises == "ids":
            added = " ".join(sorted(shown))
        elif world.fault and REPAIR not in old and dice.random() < world.insight:
            added = REPAIR
        self._shown[f"{old} {added}"] = self._shown[old] | shown
        return self.replies.setdefault(prompt, f"Try this:\n```\n{old} {added}\n```")

    def begin_test(self, record):
        record.test_repeats, record.earlier_tests = self.design.repeats, self.earlier_tests

    def save(self, record):
        record.runs = len(self.runs)

    def improve(self, tasks=TASKS, max_runs=MAX_RUNS, record=None):
        self.design = design_of([Dataset("orders", make_tasks(tasks))], self.seed, max_runs, False)
        return improve(self, self.design, record or Improvement(), ["system_prompt"])

    def _run(self, evaluation, task, repeat):
        text = evaluation.edits.get("system_prompt", ORIGINAL)
        if (key := (text, task.task_id, repeat)) not in self.runs:
            self.runs[key] = EndedRun(outcome=self.outcome(*key), why="wrong_calls")
        return self.runs[key]

    def outcome(self, text, task_id, repeat):
        dice = random.Random(f"{self.seed} {self.attempt} {text} {task_id} {repeat}")
        if dice.random() < self._chance(text, task_id):
            return "passed"
        is_hidden = text != ORIGINAL and dice.random() < self.world.faults_hiding_failures
        return "error" if is_hidden else "failed"

    def _chance(self, text, task_id):
        world, dice = self.world, random.Random(f"{self.seed} {task_id}")
        mended = world.pass_rate + world.fault
        chance = dice.betavariate(4 * mended, 4 * (1 - mended))
        if world.memorises and task_id in self._shown[text]:
            return 1.0
        if world.churn and text != ORIGINAL:
            step = min(world.churn, chance, 1 - chance)
            return chance + random.Random(f"{self.seed} {text} {task_id}").choice([-step, step])
        if REPAIR in text:
            return chance
        kept = world.pass_rate / mended
        return chance * (dice.random() < kept if world.is_concentrated else kept)


def trial(world, seed):
    """The last attempt's result, or the first that says `improved`."""
    earlier = []
    for attempt in range(world.attempts):
        found = SimulatedRunner(world, seed, attempt, earlier).improve()
        assert found.runs <= MAX_RUNS
        if found.verdict == "improved":
            break
        earlier += [f"attempt {attempt}"] * (found.finalist is not None)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--all", action="store_true", help="The harder cases too.")
    options = parser.parse_args()
    print("| Truth | `improved` | With the repair | Gain in validation | Gain in the test | Runs |")
    print("|---|---|---|---|---|---|")
    for name, world in list(WORLDS.items())[: None if options.all else 3]:
        results = [trial(world, seed) for seed in range(options.trials)]
        improved = [found for found in results if found.verdict == "improved"]
        repaired = sum(REPAIR in found.edits["system_prompt"] for found in improved)
        tested = [found for found in results if found.test]
        gains = [
            (found.candidates[found.finalist - 1].validation_gain, found.gain) for found in tested
        ]
        figures = [f"{len(improved) / len(results):.1%}"]
        figures += [f"{repaired / len(results):.1%}" if world.fault else "-"]
        figures += [f"{100 * fmean(each):+.1f}" for each in zip(*gains, strict=True)] or ["-", "-"]
        runs = fmean(found.runs for found in results)
        print(f"| {name} | {' | '.join(figures)} | {runs:.0f} |", flush=True)


if __name__ == "__main__":
    main()
