"""Holds a sweep to thresholds and to a baseline, for CI."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from sweepbench.analysis.cells import CELL_COLUMNS, split_cell
from sweepbench.analysis.comparing.caveats import Caveat, mixed_provenance
from sweepbench.analysis.comparing.compare import Gap, compare, sensitivity
from sweepbench.analysis.comparing.disagreement import why_compare_differs
from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.lookup import incompleteness, nearest, require_sweep
from sweepbench.analysis.numbers import p_text, percent, points
from sweepbench.analysis.overruled import overruled_warning
from sweepbench.analysis.reporting.goals import stopped_early_warning
from sweepbench.analysis.unused_model import unused_model_warning
from sweepbench.db.connection import Database
from sweepbench.errors import Exit, SweepbenchError
from sweepbench.spec.grid.cell import Cell

_ABOUT_PASS_RATES = {"baseline", "max_drop", "min_pass_rate"}


@dataclass(frozen=True, kw_only=True)
class Gates:
    min_pass_rate: float | None = None
    max_p95_ms: float | None = None
    max_tool_failure_rate: float | None = None
    baseline: str | None = None
    max_drop: float | None = None
    task_classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("min_pass_rate", "max_tool_failure_rate", "max_drop"):
            if (value := getattr(self, name)) is not None and not 0 <= value <= 1:
                raise SweepbenchError(
                    f"--{name.replace('_', '-')} is {value:g}. "
                    "Give a fraction from 0 to 1, such as 0.05 for 5%."
                )
        if self.max_p95_ms is not None and not 0 <= self.max_p95_ms < math.inf:
            raise SweepbenchError(
                f"--max-p95-ms is {self.max_p95_ms:g}. Give milliseconds, such as 30000."
            )
        if self.max_drop is not None and self.baseline is None:
            raise SweepbenchError("--max-drop needs a sweep to drop from. Add --baseline SWEEP.")
        given = (self.min_pass_rate, self.max_p95_ms, self.max_tool_failure_rate, self.baseline)
        if all(value is None for value in given):
            raise SweepbenchError(
                "There is nothing to check. Give --min-pass-rate, --max-p95-ms, "
                "--max-tool-failure-rate or --baseline."
            )


@dataclass(frozen=True, kw_only=True)
class GateResult:
    """One gate applied to one group of runs."""

    gate: str
    # None for all cells, and for all classes.
    cell: Cell | None
    task_class: str | None
    passed: bool
    value: float | None
    limit: float | None
    unscored: int
    message: str
    p_corrected: float | None = None
    detectable_difference: float | None = None

    @property
    def where(self) -> tuple[str, str]:
        task_class = "all classes" if self.task_class is None else self.task_class
        return str(self.cell or "all cells"), task_class


@dataclass(frozen=True, kw_only=True)
class Checked:
    sweep: str
    baseline: str | None
    simulated: bool
    # Why the results are not final, if they are not.
    incomplete: str | None
    # The name is a key of `check --json`.
    findings: list[GateResult]
    caveats: list[Caveat] = field(default_factory=list)

    @property
    def breaches(self) -> list[GateResult]:
        return [result for result in self.findings if not result.passed]

    @property
    def exit_code(self) -> Exit:
        """An incomplete sweep neither passes nor fails: its missing runs could change a result."""
        if self.incomplete:
            return Exit.INCOMPLETE
        return Exit.GATE_FAILED if self.breaches else Exit.DONE

    @property
    def passed(self) -> bool:
        return self.exit_code == Exit.DONE

    def __bool__(self) -> bool:
        """So that `assert sweepbench.check(...)` can fail."""
        return self.passed


@dataclass(frozen=True)
class _Figures:
    cell: Cell
    task_class: str
    scored: int
    unscored: int
    pass_rate: float | None
    latency_p95_ms: float | None
    tool_failure_rate: float | None


def check(db: Database, name: str, gates: Gates) -> Checked:
    sweep = require_sweep(db, name)
    # Read before the figures. In the other order, a sweep that finished between the two reads
    # could pass on the strength of only some of its runs.
    incomplete = incompleteness(db, sweep)
    figures = _read_figures(db, name, gates.task_classes)
    results = [result for group in figures for result in _thresholds(group, gates)]
    simulated, caveats = sweep.simulated, []
    if gates.baseline is not None:
        sides = Side(gates.baseline), Side(name)
        comparison = compare(db, *sides, alternative="worse", task_classes=gates.task_classes)
        results += [result for gap in comparison.gaps for result in _regressions(gap, gates)]
        simulated |= comparison.simulated
        caveats = [caveat for caveat in comparison.caveats if caveat.message != incomplete]
        breached = {r.gate for r in results if not r.passed and r.value is not None}
        caveats += why_compare_differs(db, gates.baseline, name, breached & _ABOUT_PASS_RATES)
    elif mixed := mixed_provenance(db, sweep):
        caveats = [Caveat("provenance", mixed)]
    for topic, warning in (
        ("model_unused", unused_model_warning(db, sweep.name)),
        ("stopped_early", stopped_early_warning(db, sweep.name)),
        ("overruled", overruled_warning(db, sweep)),
    ):
        if warning:
            caveats = list(dict.fromkeys([*caveats, Caveat(topic, warning)]))
    return Checked(
        sweep=name,
        baseline=gates.baseline,
        simulated=simulated,
        incomplete=incomplete,
        findings=results,
        caveats=caveats,
    )


def _read_figures(db: Database, sweep: str, task_classes: tuple[str, ...]) -> list[_Figures]:
    rows = map(split_cell, db.run(_FIGURES, sweep=sweep))
    figures = [_Figures(cell, *rest) for cell, rest in rows]
    if not figures:
        raise SweepbenchError(f"The sweep {sweep!r} has no jobs, so there is nothing to check.")
    known = sorted({group.task_class for group in figures})
    for name in task_classes:
        if name not in known:
            raise SweepbenchError(
                f"The sweep {sweep!r} has no task class named {name!r}.{nearest(name, known)}"
            )
    return [group for group in figures if not task_classes or group.task_class in task_classes]


def _thresholds(group: _Figures, gates: Gates) -> Iterator[GateResult]:
    for gate, label, value, unit in (
        ("min_pass_rate", "pass rate", group.pass_rate, "%"),
        ("max_p95_ms", "p95", group.latency_p95_ms, " ms"),
        ("max_tool_failure_rate", "tool failure rate", group.tool_failure_rate, "%"),
    ):
        if (limit := getattr(gates, gate)) is None:
            continue
        if not group.scored:
            passed, message = False, "nothing was scored"
        elif value is None:
            passed, message = True, "no tool was called"
        else:
            is_floor = gate.startswith("min")
            passed = value >= limit if is_floor else value <= limit
            message = f"{label} {_against(value, limit, unit, is_floor=is_floor)}"
        yield GateResult(
            gate=gate,
            cell=group.cell,
            task_class=group.task_class,
            passed=passed,
            value=value,
            limit=limit,
            unscored=group.unscored,
            message=message,
        )


def _regressions(gap: Gap, gates: Gates) -> Iterator[GateResult]:
    def result(gate: str, passed: bool, message: str, limit: float | None = None) -> GateResult:
        return GateResult(
            gate=gate,
            cell=gap.cell_b,
            task_class=gap.task_class,
            passed=passed,
            value=None if gap.difference is None else 0.0 - gap.difference,
            limit=limit,
            unscored=gap.unscored_b,
            message=message,
            p_corrected=gap.p_corrected,
            detectable_difference=gap.detectable_difference,
        )

    if gap.difference is None:
        yield result("baseline", False, "no identical task is scored in both sweeps")
        return
    change = (
        f"{percent(gap.pass_rate_a)} to {percent(gap.pass_rate_b)} "
        f"({points(gap.difference)} points, p {p_text(gap.p_corrected)})"
    )
    verdict = "a regression" if gap.significant else sensitivity(gap)
    yield result("baseline", not gap.significant, f"{change}; {verdict}")
    if (limit := gates.max_drop) is not None:
        drop = max(0.0, -gap.difference)
        yield result("max_drop", drop <= limit, f"drop {_against(drop, limit, ' points')}", limit)


def _against(value: float, limit: float, unit: str, *, is_floor: bool = False) -> str:
    """Shows as many decimals as it takes to tell the value from the limit."""
    scale = 1 if unit == " ms" else 100
    apart = (n for n in range(1, 10) if round(value * scale, n) != round(limit * scale, n))
    bound = "at least" if is_floor else "at most"
    return f"{value * scale:.{next(apart, 1)}f}{unit}, must be {bound} {limit * scale:.10g}{unit}"


_FIGURES = f"""
    SELECT
        {CELL_COLUMNS}, task_class,
        r.scored, r.unscored, r.pass_rate, m.latency_p95_ms, m.tool_failure_rate
    -- A full join, since Postgres then reads each view once and not once per row of the other.
    FROM (SELECT * FROM public.pass_rates_by_task_class WHERE sweep = %(sweep)s) AS r
    FULL JOIN (SELECT * FROM public.metrics_by_task_class WHERE sweep = %(sweep)s) AS m
        USING ({CELL_COLUMNS}, task_class)
    ORDER BY {CELL_COLUMNS}, task_class
"""
