"""The gates that `check` can apply, and what it answers."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.errors import Exit, SweepbenchError
from sweepbench.spec.grid.cell import Cell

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
# "unknown" means that the evidence is missing, so the gate neither holds nor is breached.
Status = Literal["passed", "failed", "unknown"]

_FRACTION = (1.0, "a fraction from 0 to 1, such as 0.05 for 5%")
# The highest value of each limit, and how to write one.
_LIMITS = {
    "min_pass_rate": _FRACTION,
    "max_p95_ms": (math.inf, "milliseconds, such as 30000"),
    "max_tool_failure_rate": _FRACTION,
    "max_cost_usd": (math.inf, "dollars for one run, such as 0.02"),
    "max_drop": _FRACTION,
    "max_cost_rise": (math.inf, "a fraction, such as 0.2 for a rise of 20%"),
}


@dataclass(frozen=True)
class Observed:
    """A figure that was held to a limit, with no test."""

    # The tasks that do not fit the model, and were counted as failed.
    unsupported: int = 0
    # If most tasks have no figure: how many have one, and how many there are.
    measured: tuple[int, int] | None = None


@dataclass(frozen=True)
class Tested:
    gap: Gap
    # The fewest tasks whose fall could be significant.
    tasks_needed: int
    unsupported: int


@dataclass(frozen=True)
class Shortfall:
    """So many of so many runs or tasks, which leave a gate without its evidence."""

    kind: Literal["unknown_scores", "unfinished_baseline", "unpaired_tasks", "few_shared_tasks"]
    part: int
    whole: int
    # Of unpaired tasks: how many there are for each reason.
    reasons: Mapping[Unpaired, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Corrected:
    """People's blind labels change the verdict. This is the interval of the corrected figure."""

    low: float
    high: float


# What a gate's result rests on, or what it lacks.
Basis = Observed | Tested | Shortfall | Corrected | Missing


@dataclass(frozen=True, kw_only=True)
class Gates:
    min_pass_rate: float | None = None
    max_p95_ms: float | None = None
    max_tool_failure_rate: float | None = None
    max_cost_usd: float | None = None
    min_scores: Mapping[str, float] = field(default_factory=dict)
    baseline: str | None = None
    max_drop: float | None = None
    max_cost_rise: float | None = None
    task_classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, (highest, form) in _LIMITS.items():
            value = getattr(self, name)
            if value is not None and not (math.isfinite(value) and 0 <= value <= highest):
                raise SweepbenchError(f"{_option(name)} is {value:g}. Give {form}.")
        for name in ("max_drop", "max_cost_rise"):
            if getattr(self, name) is not None and self.baseline is None:
                raise SweepbenchError(
                    f"{_option(name)} needs a sweep to compare with. Add --baseline SWEEP."
                )
        for name, least in self.min_scores.items():
            if not math.isfinite(least):
                raise SweepbenchError(f"--min-score {name} is {least:g}. Give a finite number.")
        if not self.min_scores and all(getattr(self, n) is None for n in (*_LIMITS, "baseline")):
            raise SweepbenchError(
                "There is nothing to check. Give --min-pass-rate, --max-p95-ms, "
                "--max-tool-failure-rate, --max-cost-usd, --min-score or --baseline."
            )


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True, kw_only=True)
class GateFigures:
    """One gate applied to one group of runs."""

    gate: str
    # The score that `min_score` is about.
    score: str | None = None
    # None for all cells, and for all classes.
    cell: Cell | None
    task_class: str | None = None
    status: Status
    passed: bool = field(init=False)
    value: float | None = None
    limit: float | None = None
    unscored: int
    p_corrected: float | None = None
    detectable_difference: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "passed", self.status == "passed")


@dataclass(frozen=True, kw_only=True)
class GateResult(GateFigures):
    basis: Basis


@dataclass(frozen=True, kw_only=True)
class Totals:
    """Over all that was checked; with a baseline, over the compared tasks. None is unknown."""

    tasks: int
    pass_rate: float | None
    cost_per_run_usd: float | None
    baseline_pass_rate: float | None = None
    baseline_cost_per_run_usd: float | None = None


def exit_code_of(results: Iterable[GateFigures]) -> Exit:
    statuses = {result.status for result in results}
    if "failed" in statuses:
        return Exit.GATE_FAILED
    return Exit.DONE if statuses == {"passed"} else Exit.INCOMPLETE
