"""A report as `report --json` prints it."""

from typing import Any

from sweepbench.analysis.comparing.gaps import latency_p95, mean_cost
from sweepbench.analysis.reporting.choice import Choice, Contender
from sweepbench.db.reading.rates import CellRate
from sweepbench.render.reporting.choices import why
from sweepbench.render.reporting.findings import find_findings
from sweepbench.render.reporting.lead import find_lead
from sweepbench.render.reporting.overview import DescribedOverview

Record = dict[str, Any]


def as_record(overview: DescribedOverview) -> Record:
    choice, findings = overview.choice, find_findings(overview)
    return {
        "sweep": overview.sweep.name,
        "simulated": overview.sweep.simulated,
        "spent_usd": overview.spent_usd,
        "summary": list(map(str, find_lead(overview))),
        "choice": _choice(overview, choice),
        "set_ups": list(map(_contender, choice.contenders if choice else ())),
        "classes": [
            {"task_class": name, "choice": _choice(overview, own), "leader": _contender(own.leader)}
            for name, own in overview.choices_by_class.items()
        ],
        "cells": [_cell(overview, rate) for rate in overview.rates],
        "failures": overview.failure_groups,
        "left_out": overview.left_out,
        "scores": overview.scores,
        "faults": overview.faults,
        "wordings": overview.wordings,
        "findings": {dataset: list(map(str, found)) for dataset, found in findings.items()},
        "warnings": overview.warnings,
    }


def _choice(overview: DescribedOverview, choice: Choice | None) -> Record | None:
    if choice is None or not choice.is_made:
        return None
    return _contender(choice.leader) | {"why": why(choice, overview.names)}


def _contender(one: Contender) -> Record:
    return {
        "model": one.set_up.model,
        "agent": one.set_up.agent,
        "axes": one.set_up.spec_axes,
        "tasks": len(one.tallies),
        "unfit_tasks": one.unfit_tasks,
        "pass_rate": one.rate.value,
        "ci_low": one.rate.low,
        "ci_high": one.rate.high,
        "cost_per_run_usd": one.cost_per_run_usd,
        "latency_p95_ms": one.p95_ms,
    }


def _cell(overview: DescribedOverview, rate: CellRate) -> Record:
    """Its keys are named as the views' columns are."""
    scored = [sample for sample in overview.samples[rate.cell] if sample.scored]
    corrected = overview.corrected.get(rate.cell)
    return rate.cell.columns | {
        "simulated": rate.simulated,
        "is_control": rate.is_control,
        "stopped_early": rate.stopped_early,
        "tasks": rate.tasks,
        "scored": rate.scored,
        "passed": sum(sample.passed for sample in scored),
        "unscored": rate.unscored,
        "pass_rate": rate.rate,
        "ci_low": rate.low,
        "ci_high": rate.high,
        "corrected_pass_rate": corrected and corrected.value,
        "corrected_low": corrected and corrected.low,
        "corrected_high": corrected and corrected.high,
        "cost_per_run_usd": mean_cost(scored),
        "latency_p95_ms": latency_p95(scored),
    }
