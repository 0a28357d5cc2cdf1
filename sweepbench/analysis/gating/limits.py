"""The gates that hold each class of each cell to a fixed limit."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean, mean

from sweepbench.analysis.comparing.gaps import latency_p95
from sweepbench.analysis.comparing.sides import Results
from sweepbench.analysis.gating.basis import (
    Basis,
    Missing,
    Observed,
)
from sweepbench.analysis.gating.gates import GateResult, Gates, Status
from sweepbench.db.reading.samples import Sample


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
                    status, basis = _hold_to_limit(figure, limit, group, gate == "min_pass_rate")
                    yield GateResult(
                        gate=gate,
                        cell=cell,
                        task_class=task_class,
                        status=status,
                        value=None if isinstance(figure, str) else figure,
                        limit=limit,
                        unscored=sum(sample.unscored for sample in group),
                        basis=basis,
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


def _figures(samples: list[Sample], cell_calls_tools: bool) -> dict[str, float | Missing]:
    """Each gate's figure, or else what it lacks."""
    rate, latency, cost = decided_pass_rate(samples), latency_p95(samples), mean_run_cost(samples)
    pass_rate: dict[str, float | Missing] = {"min_pass_rate": "scores" if rate is None else rate}
    if latency is None:
        unscored: Missing = "scores"
        others = ("max_p95_ms", "max_tool_failure_rate", "max_cost_usd")
        return pass_rate | dict.fromkeys(others, unscored)
    return {
        **pass_rate,
        "max_p95_ms": latency,
        # A class may need no tool. If the whole cell shows no call, its calls may just be unseen.
        "max_tool_failure_rate": _tool_failure_rate(samples) if cell_calls_tools else "tool_calls",
        "max_cost_usd": "cost" if cost is None else cost,
    }


def _tool_failure_rate(samples: list[Sample]) -> float | Missing:
    failed = [s.failed_tool_calls for s in samples if s.failed_tool_calls is not None]
    if len(failed) < len(samples):
        return "tool_results"
    return sum(failed) / max(1, sum(sample.tool_calls for sample in samples))


def _hold_to_limit(
    figure: float | Missing, limit: float, samples: list[Sample], is_pass_rate: bool
) -> tuple[Status, Basis]:
    if isinstance(figure, str):
        return "unknown", figure
    unsupported = sum(bool(sample.unsupported) for sample in samples) if is_pass_rate else 0
    if figure < limit if is_pass_rate else figure > limit:
        return "failed", Observed(unsupported)
    measured = sum(bool(s.decided if is_pass_rate else s.scored) for s in samples)
    if 2 * measured < len(samples):
        return "unknown", Observed(unsupported, (measured, len(samples)))
    return "passed", Observed(unsupported)
