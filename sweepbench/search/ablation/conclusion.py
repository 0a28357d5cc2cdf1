"""What a finished ablation has shown, claiming no more than its tests allow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sweepbench.search.ablation.evidence import ArmRun, difference
from sweepbench.search.ablation.policy import (
    SCREENS,
    SUSPECTS_PER_ROUND,
    ArmTest,
    Design,
    part_tests,
    suspect_tests,
)
from sweepbench.spec.grid.arm import Arm, Part
from sweepbench.stats.distributions import normal_quantile
from sweepbench.stats.paired import Difference
from sweepbench.stats.significance import ALPHA, POWER


@dataclass(frozen=True)
class Suspect:
    """A distractor that was tested on fresh runs."""

    domain: str
    is_culprit: bool
    # The pass rate with it (B) against that with another distractor in its place (A).
    effect: Difference
    p_corrected: float
    # The parts that do significant harm alone, and the effect of each part that was tried.
    by: list[Part]
    part_effects: dict[Part, Difference]
    # A failed run with it, of a task that passed without it.
    job_id: int | None


@dataclass(frozen=True)
class Conclusion:
    verdict: Literal["culprits", "length", "unclear"]
    suspects: list[Suspect]
    # Subsets without any suspect (B) against no distractors at all (A).
    length_effect: Difference | None
    # A distractor that lowers the pass rate by less than this could well have been missed.
    detectable_cost: float

    @property
    def culprits(self) -> list[str]:
        return [suspect.domain for suspect in self.suspects if suspect.is_culprit]


def conclude(
    design: Design, arms: Sequence[Arm], runs: Sequence[ArmRun], fall: float
) -> Conclusion:
    """`fall` is how far the pass rate fell in the sweep that is being explained."""
    latest = {test.suspect: test for test in suspect_tests(arms, runs)}
    tests = sorted(latest.values(), key=lambda test: test.difference.value)
    cleared = [arm for arm in arms if arm.without and not arm.suspect]
    length = difference(runs, None, cleared[-1])
    if length and length.p_value <= ALPHA:
        fall = max(fall, -length.value)
    detectable = _detectable_cost(design)
    nearly_confirmed = any(t.difference.value < 0 and t.difference.p_value <= ALPHA for t in tests)
    suspects = [_suspect(test, arms, runs) for test in tests]
    if any(test.shows_harm for test in tests):
        return Conclusion("culprits", suspects, length, detectable)
    # With no culprit, the prompt's length is blamed only if a culprit as large as the fall would
    # have been detected. That needs tasks which pass without distractors.
    control_passes = length is not None and length.rate_a >= detectable
    is_length = fall >= detectable and control_passes and not nearly_confirmed
    return Conclusion("length" if is_length else "unclear", suspects, length, detectable)


def _suspect(test: ArmTest, arms: Sequence[Arm], runs: Sequence[ArmRun]) -> Suspect:
    parts = {t.arm.part: t for t in part_tests(test.arm, arms, runs) if t.arm.part}
    cleared = replace(test.arm, suspect=None)
    failing_anyway = {run.task_id for run in runs if run.arm == cleared and not run.passed}
    failed = (run for run in runs if run.arm == test.arm and not run.passed)
    return Suspect(
        domain=test.suspect,
        is_culprit=test.shows_harm,
        effect=test.difference,
        p_corrected=test.p_corrected,
        by=[part for part, found in parts.items() if found.shows_harm],
        part_effects={part: found.difference for part, found in parts.items()},
        job_id=next((run.job_id for run in failed if run.task_id not in failing_anyway), None),
    )


def _detectable_cost(design: Design) -> float:
    """About the smallest cost that both stages catch four times in five, at the noisiest rates."""
    quantile, runs = normal_quantile, design.runs_per_arm
    margin = quantile(POWER)
    to_confirm = (quantile(1 - ALPHA / 2 / SUSPECTS_PER_ROUND) + margin) * math.sqrt(0.5 / runs)
    # To become a suspect, a culprit must outscore all but a few of the harmless distractors.
    rivals = quantile(max(0.5, 1 - SUSPECTS_PER_ROUND / len(design.candidates)))
    share = design.size / len(design.candidates)
    to_suspect = (rivals + margin) * 0.5 / math.sqrt(SCREENS * runs * share * (1 - share))
    return min(1.0, max(to_confirm, to_suspect))
