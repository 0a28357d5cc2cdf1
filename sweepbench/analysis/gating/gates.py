"""The gates that `check` can apply, and what it answers."""

import math
from dataclasses import dataclass, field, fields
from typing import Literal

from sweepbench.analysis.comparing.caveats import Caveat
from sweepbench.errors import Exit, SweepbenchError
from sweepbench.spec.grid.cell import Cell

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


@dataclass(frozen=True, kw_only=True)
class Gates:
    min_pass_rate: float | None = None
    max_p95_ms: float | None = None
    max_tool_failure_rate: float | None = None
    max_cost_usd: float | None = None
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
        if all(getattr(self, one.name) is None for one in fields(self)[:-1]):
            raise SweepbenchError(
                "There is nothing to check. Give --min-pass-rate, --max-p95-ms, "
                "--max-tool-failure-rate, --max-cost-usd or --baseline."
            )


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True, kw_only=True)
class GateResult:
    """One gate applied to one group of runs."""

    gate: str
    # None for all cells, and for all classes.
    cell: Cell | None
    task_class: str | None = None
    status: Status
    passed: bool = field(init=False)
    value: float | None = None
    limit: float | None = None
    unscored: int
    # Made of figures and our own words only, so Markdown can show it as it is.
    message: str
    p_corrected: float | None = None
    detectable_difference: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "passed", self.status == "passed")

    @property
    def where(self) -> tuple[str, str]:
        task_class = "all classes" if self.task_class is None else self.task_class
        return str(self.cell or "all cells"), task_class


@dataclass(frozen=True, kw_only=True)
class Totals:
    """Over all that was checked; with a baseline, over the compared tasks. None is unknown."""

    tasks: int
    pass_rate: float | None
    cost_per_run_usd: float | None
    baseline_pass_rate: float | None = None
    baseline_cost_per_run_usd: float | None = None


@dataclass(frozen=True, kw_only=True)
class Checked:
    sweep: str
    baseline: str | None
    simulated: bool
    # Why the results are not final, if they are not.
    incomplete: str | None
    totals: Totals
    # The name is a key of `check --json`.
    findings: list[GateResult]
    caveats: list[Caveat] = field(default_factory=list)

    @property
    def breaches(self) -> list[GateResult]:
        return [result for result in self.findings if result.status == "failed"]

    @property
    def unknowns(self) -> list[GateResult]:
        return [result for result in self.findings if result.status == "unknown"]

    @property
    def exit_code(self) -> Exit:
        """An incomplete sweep neither passes nor fails: its missing runs could change a result."""
        return Exit.INCOMPLETE if self.incomplete else exit_code_of(self.findings)

    @property
    def passed(self) -> bool:
        return self.exit_code == Exit.DONE

    def __bool__(self) -> bool:
        """So that `assert sweepbench.check(...)` can fail."""
        return self.passed


def exit_code_of(results: list[GateResult]) -> Exit:
    statuses = {result.status for result in results}
    if "failed" in statuses:
        return Exit.GATE_FAILED
    return Exit.DONE if statuses == {"passed"} else Exit.INCOMPLETE
