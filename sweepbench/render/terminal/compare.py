"""A comparison as tables and sentences."""

from collections.abc import Callable, Iterable
from operator import attrgetter

from sweepbench.analysis.comparing.compare import count_tasks
from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.render.comparing.caveats import Caveat
from sweepbench.render.comparing.comparison import (
    Comparison,
    change_line,
    nothing_significant,
    score_findings,
)
from sweepbench.render.comparing.tables import FLIP_COLUMNS, RATE_COLUMNS, SCORE_COLUMNS, Tables
from sweepbench.render.formats import to_json
from sweepbench.render.numbers import (
    UNKNOWN,
    counted,
    dollars,
    milliseconds,
    p_text,
    points,
)
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.render.text import SIMULATED

_MOST_FLIPS_EACH_WAY = 10


def print_comparison(comparison: Comparison) -> None:
    gaps, score, tables = comparison.gaps, comparison.score, Tables(comparison.gaps)
    first = score_findings(score) if score else [f"From A to B: {change_line(gaps[0])}"]
    say("\n".join(first), style="bold")
    say(f"A: {comparison.a}\nB: {comparison.b}")
    if tables.shared:
        say(f"In every row: {tables.shared}")
    if comparison.simulated:
        say(SIMULATED, style="yellow")
    say()
    if score:
        title = f"Mean {score.name}, on the tasks that have it on both sides"
        print_table(*tables.fill(score.gaps, SCORE_COLUMNS), title=title, right=SCORE_COLUMNS)
    else:
        _print_rates(gaps, tables)
        _print_costs(gaps, tables)
        _print_flips(comparison, tables)
        say("\n".join(["", *_findings(gaps), *comparison.top_causes]))
    print_caveats(comparison.caveats)


def comparison_json(comparison: Comparison) -> str:
    return to_json(comparison, indent=2)


def print_caveats(caveats: Iterable[Caveat]) -> None:
    for caveat in caveats:
        say(f"Note: {caveat.message}", style="yellow")


def _print_rates(gaps: list[Gap], tables: Tables) -> None:
    figures = RATE_COLUMNS | {
        "detectable": lambda gap: points(gap.detectable_difference).removeprefix("+"),
        "unscored": lambda gap: f"{gap.unscored_a} / {gap.unscored_b}",
    }
    table = tables.fill(gaps, {"class": lambda gap: gap.class_label, **figures})
    title = "Pass rates on the tasks that both sides have (gaps in points)"
    print_table(*table, title=title, right=figures)


def _print_costs(gaps: list[Gap], tables: Tables) -> None:
    figures = ["cost A", "cost B", "change", "p95 A", "p95 B", "change"]
    headers, rows = tables.fill(gaps, {"class": lambda gap: gap.class_label})
    for row, gap in zip(rows, gaps, strict=True):
        row += _change(gap.cost_per_run_usd_a, gap.cost_per_run_usd_b, dollars)
        row += _change(gap.latency_p95_ms_a, gap.latency_p95_ms_b, milliseconds)
    print_table(headers + figures, rows, title="\nCost per run and latency", right=figures)


def _change(a: float | None, b: float | None, shown: Callable[[float | None], str]) -> list[str]:
    return [shown(a), shown(b), f"{b / a - 1:+z.0%}" if a and b is not None else UNKNOWN]


def _print_flips(comparison: Comparison, tables: Tables) -> None:
    if not comparison.flips:
        say("\nNo task flipped.")
        return
    (worse, better), tasks = comparison.flips_each_way(), comparison.flipped_tasks
    title = f"\n{counted(tasks, 'task')} flipped: {count_tasks(worse)} worse in B"
    title += f", {count_tasks(better)} better"
    if both := count_tasks(worse) + count_tasks(better) - tasks:
        title += f" ({both} both ways, in different cells)"
    shown = worse[:_MOST_FLIPS_EACH_WAY] + better[:_MOST_FLIPS_EACH_WAY]
    names = {"class": attrgetter("task_class"), "task": attrgetter("task_id")}
    table = tables.fill(shown, {**names, **FLIP_COLUMNS, "failed job": attrgetter("failed_job_id")})
    print_table(*table, title=title)
    if hidden := len(comparison.flips) - len(shown):
        say(f"{hidden} more rows are not shown; --json lists them all.")
    say("`sweepbench show JOB_ID` prints a failed job's trace.")


def _findings(gaps: list[Gap]) -> list[str]:
    findings = [
        f"B is {'better' if gap.difference > 0 else 'worse'} than A by "
        f"{abs(gap.difference) * 100:.1f} points in {gap.cell_label}, {gap.class_label} "
        f"(p {p_text(gap.p_corrected)})."
        for gap in gaps
        if gap.significant and gap.difference
    ]
    return findings or [nothing_significant(gaps)]
