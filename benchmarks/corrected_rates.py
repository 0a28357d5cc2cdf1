"""Coverage and width of rates corrected for the judge, with labels dealt as a review deals them.

python -m benchmarks.corrected_rates [VERDICTS.csv]

The file has the columns agent, task, people and judge. Each trial draws its tasks again, and takes
each of their rows for a run. Everything else here is simulated.
"""

import csv
import random
import sys
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

from sweepbench.review.dealing import Pile, deal
from sweepbench.stats.corrected import JudgedRun, corrected_gap, corrected_rate
from sweepbench.stats.rates import Tally, pass_rate

TRIALS = 400


def published(tasks, rng):
    """The runs, as their task, their true outcome and the judge's."""
    drawn = rng.choices(tasks, k=len(tasks))
    return [(task, *run) for task, runs in enumerate(drawn) for run in runs]


def simulated(rate, false_passes, false_failures, rng, tasks=100, repeats=3):
    """Tasks differ in difficulty. On half of them the judge errs alike on every repeat."""
    runs = []
    for task in range(tasks):
        chance, shared = rng.betavariate(2 * rate, 2 * (1 - rate)), rng.random()
        for _ in range(repeats):
            passed, luck = rng.random() < chance, shared if task % 2 else rng.random()
            runs.append((task, passed, luck >= false_failures if passed else luck < false_passes))
    return runs


def reviewed(sides, labels, rng):
    """Each side's runs, once that many in all have been dealt and labelled."""
    flat = [(group, *run) for group, side in enumerate(sides) for run in side]
    jobs = dict(zip(rng.sample(range(10**9), len(flat)), flat, strict=True))
    runs = {
        job: JudgedRun(task, judged, judged, group=group)
        for job, (group, task, _, judged) in jobs.items()
    }
    job = None
    for _ in range(labels):
        alike = defaultdict(list)
        for job_id, run in runs.items():
            alike[run.group, run.passed, run.judge_passed, run.is_sampled].append(job_id)
        job = deal([Pile(*kind, True, job_ids) for kind, job_ids in alike.items()], job)
        runs[job] = replace(runs[job], passed=jobs[job][2], is_sampled=True)
    return [[run for run in runs.values() if run.group == group] for group in range(len(sides))]


def rate_of(runs):
    by_task = defaultdict(list)
    for task, passed in runs:
        by_task[task].append(passed)
    return pass_rate(Tally(sum(each), len(each)) for each in by_task.values())


def coverage(found, truth):
    return f"{fmean(each.low <= truth <= each.high for each in found):.1%}"


def measure(name, draw, truth, labels):
    rng, judged, alone, corrected = random.Random(name), [], [], []
    for _ in range(TRIALS):
        runs = draw(rng)
        judged.append(rate_of((task, verdict) for task, _, verdict in runs))
        alone.append(rate_of(run[:2] for run in rng.sample(runs, labels)))
        corrected.append(corrected_rate(*reviewed([runs], labels, rng)))
    wide, narrow = (fmean(r.high - r.low for r in found) for found in (alone, corrected))
    print(
        f"{name}, {labels} labels: covers {coverage(corrected, truth)} "
        f"(the judge's own interval {coverage(judged, truth)}), width {narrow:.3f} "
        f"against {wide:.3f} for the labels alone, {1 - narrow / wide:.0%} narrower",
        flush=True,
    )


def main(verdicts=None):
    by_agent = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader(Path(verdicts).read_text().splitlines()) if verdicts else ():
        by_agent[row["agent"]][row["task"]].append((row["people"] == "1", row["judge"] == "1"))
    fair, favoured = partial(simulated, 0.6, 0.05, 0.05), partial(simulated, 0.6, 0.4, 0.02)
    lenient = partial(simulated, 0.6, 0.2, 0.02)
    for labels in (20, 50):
        for agent, tasks in by_agent.items():
            truth = fmean(fmean(passed for passed, _ in runs) for runs in tasks.values())
            measure(agent, partial(published, list(tasks.values())), truth, labels)
        measure("simulated, a fair judge", fair, 0.6, labels)
        measure("simulated, a model that the judge favours a little", lenient, 0.6, labels)
        measure("simulated, the model that the judge favours", favoured, 0.6, labels)
    rng = random.Random("gap")
    gaps = [corrected_gap(*reviewed([fair(rng), favoured(rng)], 50, rng)) for _ in range(TRIALS)]
    print(f"simulated, the gap between those equal models, 50 labels: covers {coverage(gaps, 0)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
