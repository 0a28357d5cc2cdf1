"""How often `check --baseline` stops an unchanged agent, and a worse one: seeded simulations.

    python -m benchmarks.gates [TRIALS]

The real gates and the real race decide, on results that are drawn as in `benchmarks.goals`.
"""

import random
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmarks.goals import draw
from sweepbench.analysis.comparing.gaps import measure_rows
from sweepbench.analysis.comparing.pairing import pair_sides
from sweepbench.analysis.comparing.sides import Results, Side
from sweepbench.analysis.gating.baseline import apply_baseline
from sweepbench.analysis.gating.gates import Gates, exit_code_of
from sweepbench.db.reading.samples import Sample
from sweepbench.db.reading.sweeps import FoundSweep
from sweepbench.db.searches import EndedJob
from sweepbench.errors import Exit
from sweepbench.search.best import Race
from sweepbench.search.simulation import simulate
from sweepbench.spec.grid.cell import Cell


@dataclass(frozen=True)
class Suite:
    tasks: int
    repeats: int
    classes: int = 1
    # One for each model. With several, they race under `goal: best`.
    rates: tuple[float, ...] = (0.8,)


SUITES = [
    *(Suite(tasks, repeats) for tasks in (3, 5, 10, 20, 50) for repeats in (1, 3)),
    *(Suite(n, repeats, classes) for n, classes in ((12, 3), (30, 10)) for repeats in (1, 3)),
]
RACES = [
    Suite(60, 1, rates=(0.8, 0.5)),
    Suite(60, 3, rates=(0.8, 0.65)),
    Suite(60, 3, rates=(0.8, 0.75)),
    Suite(30, 3, rates=(0.8, 0.7, 0.5, 0.3)),
]


def exit_codes(suite: Suite, trials: int, drop: float = 0.0) -> Counter[Exit]:
    """With a `drop`, each task's passes turn into failures so that the rate falls by that much."""
    cells = {Cell("tasks", f"m{n}", "react", 1): rate for n, rate in enumerate(suite.rates)}
    jobs, codes = suite.tasks * suite.repeats, Counter[Exit]()
    for trial in range(trials):
        dice = random.Random(f"gates {trial}")
        both = draw(dice, cells, suite.tasks, 2 * suite.repeats)
        before = {cell: runs[:jobs] for cell, runs in both.items()}
        after = {
            cell: [
                job._replace(outcome="failed") if dice.random() < drop / cells[cell] else job
                for job in runs[jobs:]
            ]
            for cell, runs in both.items()
        }
        pairing = pair_sides(_results(1, suite, before), _results(2, suite, after))
        results = apply_baseline(pairing, measure_rows(pairing, "worse"), Gates(baseline="1"))
        codes[exit_code_of(list(results))] += 1
    return codes


def _results(number: int, suite: Suite, outcomes: Mapping[Cell, Sequence[EndedJob]]) -> Results:
    looks = 1
    if len(outcomes) > 1:
        looks = len(Race().look_ends(suite.tasks * suite.repeats))
        jobs_run = simulate(Race(), outcomes).jobs_run
        outcomes = {cell: runs[: jobs_run[cell]] for cell, runs in outcomes.items()}
    cells = {
        cell: [_sample(suite, task, runs[task :: suite.tasks]) for task in range(suite.tasks)]
        for cell, runs in outcomes.items()
    }
    name = str(number)
    return Results(Side(name), FoundSweep(number, name, "finished", None, None, True), cells, looks)


def _sample(suite: Suite, task: int, runs: Sequence[EndedJob]) -> Sample:
    skipped = suite.repeats - len(runs)
    return Sample(
        identity=str(task),
        fingerprint=str(task),
        task_id=str(task),
        task_class=str(task % suite.classes),
        task_key=task,
        passed=sum(job.outcome == "passed" for job in runs),
        scored=len(runs),
        unscored=skipped,
        unsupported=0,
        skipped=skipped,
        skipped_by_goal=skipped > 0,
        cost_per_run_usd=None,
        latencies_ms=[],
        tool_calls=0,
        failed_tool_calls=0,
        served_models=[],
        failed_job_id=None,
        passed_job_id=None,
        prompt_tokens=[],
        simulated=True,
        is_control=True,
    )


def main(trials: int) -> None:
    print(f"Simulated, {trials} trials each: the shares that exit 1 and 3.")
    for suite in (*SUITES, *RACES):
        shares = []
        for name, drop in (("unchanged", 0.0), ("40 points worse", 0.4))[: 1 + (suite in SUITES)]:
            codes = exit_codes(suite, trials, drop)
            one, three = (codes[code] / trials for code in (Exit.GATE_FAILED, Exit.INCOMPLETE))
            shares.append(f"{name} {one:.1%} {three:.1%}")
        print(suite, *shares, sep="; ", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
