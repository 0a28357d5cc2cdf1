"""The table that ends a run, and the layout that every table of cells shares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from sweepbench.db.connection import Database
from sweepbench.report.compare_text import SIMULATED
from sweepbench.report.lookup import require_sweep
from sweepbench.report.pairing import Cell
from sweepbench.report.rates import CellRate, Names, interval, read_rates
from sweepbench.report.terminal import percent, print_table, say


@dataclass(frozen=True)
class CellRow:
    cell: Cell
    figures: Sequence[object]
    task_class: str = ""


def print_summary(db: Database, sweep: str) -> None:
    found = require_sweep(db, sweep)
    rates = read_rates(db, found.name)
    print_rates(f"Pass rates of {found.name}", rates, Names(rates))
    if found.simulated:
        say(simulated_notice(rates), style="yellow")


def simulated_notice(rates: list[CellRate]) -> str:
    if all(rate.simulated for rate in rates):
        return SIMULATED
    return "Results marked as simulated say nothing about a real model."


def print_rates(title: str, rates: list[CellRate], names: Names) -> None:
    rows = [
        CellRow(r.cell, [percent(r.rate), interval(r.low, r.high), r.scored, r.unscored], r.group)
        for r in rates
    ]
    print_by_cell(title, ["pass rate", "95% CI", "scored", "left out"], rows, names)


def print_by_cell(title: str, headers: list[str], rows: Iterable[CellRow], names: Names) -> None:
    """Datasets and classes head their rows, since as columns they would not fit a terminal."""
    lines: list[Sequence[object]] = []
    ordered = sorted(rows, key=lambda row: (row.cell.dataset, row.task_class, row.cell))
    for headings, group in groupby(ordered, key=lambda row: _headings(row, names)):
        indent = "  " if headings else ""
        if headings:
            lines.append(["\n".join(headings), *[""] * (len(headers) + 1)])
        lines += [[indent + names.row(r.cell), r.cell.domain_count, *r.figures] for r in group]
    first = ", ".join(axis.removeprefix("distractor_") for axis in names.axes)
    print_table([first, "domains", *headers], lines, title=title, right=headers)


def _headings(row: CellRow, names: Names) -> list[str]:
    dataset = row.cell.dataset if len(names.datasets) > 1 else ""
    return [heading for heading in dict.fromkeys([dataset, row.task_class]) if heading]
