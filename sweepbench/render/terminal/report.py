"""A sweep's report as sentences and tables for the terminal."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from textwrap import fill

from sweepbench.analysis.reporting.overview import by_model
from sweepbench.db.reading.rates import LENGTHS
from sweepbench.db.reading.summaries import Metrics, Setback
from sweepbench.render.numbers import counted, dollars, interval, milliseconds, percent
from sweepbench.render.reporting.findings import find_findings, method
from sweepbench.render.reporting.headline import find_headline
from sweepbench.render.reporting.overview import DescribedOverview
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.render.terminal.status import print_unknown_errors
from sweepbench.render.terminal.summary import CellRow, print_by_cell, print_rates, print_scores
from sweepbench.render.text import plain, shortened, simulated_notice

_MOST_EXAMPLES = 10
_LONGEST_DETAIL = 300
_WIDEST_PARAGRAPH = 100


def print_overview(overview: DescribedOverview) -> None:
    sweep = overview.sweep
    say(f"Sweep {sweep.name}", style="bold")
    spent = "cost unknown" if overview.spent_usd is None else f"{dollars(overview.spent_usd)} spent"
    judge = f", judged by {sweep.judge}" if sweep.judge else ""
    say(f"{counted(overview.scored, 'run')} scored, {overview.unscored:,} left out, {spent}{judge}")
    simulated = sweep.simulated and simulated_notice(overview.rates)
    for warning in (simulated, *overview.warnings):
        if warning:
            _paragraph(warning, style="yellow")
    _print_findings(overview)
    _print_rates(overview)
    print_scores(overview.scores, overview.names)
    _print_weak_tags(overview)
    _print_missed_criteria(overview)
    _print_setbacks(overview)
    if overview.metrics:
        _print_metrics(overview)
    _print_examples(overview)


def _print_findings(overview: DescribedOverview) -> None:
    if headline := find_headline(overview):
        say()
        _paragraph(headline.claim, style="bold")
        _paragraph(headline.evidence)
    for dataset, findings in find_findings(overview).items():
        say(f"\nFindings on {dataset}", style="bold")
        for finding in findings:
            _paragraph(str(finding), first="- ", rest="  ")
    say()
    _paragraph(f"{method(overview)} A dash means unknown.")


def _print_rates(overview: DescribedOverview) -> None:
    print_rates("\nPass rates", overview.rates, overview.names)
    if len(overview.by_class) > len(overview.rates):
        print_rates("\nPass rates by task class", overview.by_class, overview.names)
    for group, words in LENGTHS.items():
        if rates := [replace(r, group="") for r in overview.by_length if r.group == group]:
            print_rates(f"\nPass rates by trajectory length: {words}", rates, overview.names)


def _print_weak_tags(overview: DescribedOverview) -> None:
    figures = ["tasks", "pass rate", "95% CI", "left out"]
    rows = [
        [
            *(overview.names.model(tag.model), tag.tag, tag.tasks),
            *(percent(tag.rate.value), interval(tag.rate.low, tag.rate.high), tag.unscored),
        ]
        for tag in overview.weak_tags
    ]
    if rows:
        title = "\nWeakest tags of each model, over all its cells"
        print_table(["model", "tag", *figures], rows, title=title, right=figures)


def _print_missed_criteria(overview: DescribedOverview) -> None:
    rows = [
        [one.dataset, shortened(one.criterion, _LONGEST_DETAIL), one.missed, one.judged]
        for one in overview.missed_criteria[:_MOST_EXAMPLES]
    ]
    if rows:
        headers = ["dataset", "criterion", "missed", "of"]
        print_table(headers, rows, title="\nCriteria missed most often")


def _print_setbacks(overview: DescribedOverview) -> None:
    def model(setback: Setback) -> str:
        return overview.names.model(setback.cell.model)

    if failures := by_model(overview.failures):
        rows = [[model(s), s.reason, s.jobs, _command(s)] for s in failures]
        print_table(["model", "reason", "runs", "example"], rows, title="\nFailure reasons")
    if left_out := by_model(overview.left_out):
        rows = [[model(s), s.outcome, s.reason, s.jobs, _command(s)] for s in left_out]
        headers = ["model", "outcome", "reason", "runs", "example"]
        print_table(headers, rows, title="\nLeft out of every rate")
    print_unknown_errors(overview.unknown_errors)


def _print_metrics(overview: DescribedOverview) -> None:
    metrics, names = overview.metrics, overview.names
    has_classes = len(overview.by_class) > len(overview.rates)

    def table(title: str, columns: dict[str, Callable[[Metrics], object]]) -> None:
        rows = [
            CellRow(m.cell, [f(m) for f in columns.values()], m.task_class if has_classes else "")
            for m in metrics
        ]
        print_by_cell(f"\n{title}", list(columns), rows, names)

    table(
        "Latency and the agent's cost, of scored runs",
        {
            "p50": lambda m: milliseconds(m.latency_p50_ms),
            "p95": lambda m: milliseconds(m.latency_p95_ms),
            "per run": lambda m: dollars(m.cost_per_run_usd),
            "per pass": lambda m: dollars(m.cost_per_success_usd),
        },
    )
    if any(m.tool_failure_rate is not None or m.tool_recall is not None for m in metrics):
        table(
            "Tool calls",
            {
                "failed": lambda m: percent(m.tool_failure_rate),
                "precision": lambda m: percent(m.tool_precision),
                "recall": lambda m: percent(m.tool_recall),
                "efficiency": lambda m: percent(m.efficiency),
            },
        )
    if any(m.refusal_rate is not None for m in metrics):
        table("Tasks that should be refused", {"refused": lambda m: percent(m.refusal_rate)})


def _print_examples(overview: DescribedOverview) -> None:
    """Each model's commonest failure, then each one's second commonest, and so on."""
    ranked = [
        (rank, setback)
        for _, setbacks in groupby(by_model(overview.failures), key=lambda s: s.cell.model)
        for rank, setback in enumerate(setbacks)
    ]
    if ranked:
        say("\nSome failed runs", style="bold")
    for _, setback in sorted(ranked, key=lambda pair: pair[0])[:_MOST_EXAMPLES]:
        where = f"{setback.example_task_id} ({overview.names.whole(setback.cell)})"
        detail = shortened(setback.example_detail or "", _LONGEST_DETAIL)
        _paragraph(f"{where}: {setback.reason}. {detail}", first="- ", rest="  ")
        say(f"  {_command(setback)}", style="cyan")


def _command(setback: Setback) -> str:
    return f"sweepbench show {setback.example_job_id}"


def _paragraph(text: str, *, first: str = "", rest: str = "", style: str = "") -> None:
    """Wrapped in a terminal, and one line in a pipe."""
    line = " ".join(plain(text).split())
    width = min(shutil.get_terminal_size().columns, _WIDEST_PARAGRAPH)
    wrapped = fill(
        line, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
    say(wrapped if sys.stdout.isatty() else first + line, style=style)
