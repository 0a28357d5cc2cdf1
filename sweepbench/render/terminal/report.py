"""A sweep's report as sentences and tables for the terminal."""

import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from textwrap import fill

from sweepbench.analysis.explaining.failures import FailureGroup
from sweepbench.analysis.reporting.choice import Contender
from sweepbench.analysis.reporting.rates import LENGTHS
from sweepbench.db.reading.cells import RowOfCell
from sweepbench.render.causes import LONGEST_SUBJECT, main_subjects
from sweepbench.render.numbers import counted, dollars, interval, milliseconds, percent
from sweepbench.render.reporting.findings import find_findings, method
from sweepbench.render.reporting.lead import find_lead, scope
from sweepbench.render.reporting.overview import DescribedOverview
from sweepbench.render.reporting.stresses import stress_tables
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.render.terminal.status import print_unknown_errors
from sweepbench.render.terminal.summary import CellRow, print_by_cell, print_rates, print_scores
from sweepbench.render.text import plain, shortened, simulated_notice

_WIDEST_PARAGRAPH = 100


def print_overview(overview: DescribedOverview) -> None:
    sweep = overview.sweep
    for place, sentence in enumerate(find_lead(overview)):
        _paragraph(str(sentence), style="" if place else "bold")
    spent = "cost unknown" if overview.spent_usd is None else f"{dollars(overview.spent_usd)} spent"
    judge = f", judged by {sweep.judge}" if sweep.judge else ""
    runs = f"{counted(overview.scored, 'run')} scored, {overview.unscored:,} left out"
    say(f"\nSweep {sweep.name}: {runs}, {spent}{judge}")
    simulated = sweep.simulated and simulated_notice(overview.rates)
    for warning in (simulated, *overview.warnings):
        if warning:
            _paragraph(warning, style="yellow")
    _print_choices(overview)
    print_failures("\nWhy runs fail", overview.failure_groups)
    _print_findings(overview)
    _print_stresses(overview)
    _print_rates(overview)
    print_scores(overview.scores, overview.names)
    _print_weak_tags(overview)
    _print_left_out(overview)
    if overview.metrics:
        _print_metrics(overview)
    say()
    _paragraph(f"{method(overview)} A dash means unknown.", style="dim")


def print_failures(title: str, groups: Sequence[FailureGroup]) -> None:
    rows: list[list[object]] = []
    for group in groups:
        rows.append([group.reason, group.runs, group.tasks, f"sweepbench show {group.job_ids[0]}"])
        for one in main_subjects(group):
            what = f"  {shortened(one.what, LONGEST_SUBJECT)}"
            rows.append([what, one.runs, one.tasks, f"sweepbench show {one.job_ids[0]}"])
    if rows:
        print_table(["what went wrong", "runs", "tasks", "example"], rows, title=title)


def _print_choices(overview: DescribedOverview) -> None:
    if (choice := overview.choice) is None:
        return
    figures = ["pass rate", "per run", "p95"]

    def row(one: Contender, mark: str = "") -> list[str]:
        shown = percent(one.rate.value), dollars(one.cost_per_run_usd), milliseconds(one.p95_ms)
        return [overview.names.set_up(one.set_up) + mark, *shown]

    where = (where := scope(overview, choice)) and f", {where}"
    # With one cell for each and nothing left out, it would repeat the pass rates.
    if choice.duels and (len(overview.rates) > len(choice.contenders) or overview.unscored):
        title = f"\nSet-ups on the same {counted(len(choice.leader.tallies), 'task')}{where}"
        print_table(["set-up", *figures], map(row, choice.contenders), title=title, right=figures)
    if classes := overview.choices_by_class:
        rows = [[name, *row(c.leader, "" if c.is_made else " ?")] for name, c in classes.items()]
        title = f"\nThe choice for each class{where}"
        print_table(["class", "set-up", *figures], rows, title=title, right=figures)
        if not all(own.is_made for own in classes.values()):
            say("? It leads, but the data cannot choose.", style="dim")


def _print_findings(overview: DescribedOverview) -> None:
    for dataset, findings in find_findings(overview).items():
        if key := [finding for finding in findings if finding.is_key]:
            say(f"\nFindings on {dataset}", style="bold")
        for finding in key:
            _paragraph(str(finding), first="- ", rest="  ")


def _print_stresses(overview: DescribedOverview) -> None:
    for one in stress_tables(overview):
        rows = [[r.name, *r.figures, *[r.example_job_id] * one.has_examples] for r in one.rows]
        figures = [*one.headers, *["job"] * one.has_examples]
        print_table(["", *figures], rows, title=f"\n{one.title}", right=figures)
        _paragraph(one.note, style="dim")


def _print_rates(overview: DescribedOverview) -> None:
    print_rates("\nPass rates", overview.rates, overview.names)
    if corrected := [
        CellRow(
            rate.cell, [percent(rate.rate), percent(found.value), interval(found.low, found.high)]
        )
        for rate in overview.rates
        if (found := overview.corrected.get(rate.cell))
    ]:
        title = "\nPass rates corrected for the judge, from blind labels"
        print_by_cell(title, ["uncorrected", "corrected", "95% CI"], corrected, overview.names)
    if len(overview.by_class) > len(overview.rates):
        print_rates("\nPass rates by task class", overview.by_class, overview.names)
    # If each cell has tasks of one length only, these would repeat its rate.
    if len(overview.by_length) > len({rate.cell for rate in overview.by_length}):
        for group, words in LENGTHS.items():
            rates = [replace(rate, group="") for rate in overview.by_length if rate.group == group]
            print_rates(f"\nPass rates by trajectory length: {words}", rates, overview.names)


def _print_weak_tags(overview: DescribedOverview) -> None:
    figures = ["tasks", "pass rate", "95% CI"]
    rows = [
        [
            *(overview.names.model(tag.model), tag.tag, tag.tasks),
            *(percent(tag.rate.value), interval(tag.rate.low, tag.rate.high)),
        ]
        for tag in overview.weak_tags
    ]
    if rows:
        title = "\nWeakest tags of each model, over all its cells"
        print_table(["model", "tag", *figures], rows, title=title, right=figures)


def _print_left_out(overview: DescribedOverview) -> None:
    rows = [
        [
            *(overview.names.model(one.model), one.outcome, one.reason, one.jobs),
            f"sweepbench show {one.example_job_id}",
        ]
        for one in overview.left_out
    ]
    if rows:
        headers = ["model", "outcome", "reason", "runs", "example"]
        print_table(headers, rows, title="\nLeft out of the cells' rates")
    print_unknown_errors(overview.unknown_errors)


def _print_metrics(overview: DescribedOverview) -> None:
    metrics, names = overview.metrics, overview.names
    has_classes = len(overview.by_class) > len(overview.rates)

    def table(title: str, columns: dict[str, Callable[[RowOfCell], object]]) -> None:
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
            "per run": lambda m: dollars(m.cost_usd and float(m.cost_usd / m.scored)),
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


def _paragraph(text: str, *, first: str = "", rest: str = "", style: str = "") -> None:
    """Wrapped in a terminal, and one line in a pipe."""
    line = " ".join(plain(text).split())
    width = min(shutil.get_terminal_size().columns, _WIDEST_PARAGRAPH)
    wrapped = fill(
        line, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
    say(wrapped if sys.stdout.isatty() else first + line, style=style)
