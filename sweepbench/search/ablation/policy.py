"""Which arms an ablation runs next. It is a pure function of the arms so far and their runs.

1. Screen: every run gets its own random subset of the distractors, all of one size.
2. Confirm: on fresh subsets, each suspect takes the place of one other distractor. Only this
   stage can blame a domain, so the luck that made it a suspect does not count against it.
   Another round follows only if the runs so far point clearly at somebody else.
3. Split: each culprit is tried with only its instructions, and with only its tools.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

from sweepbench.db.inputs.stored_study import StoredStudy
from sweepbench.search.ablation.evidence import ArmRun, difference, rank_suspects
from sweepbench.search.policy import CellResults, Decision, NewCell, Policy
from sweepbench.spec.domain_set import drawn_in_arm
from sweepbench.spec.grid.arm import ARM, Arm, Part
from sweepbench.spec.grid.axes import AxisValue
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.study import Study
from sweepbench.spec.task import Task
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
_SCORE_FOR_A_RETRY = 2.75
_SCORE_FOR_ANOTHER_CULPRIT = 3.3
# A few errors only cost power. With more, a decision would rest on whichever runs got through.
_LEAST_SCORED = 0.8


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


@dataclass(frozen=True, eq=False)
class AblationPolicy(Policy):
    """Its sweep has a control, and a cell for each arm. All arms have one domain count."""

    study: Study | StoredStudy

    noun = "the ablation"
    skip_reason = "ablation"
    skip_detail = "the ablation was over without it"

    @cached_property
    def design(self) -> Design:
        own = len(next(iter(self._tasks.values())).domains)
        return Design(
            task_ids=tuple(self._tasks),
            candidates=self.study.resources.distractors,
            size=int(self.study.spec.domain_counts[-1]) - own,
            has_both_parts=self.study.spec.distractor_parts == ("both",),
        )

    @cached_property
    def arms(self) -> list[Arm]:
        """Those that have been added. They stay, whatever is retried or labelled later."""
        return [Arm.of(each.value) for each in self.study.spec.axes[ARM]]

    @cached_property
    def _tasks(self) -> dict[str, Task]:
        return {task.task_id: task for task in self.study.datasets[0].tasks}

    def search_of(self, cell: Cell) -> Hashable:
        return None

    def decide(self, cells: Sequence[CellResults]) -> Decision:
        if unfinished := {one.cell: 1 for one in cells if not one.is_complete}:
            return Decision(unfinished)
        runs = self.scored_runs(cells)
        is_cancelled = any(job.outcome == "cancelled" for one in cells for job in one.ended)
        if is_cancelled or not self.has_enough(runs):
            return Decision()  # `resume` or `retry` has it decide again.
        like = next(one.cell for one in cells if not one.is_control)
        new = [NewCell(like, ARM, axis_value(a)) for a in next_arms(self.design, self.arms, runs)]
        return Decision({each.cell: 1 for each in new}, new_cells=new)

    def scored_runs(self, cells: Sequence[CellResults]) -> list[ArmRun]:
        resources, spec, runs = self.study.resources, self.study.spec, []
        by_label = {one.cell.spec_axes.get(ARM): one for one in cells}
        for arm in (None, *self.arms):
            one = by_label[arm.label if arm else None]
            for job in sorted(one.ended, key=lambda job: (job.task_id, job.repeat)):
                if job.outcome in ("passed", "failed"):
                    where = (self._tasks[job.task_id], one.cell.domain_count, job.repeat)
                    drawn = frozenset(drawn_in_arm(arm, resources, spec, *where) if arm else ())
                    runs.append(ArmRun(arm, job.task_id, drawn, job.outcome == "passed", job.id))
        return runs

    def has_enough(self, runs: Sequence[ArmRun]) -> bool:
        scored, least = Counter(run.arm for run in runs), _LEAST_SCORED * self.design.runs_per_arm
        return all(scored[arm] >= least for arm in (None, *self.arms))


def next_arms(design: Design, arms: Sequence[Arm], runs: Sequence[ArmRun]) -> list[Arm]:
    """The arms to add once these have run. An empty list means that the ablation is over."""
    if not arms:
        return [Arm(draw=draw) for draw in range(1, SCREENS + 1)]
    confirmed = [test for test in suspect_tests(arms, runs) if test.shows_harm]
    if suspects := _next_suspects(design, arms, runs, confirmed):
        cleared = Arm(
            draw=max(arm.draw for arm in arms) + 1,
            without=(*(test.suspect for test in confirmed), *suspects),
        )
        return [cleared, *(replace(cleared, suspect=name) for name in suspects)]
    split = (arm for test in confirmed for arm in _split(test.arm))
    return [arm for arm in split if design.has_both_parts and arm not in arms]


def axis_value(arm: Arm) -> AxisValue:
    return AxisValue(label=arm.label, value=arm.stored)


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
    design: Design, arms: Sequence[Arm], runs: Sequence[ArmRun], confirmed: Sequence[ArmTest]
) -> list[str]:
    last_draw = max(arm.draw for arm in arms)
    rounds, culprits = last_draw - SCREENS, [test.suspect for test in confirmed]
    # A round that finds nobody is the last, unless it is the first. Where no distractor is to
    # blame there are thus at most two, and each blames one by chance at most ALPHA / 2 of the time.
    found_nobody = rounds > 1 and not any(test.arm.draw == last_draw for test in confirmed)
    if found_nobody or rounds == MOST_ROUNDS or any(arm.part for arm in arms):
        return []
    room = design.room_for_suspects(len(culprits))
    ranked = rank_suspects(runs, design.candidates, culprits, room)
    least = _SCORE_FOR_ANOTHER_CULPRIT if confirmed else _SCORE_FOR_A_RETRY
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
