"""The table that ends a run, and the layout that every table of cells shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from sweepbench.analysis.lookup import require_sweep
from sweepbench.db.connection import Database
from sweepbench.db.reading.rates import CellRate, read_rates
from sweepbench.db.reading.scores import MeanScore, read_mean_scores
from sweepbench.render.names import Names
from sweepbench.render.numbers import interval, percent, score_interval, score_text
from sweepbench.render.reporting.goals import STOPPED_EARLY, read_answers
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.render.text import simulated_notice
from sweepbench.render.warnings import unknown_scores, unused_model_warning
from sweepbench.spec.grid.cell import Cell

# The room that an 80-column terminal has for a name, beside the figures.
_WIDEST_NAME = 26


@dataclass(frozen=True)
class CellRow:
    cell: Cell
    figures: Sequence[object]
    task_class: str = ""


def print_summary(db: Database, sweep: str) -> None:
    found = require_sweep(db, sweep)
    rates = read_rates(db, found.name)
    names = Names(rates)
    answers = read_answers(db, found.name, names)
    for answer in answers:
        dataset = f"{answer.dataset}: " if len(names.datasets) > 1 else ""
        say(dataset + answer.claim, style="bold")
        if answer.evidence:
            say(f"  {answer.evidence}")
    if answers:
        say()
    print_rates(f"Pass rates of {found.name}", rates, names)
    print_scores(means := read_mean_scores(db, found.name), names)
    for sentence in unknown_scores(means):
        say(sentence, style="yellow")
    if found.simulated:
        say(simulated_notice(rates), style="yellow")
    if warning := unused_model_warning(db, found.name):
        say(warning, style="yellow")


def print_rates(title: str, rates: list[CellRate], names: Names) -> None:
    has_baseline = any(rate.doing_nothing_rate is not None for rate in rates)
    rows = []
    for rate in rates:
        shown = ("*" if rate.stopped_early else "") + percent(rate.rate)
        baseline = [percent(rate.doing_nothing_rate)] if has_baseline else []
        figures = [shown, interval(rate.low, rate.high), *baseline, rate.scored, rate.unscored]
        rows.append(CellRow(rate.cell, figures, rate.group))
    headers = ["pass rate", "95% CI", *["doing nothing"] * has_baseline, "scored", "left out"]
    print_by_cell(title, headers, rows, names)
    if any(rate.stopped_early for rate in rates):
        say(f"* {STOPPED_EARLY}", style="dim")


def print_scores(means: Sequence[MeanScore], names: Names) -> None:
    for name, of_name in groupby(means, lambda mean: mean.name):
        rows = [
            CellRow(
                m.cell, [score_text(m.mean), score_interval(m.low, m.high), m.scored, m.unknown]
            )
            for m in of_name
        ]
        say()
        print_by_cell(f"Score: {name}", ["mean", "95% CI", "scored", "unknown"], rows, names)


def print_by_cell(title: str, headers: list[str], rows: list[CellRow], names: Names) -> None:
    """Datasets, classes and long model names become headings, since as columns they won't fit."""
    is_crowded = any(len(names.row(row.cell)) > _WIDEST_NAME for row in rows)
    above = names.axes[:1] if is_crowded and len(names.axes) > 1 else []
    beside = names.axes[len(above) :]

    def headings(row: CellRow) -> list[str]:
        dataset = row.cell.dataset if len(names.datasets) > 1 else ""
        found = [*dict.fromkeys([dataset, row.task_class]), names.along(row.cell, above)]
        return list(filter(None, found))

    lines: list[Sequence[object]] = []
    ordered = sorted(rows, key=lambda row: (row.cell.dataset, row.task_class, row.cell))
    for heading, group in groupby(ordered, key=headings):
        if heading:
            lines.append(["\n".join(heading), *[""] * (len(headers) + 1)])
        for row in group:
            name = names.row(row.cell, without=above) or "control"
            lines.append([f"  {name}" if heading else name, row.cell.domain_count, *row.figures])
    first = ", ".join(axis.heading for axis in beside)
    print_table([first, "domains", *headers], lines, title=title, right=headers)
