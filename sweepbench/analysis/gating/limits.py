"""The gates that hold each class of each cell to a fixed limit."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean, mean
from typing import Literal

from sweepbench.analysis.comparing.gaps import latency_p95
from sweepbench.analysis.comparing.sides import Results
from sweepbench.analysis.gating.gates import GateResult, Gates, Status
from sweepbench.analysis.numbers import counted
from sweepbench.db.reading.samples import Sample

Unit = Literal["%", " points", " ms", " USD"]

UNKNOWN_COST = (
    "the cost of some runs is unknown; give the model a `price`, and have the agent call it"
)


@dataclass(frozen=True)
class _Figure:
    label: str
    unit: Unit
    value: float | None
    # What is missing if the value is None.
    why_unknown: str = "nothing was scored"


def apply_limits(results: Results, gates: Gates) -> Iterator[GateResult]:
    for cell, samples in results.cells.items():
        by_class = defaultdict(list)
        for sample in samples:
            if not gates.task_classes or sample.task_class in gates.task_classes:
                by_class[sample.task_class].append(sample)
        calls_tools = any(sample.tool_calls for sample in samples)
        for task_class, group in sorted(by_class.items()):
            for gate, figure in _figures(group, calls_tools).items():
                if (limit := getattr(gates, gate)) is not None:
                    status, message = _judge(figure, limit, group, gate == "min_pass_rate")
                    yield GateResult(
                        gate=gate,
                        cell=cell,
                        task_class=task_class,
                        status=status,
                        value=figure.value,
                        limit=limit,
                        unscored=sum(sample.unscored for sample in group),
                        message=message,
                    )


def decided_pass_rate(samples: list[Sample]) -> float | None:
    """The mean of task means, where a task that does not fit has failed."""
    rates = [sample.decided_tally.rate for sample in samples if sample.decided]
    return float(mean(rates)) if rates else None


def mean_run_cost(samples: list[Sample]) -> float | None:
    """Over the scored runs. None if there is none, or if any cost is unknown."""
    scored = [sample for sample in samples if sample.scored]
    costs = [s.cost_per_run_usd for s in scored if s.cost_per_run_usd is not None]
    if not scored or len(costs) < len(scored):
        return None
    # Rounded, or a cost that equals its limit could exceed it in the last bit.
    return round(fmean(costs, [sample.scored for sample in scored]), 12)


def against(value: float, limit: float, unit: Unit, *, is_floor: bool = False) -> str:
    """Shows as many decimals as it takes to tell the value from the limit."""
    scale = 100 if unit in ("%", " points") else 1
    fewest = 4 if unit == " USD" else 1
    apart = (n for n in range(fewest, 13) if round(value * scale, n) != round(limit * scale, n))
    shown, bound = f"{value * scale:.{next(apart, fewest)}f}", "least" if is_floor else "most"
    return f"{shown}{unit}, must be at {bound} {limit * scale:.10g}{unit}"


def _figures(samples: list[Sample], cell_calls_tools: bool) -> dict[str, _Figure]:
    calls = sum(sample.tool_calls for sample in samples)
    failed = sum(sample.failed_tool_calls for sample in samples)
    # A class may need no tool. If the whole cell shows no call, its calls may just be unseen.
    failure_rate = failed / max(1, calls) if cell_calls_tools else None
    figures = {
        "max_p95_ms": _Figure("p95", " ms", latency_p95(samples)),
        "max_tool_failure_rate": _Figure(
            "tool failure rate", "%", failure_rate, "no tool call was seen in this cell"
        ),
        "max_cost_usd": _Figure("cost per run", " USD", mean_run_cost(samples), UNKNOWN_COST),
    }
    if not any(sample.scored for sample in samples):
        figures = {gate: _Figure(one.label, one.unit, None) for gate, one in figures.items()}
    return {"min_pass_rate": _Figure("pass rate", "%", decided_pass_rate(samples))} | figures


def _judge(
    figure: _Figure, limit: float, samples: list[Sample], is_pass_rate: bool
) -> tuple[Status, str]:
    if figure.value is None:
        return "unknown", figure.why_unknown
    message = f"{figure.label} {against(figure.value, limit, figure.unit, is_floor=is_pass_rate)}"
    if is_pass_rate and (unfit := sum(bool(sample.unsupported) for sample in samples)):
        message += f"; counted as failed: {counted(unfit, 'task')} that the model cannot fit"
    if figure.value < limit if is_pass_rate else figure.value > limit:
        return "failed", message
    measured = sum(bool(s.decided if is_pass_rate else s.scored) for s in samples)
    if 2 * measured < len(samples):
        return "unknown", f"{message}; but only {measured:,} of {len(samples):,} tasks are scored"
    return "passed", message
