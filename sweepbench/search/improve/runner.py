"""What the procedure needs of a fleet, or of a simulation in its place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sweepbench.db.improvements import EndedRun
from sweepbench.records.improvement import Improvement, Texts
from sweepbench.search.improve.design import SplitTask

# A few faults only cost power. With more, a decision would rest on whichever runs got through.
_LEAST_SCORED = 0.8

# Each task's runs, in the order of their repeats.
Results = dict[SplitTask, list[EndedRun]]


class Stopped(Exception):
    """Nothing more can run until the user acts. The message says what is needed."""


class OutOfRuns(Stopped):
    """The search has used its share of `--max-runs`."""


class OutOfBudget(Stopped):
    """The search has used its share of the budget, or the test has used the rest."""


@dataclass(frozen=True)
class Evaluation:
    # Empty for the original.
    edits: Texts
    tasks: Sequence[SplitTask]
    repeats: int = 1
    is_control: bool = False


class Runner(Protocol):
    @property
    def has_own_agent(self) -> bool: ...

    def run(self, evaluations: Sequence[Evaluation], *, retry: bool = False) -> list[Results]:
        """A run is made only once. With `retry`, one that a fault has ended is taken up again."""

    def texts_of_agent(self, results: Results) -> Texts:
        """All that the original is told, given a few of its runs without distractors."""

    def propose(self, prompt: str, about: EndedRun) -> str:
        """The proposer's reply. The same prompt gets the same one."""

    def begin_test(self, record: Improvement) -> None:
        """Set `test_repeats` and `earlier_tests`, and save the record, all in one step."""

    def save(self, record: Improvement) -> None: ...


def why_too_few_scored(results: Results, least: float = _LEAST_SCORED) -> str | None:
    runs = [run for of_task in results.values() for run in of_task]
    faults = [run for run in runs if run.passed is None]
    if len(runs) - len(faults) >= least * len(runs):
        return None
    return f"{len(faults)} of {len(runs)} runs have no result ({faults[0].why})"
