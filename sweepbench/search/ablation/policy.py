"""Which arms an ablation runs next. It is a pure function of the arms so far and their runs.

1. Screen: every run gets its own random subset of the distractors, all of one size.
2. Confirm: on fresh subsets, each suspect takes the place of one other distractor. Only this
   stage can blame a domain, so the luck that made it a suspect does not count against it.
   Another round follows only if the runs so far point clearly at somebody else.
3. Split: each culprit is tried with only its instructions, and with only its tools.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from sweepbench.search.ablation.evidence import ArmRun, difference, rank_suspects
from sweepbench.spec.grid.arm import Arm, Part
from sweepbench.stats.paired import Difference
from sweepbench.stats.significance import ALPHA, holm

RUNS_PER_ARM = 50
MOST_TASKS = 25
# With fewer, three suspects could not reach significance even if every task agreed.
FEWEST_TASKS = 8
SCREENS = 3
SUSPECTS_PER_ROUND = 3
MOST_ROUNDS = 3
PARTS: tuple[Part, ...] = get_args(Part)
# The score that earns another round, in standard errors. By chance, one of 40 harmless
# distractors reaches the first about one time in 10, and the second one time in 50.
_WORTH_A_SECOND_TRY = 2.75
_WORTH_SEEKING_ANOTHER = 3.3


@dataclass(frozen=True)
class Design:
    """What stays fixed throughout an ablation."""

    task_ids: tuple[str, ...]
    candidates: tuple[str, ...]
    # Distractors in each run.
    size: int
    # False if the sweep gave its distractors only one of their parts to begin with.
    has_both_parts: bool = True

    @property
    def repeats(self) -> int:
        return RUNS_PER_ARM // len(self.task_ids)

    @property
    def runs_per_arm(self) -> int:
        return self.repeats * len(self.task_ids)

    def room_for_suspects(self, culprits: int) -> int:
        """Enough others must be left to fill a subset."""
        return min(SUSPECTS_PER_ROUND, len(self.candidates) - self.size - culprits)


@dataclass(frozen=True)
class ArmTest:
    """An arm with a suspect, against the same subsets without it."""

    arm: Arm
    suspect: str
    difference: Difference
    # Corrected for the arms that were tested together.
    p_corrected: float

    @property
    def shows_harm(self) -> bool:
        return self.difference.value < 0 and self.p_corrected <= ALPHA


def next_arms(design: Design, arms: Sequence[Arm], runs: Sequence[ArmRun]) -> list[Arm]:
    """The arms to add once these have run. An empty list means that the ablation is over."""
    if not arms:
        return [Arm(draw=draw) for draw in range(1, SCREENS + 1)]
    guilty = [test for test in suspect_tests(arms, runs) if test.shows_harm]
    if suspects := _next_suspects(design, arms, runs, guilty):
        cleared = Arm(
            draw=max(arm.draw for arm in arms) + 1,
            without=(*(test.suspect for test in guilty), *suspects),
        )
        return [cleared, *(replace(cleared, suspect=name) for name in suspects)]
    split = (arm for test in guilty for arm in _split(test.arm))
    return [arm for arm in split if design.has_both_parts and arm not in arms]


def suspect_tests(arms: Sequence[Arm], runs: Sequence[ArmRun]) -> list[ArmTest]:
    """The test of each suspect, round by round."""
    whole = [arm for arm in arms if arm.suspect and not arm.part]
    draws = sorted({arm.draw for arm in whole})
    return [test for draw in draws for test in _tests([a for a in whole if a.draw == draw], runs)]


def part_tests(whole: Arm, arms: Sequence[Arm], runs: Sequence[ArmRun]) -> list[ArmTest]:
    return _tests([arm for arm in _split(whole) if arm in arms], runs)


def _split(whole: Arm) -> list[Arm]:
    return [replace(whole, part=part) for part in PARTS]


def _next_suspects(
    design: Design, arms: Sequence[Arm], runs: Sequence[ArmRun], guilty: Sequence[ArmTest]
) -> list[str]:
    last_draw = max(arm.draw for arm in arms)
    rounds, culprits = last_draw - SCREENS, [test.suspect for test in guilty]
    # A round that finds nobody is the last, unless it is the first. Where no distractor is to
    # blame there are thus at most two, and each blames one by chance at most ALPHA / 2 of the time.
    is_fruitless = rounds > 1 and not any(test.arm.draw == last_draw for test in guilty)
    if is_fruitless or rounds == MOST_ROUNDS or any(arm.part for arm in arms):
        return []
    ranked = rank_suspects(runs, design.candidates, culprits, design.room_for_suspects(len(guilty)))
    least = _WORTH_SEEKING_ANOTHER if guilty else _WORTH_A_SECOND_TRY
    if rounds and all(score < least for score in ranked.values()):
        return []
    return list(ranked)


def _tests(arms: Iterable[Arm], runs: Sequence[ArmRun]) -> list[ArmTest]:
    measured = [
        (arm, arm.suspect, found)
        for arm in arms
        if arm.suspect and (found := difference(runs, replace(arm, suspect=None, part=None), arm))
    ]
    corrected = holm([found.p_value for *_, found in measured])
    return [ArmTest(*each, p) for each, p in zip(measured, corrected, strict=True)]
