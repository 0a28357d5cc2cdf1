"""Each gate's result in words. They hold no names, so Markdown can show them as they are."""

import math

from sweepbench.analysis.gating.gates import (
    Corrected,
    GateResult,
    Missing,
    Observed,
    Shortfall,
    Status,
    Tested,
    Unpaired,
)
from sweepbench.render.comparing.comparison import sensitivity
from sweepbench.render.numbers import counted, dollars, listed, p_text, percent, points, score_text

# What each limit's figure is called, and its unit.
_FIGURES = {
    "min_pass_rate": ("pass rate", "%"),
    "max_p95_ms": ("p95", " ms"),
    "max_tool_failure_rate": ("tool failure rate", "%"),
    "max_cost_usd": ("cost per run", " USD"),
    "max_drop": ("drop", " points"),
    "max_cost_rise": ("cost rise", "%"),
}
_RUN_AGAIN = "run both sweeps in full on the same tasks, or make a new baseline"
_NO_COST = (
    "the cost of some runs is unknown; give the model a `price`, see that its server reports "
    "usage, and have the agent call it"
)
_MISSING: dict[Missing, str] = {
    "scores": "nothing was scored",
    "score": "no run has a score of this name; add its scorer with `sweepbench rescore --scorer`",
    "tool_calls": "no tool call was seen in this cell",
    "tool_results": "the agent's protocol does not say whether its own tools failed",
    "cost": _NO_COST,
    "baseline_cost": f"in the baseline, {_NO_COST}",
    "costed_tasks": "most tasks fit only one sweep, and have no cost",
    "cell": f"the baseline has results here, and this sweep has no such cell; {_RUN_AGAIN}",
    "scored_pairs": f"no task is scored in both; {_RUN_AGAIN}",
}
_SHORTFALLS = {
    "unknown_scores": "the score is unknown for {0:,} of {runs}; `sweepbench report` says why",
    "unfinished_baseline": "the baseline has no result for {0:,} of {runs}; finish it with "
    "`sweepbench retry` or `resume`",
    "unpaired_tasks": "{0:,} of the baseline's {tasks} cannot be compared ({why}); " + _RUN_AGAIN,
    "few_shared_tasks": "the baseline scored only {0:,} of this sweep's {tasks}; " + _RUN_AGAIN,
}
_UNPAIRED: dict[Unpaired, str] = {
    "gone": "gone from this sweep",
    "changed": "changed in what they ask or check",
    "unscored_in_baseline": "not scored in the baseline",
    "unscored_in_candidate": "not scored in this sweep",
}


def message_of(result: GateResult) -> str:
    match result.basis:
        case Observed(unsupported, measured):
            message = _against_limit(result) + _unsupported(unsupported)
            if measured:
                message += f"; but only {measured[0]:,} of {measured[1]:,} tasks are scored"
            return message
        case Tested() as tested:
            return _test(tested, result.status) + _unsupported(tested.unsupported)
        case Corrected() as interval:
            return _corrected(result, interval)
        case Shortfall(kind, part, whole, reasons):
            why = [f"{count:,} {_UNPAIRED[reason]}" for reason, count in reasons.items()]
            runs, tasks = counted(whole, "run"), counted(whole, "task")
            return _SHORTFALLS[kind].format(part, runs=runs, tasks=tasks, why=why and listed(why))
        case missing:
            return _MISSING[missing]


def _against_limit(result: GateResult) -> str:
    """Shows as many decimals as it takes to tell the value from the limit."""
    assert result.value is not None and result.limit is not None
    if math.isinf(result.value):
        return "the cost rose from zero"
    if result.score is not None:
        mean, least = score_text(result.value), f"{result.limit:.12g}"
        if mean == score_text(result.limit):
            mean = f"{result.value:.12g}"
        return f"mean {mean}, must be at least {least}"
    label, unit = _FIGURES[result.gate]
    scale = 100 if unit in ("%", " points") else 1
    value, limit = max(0.0, result.value) * scale, result.limit * scale
    fewest = len(dollars(value).partition(".")[2]) if unit == " USD" else 1
    decimals = next((n for n in range(fewest, 13) if round(value, n) != round(limit, n)), fewest)
    bound = "at least" if result.gate.startswith("min") else "at most"
    return f"{label} {value:.{decimals}f}{unit}, must be {bound} {limit:.10g}{unit}"


def _corrected(result: GateResult, interval: Corrected) -> str:
    is_test = result.limit is None
    figure = (
        f"a change of {points(-(result.value or 0))} points" if is_test else _against_limit(result)
    )
    low, high = (-interval.high, -interval.low) if is_test else (interval.low, interval.high)
    said = f"blind labels change the verdict: corrected for the judge, {figure}"
    advice = "; review more runs, or adopt a better judge" if result.status == "unknown" else ""
    return f"{said} (95% interval {low * 100:z.0f} to {high * 100:z.0f}){advice}"


def _test(tested: Tested, status: Status) -> str:
    gap = tested.gap
    verdict = {
        "failed": "a regression",
        "unknown": "too few tasks fell to tell this from chance, which takes at least "
        f"{tested.tasks_needed}; add tasks, or accept such a fall with --max-drop",
        "passed": sensitivity(gap),
    }[status]
    change = f"{points(gap.difference)} points, p {p_text(gap.p_corrected)}"
    return f"{percent(gap.pass_rate_a)} to {percent(gap.pass_rate_b)} ({change}); {verdict}"


def _unsupported(tasks: int) -> str:
    return (
        f"; counted as failed: {counted(tasks, 'task')} that the model cannot fit" if tasks else ""
    )
