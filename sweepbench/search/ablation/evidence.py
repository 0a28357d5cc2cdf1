"""What an ablation's scored runs say: whom to suspect, and what a suspect costs."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from sweepbench.search.evidence import task_means
from sweepbench.spec.grid.arm import Arm
from sweepbench.stats.paired import Difference, Pair, paired_difference
from sweepbench.stats.rates import Tally


@dataclass(frozen=True)
class ArmRun:
    """One scored run of an ablation."""

    # None in the control, which has no distractors.
    arm: Arm | None
    task_id: str
    distractors: frozenset[str]
    passed: bool
    job_id: int = 0


def rank_suspects(
    runs: Sequence[ArmRun], candidates: Iterable[str], culprits: Collection[str], most: int
) -> dict[str, float]:
    """The candidates that go with failure most, each with how many standard errors that is.

    Each is weighed with the effect of the culprits and of those before it taken out, since a
    strong one would drown a weaker one. This only picks whom to test: it proves nothing.
    """
    runs = [run for run in runs if run.arm]
    failures = _centred([float(not run.passed) for run in runs], [run.task_id for run in runs])
    ranked: dict[str, float] = {}
    left = sorted(set(candidates) - set(culprits))
    while left and len(ranked) < most:
        known = {*culprits, *ranked}
        alike = [(run.arm and run.arm.draw, run.distractors & known) for run in runs]
        scores = _scores(runs, _centred(failures, alike))
        worst = max(left, key=scores.__getitem__)
        ranked[worst] = scores[worst]
        left.remove(worst)
    return ranked


def difference(runs: Sequence[ArmRun], a: Arm | None, b: Arm) -> Difference | None:
    """The pass rate in arm B against that in arm A. None if no task is scored in both."""
    in_a, in_b = _tallies(runs, a), _tallies(runs, b)
    pairs = [Pair(task, tally, in_b[task]) for task, tally in in_a.items() if task in in_b]
    return paired_difference(pairs) if pairs else None


def _tallies(runs: Sequence[ArmRun], arm: Arm | None) -> Mapping[str, Tally]:
    return task_means((run.task_id, run.passed) for run in runs if run.arm == arm).tallies


def _centred(values: Sequence[float], groups: Sequence[Hashable]) -> list[float]:
    """Each value less the mean of its group."""
    members = defaultdict(list)
    for value, group in zip(values, groups, strict=True):
        members[group].append(value)
    means = {group: fmean(each) for group, each in members.items()}
    return [value - means[group] for value, group in zip(values, groups, strict=True)]


def _scores(runs: Sequence[ArmRun], failures: Sequence[float]) -> dict[str, float]:
    """How each distractor's presence goes with failure. It is 0 where the runs cannot tell."""
    with_it = defaultdict(list)
    for run, failure in zip(runs, failures, strict=True):
        for name in run.distractors:
            with_it[name].append(failure)
    spread, scores = math.fsum(f * f for f in failures), defaultdict[str, float](float)
    for name, values in with_it.items():
        share = len(values) / len(runs)
        if spread and share < 1:
            scores[name] = math.fsum(values) / math.sqrt(spread * share * (1 - share))
    return scores
