"""The gates that hold each class of each cell to a fixed limit."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean, mean
from typing import Any

from sweepbench.analysis.cells import grouped
from sweepbench.analysis.comparing.gaps import latency_p95
from sweepbench.analysis.comparing.sides import Results
from sweepbench.analysis.gating.gates import (
    Basis,
    GateResult,
    Gates,
    Missing,
    Observed,
    Shortfall,
    Status,
)
from sweepbench.db.connection import Database
from sweepbench.db.reading.samples import Sample
from sweepbench.db.reading.scores import TaskScore, read_task_scores
from sweepbench.spec.grid.cell import Cell


def apply_limits(results: Results, gates: Gates) -> Iterator[GateResult]:
    for cell, samples in results.cells.items():
        calls_tools = any(sample.tool_calls for sample in samples)
        for group, result in _by_class(cell, samples, gates):
            for gate, figure in _figures(group, calls_tools).items():
                if (limit := getattr(gates, gate)) is not None:
                    status, basis = _hold_to_limit(figure, limit, group, gate == "min_pass_rate")
                    value = None if isinstance(figure, str) else figure
                    yield result(gate=gate, status=status, value=value, limit=limit, basis=basis)


def apply_min_score(db: Database, results: Results, gates: Gates, name: str) -> list[GateResult]:
    scores, limit = read_task_scores(db, results.sweep.name, name), gates.min_scores[name]
    # A task that has the score in any cell is held to it in all.
    held = {fingerprint for _, fingerprint in scores}
    asked: dict[str, Any] = {"gate": "min_score", "score": name, "limit": limit}
    gated = []
    for cell, samples in results.cells.items():
        for group, result in _by_class(cell, [s for s in samples if s.fingerprint in held], gates):
            found = [score for s in group if (score := scores.get((cell, s.fingerprint)))]
            value, status, basis = _hold_to_minimum(found, len(group), limit)
            gated.append(result(**asked, status=status, value=value, basis=basis))
    return gated or [GateResult(**asked, cell=None, status="unknown", unscored=0, basis="score")]


def _by_class(
    cell: Cell, samples: list[Sample], gates: Gates
) -> Iterator[tuple[list[Sample], Callable[..., GateResult]]]:
    """The samples of each class that is checked, and a function that makes a result for them."""
    for name, group in sorted(grouped(samples, lambda sample: sample.task_class).items()):
        if not gates.task_classes or name in gates.task_classes:
            unscored = sum(sample.unscored for sample in group)
            yield group, partial(GateResult, cell=cell, task_class=name, unscored=unscored)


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


def _hold_to_minimum(
    scores: list[TaskScore], tasks: int, limit: float
) -> tuple[float | None, Status, Basis]:
    means = [score.mean for score in scores if score.mean is not None]
    # Rounded, or a mean that equals its limit could miss it in the last bit.
    value = float(f"{fmean(means):.12g}") if means else None
    # An unknown score may have any value, so one is enough to leave the mean open.
    if unknown := sum(score.unknown for score in scores):
        runs = unknown + sum(score.scored for score in scores)
        return value, "unknown", Shortfall("unknown_scores", unknown, runs)
    if value is None:
        return None, "unknown", "scores"
    if value < limit:
        return value, "failed", Observed()
    if 2 * len(means) < tasks:
        return value, "unknown", Observed(measured=(len(means), tasks))
    return value, "passed", Observed()
