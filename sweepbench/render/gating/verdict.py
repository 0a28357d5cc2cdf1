"""The first line of `check` and `compare`: what became of the pass rate and of the cost."""

from collections.abc import Callable

from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.errors import Exit
from sweepbench.render.gating.checked import Checked
from sweepbench.render.numbers import counted, dollars, percent, points

_OUTCOMES = {Exit.DONE: "Passed", Exit.GATE_FAILED: "Failed", Exit.INCOMPLETE: "Cannot tell"}

# Markdown puts names in code spans. It does so with money too, since GitHub reads the text between
# two dollar signs as mathematics.
Quote = Callable[[str], str]


def verdict_line(checked: Checked, quote: Quote = str) -> str:
    outcome = "Incomplete" if checked.incomplete else _OUTCOMES[checked.exit_code]
    totals, subject = checked.totals, quote(checked.sweep)
    if checked.baseline is None:
        cost = quote(_known(totals.cost_per_run_usd, dollars))
        figures = f"Pass rate {_known(totals.pass_rate, percent)}; cost per run {cost}."
    else:
        subject += f" against {quote(checked.baseline)}"
        rates = totals.baseline_pass_rate, totals.pass_rate
        costs = totals.baseline_cost_per_run_usd, totals.cost_per_run_usd
        figures = _changes(totals.tasks, rates, costs, quote)
    return f"{outcome}: {subject}. {figures}"


def change_line(gap: Gap, quote: Quote = str) -> str:
    costs = gap.cost_per_run_usd_a, gap.cost_per_run_usd_b
    return _changes(gap.tasks, (gap.pass_rate_a, gap.pass_rate_b), costs, quote)


def count_of_checks(checked: Checked) -> str:
    text = f"{len(checked.breaches)} of {counted(len(checked.findings), 'check')} failed"
    text += " so far" if checked.incomplete else ""
    if checked.unknowns:
        text += f", and the evidence is missing for {len(checked.unknowns)}"
    return f"{text}."


def _changes(
    tasks: int,
    rates: tuple[float | None, float | None],
    costs: tuple[float | None, float | None],
    quote: Quote,
) -> str:
    rate, cost = _from_to(rates, percent), quote(_from_to(costs, dollars))
    if rates[0] is not None and rates[1] is not None:
        rate += f" ({points(rates[1] - rates[0])} points) on {counted(tasks, 'task')}"
    if costs[0] and costs[1] is not None:
        cost += f" ({costs[1] / costs[0] - 1:+z.0%})"
    return f"Pass rate {rate}; cost per run {cost}."


def _from_to(values: tuple[float | None, float | None], shown: Callable[[float], str]) -> str:
    if values == (None, None):
        return "unknown"
    return " to ".join(_known(value, shown) for value in values)


def _known(value: float | None, shown: Callable[[float], str]) -> str:
    return "unknown" if value is None else shown(value)
