"""What a gate's result rests on, or what it lacks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sweepbench.analysis.comparing.gaps import Gap

# Why a task of the baseline could not be compared.
Unpaired = Literal["gone", "changed", "unscored_in_baseline", "unscored_in_candidate"]
Missing = Literal[
    "score",
    "scores",
    "tool_calls",
    "tool_results",
    "cost",
    "baseline_cost",
    "costed_tasks",
    "cell",
    "scored_pairs",
]


@dataclass(frozen=True)
class Observed:
    """A figure that was held to a limit, with no test."""

    # The tasks that do not fit the model, and were counted as failed.
    unsupported: int = 0
    # If most tasks have no figure: how many have one, and how many there are.
    measured: tuple[int, int] | None = None


@dataclass(frozen=True)
class UnknownScores:
    unknown: int
    runs: int


@dataclass(frozen=True)
class Tested:
    gap: Gap
    # The fewest tasks whose fall could be significant.
    tasks_needed: int
    unsupported: int


@dataclass(frozen=True)
class UnfinishedBaseline:
    runs_without_result: int
    runs: int


@dataclass(frozen=True)
class UnpairedTasks:
    counts: Mapping[Unpaired, int]
    baseline_tasks: int


@dataclass(frozen=True)
class FewSharedTasks:
    shared: int
    candidate_tasks: int


Basis = (
    Observed
    | UnknownScores
    | Tested
    | UnfinishedBaseline
    | UnpairedTasks
    | FewSharedTasks
    | Missing
)
