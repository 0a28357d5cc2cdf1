"""What some runs of one cell say about its pass rate."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from sweepbench.db.searches import EndedJob
from sweepbench.stats.rates import Tally, effective_sample_size

# Outcomes that are no fault of the model's, and that might have been passes.
FAULTS = frozenset({"error", "unjudged"})
_COUNTED = FAULTS | {"passed", "failed"}


@dataclass(frozen=True)
class TaskMeans:
    """Each task's share of passes. The task is the sample, as it is in every report."""

    tallies: Mapping[str, Tally]

    @cached_property
    def by_task(self) -> dict[str, float]:
        return {task: tally.passed / tally.scored for task, tally in self.tallies.items()}

    @cached_property
    def runs(self) -> int:
        return sum(tally.scored for tally in self.tallies.values())

    @cached_property
    def rate(self) -> float:
        """Needs at least one run."""
        # Rounded, or nine thirds over thirty tasks would fall just short of 0.1.
        return round(math.fsum(self.by_task.values()) / len(self.by_task), 12)

    @cached_property
    def effective_size(self) -> float:
        return effective_sample_size(list(self.tallies.values()))


class Evidence:
    """Unsupported and cancelled jobs say nothing about a pass rate, and are left out."""

    def __init__(self, jobs: Iterable[EndedJob]) -> None:
        self._outcomes = [(job.task_id, job.outcome) for job in jobs if job.outcome in _COUNTED]
        self.runs = len(self._outcomes)
        self.faults = sum(outcome in FAULTS for _, outcome in self._outcomes)

    @cached_property
    def at_best(self) -> TaskMeans:
        """With every fault counted as a pass. Only this may be held against a model."""
        return task_means((task, outcome != "failed") for task, outcome in self._outcomes)

    @cached_property
    def at_worst(self) -> TaskMeans:
        """With every fault counted as a failure. Only this may be held against its rivals."""
        if not self.faults:
            return self.at_best
        return task_means((task, outcome == "passed") for task, outcome in self._outcomes)

    @cached_property
    def scored(self) -> TaskMeans:
        """Without the faults, as the views give the rate."""
        if not self.faults:
            return self.at_best
        return task_means((task, o == "passed") for task, o in self._outcomes if o not in FAULTS)


def task_means(passes: Iterable[tuple[str, bool]]) -> TaskMeans:
    by_task: dict[str, list[bool]] = {}
    for task, passed in passes:
        by_task.setdefault(task, []).append(passed)
    return TaskMeans({task: Tally(sum(runs), len(runs)) for task, runs in by_task.items()})
