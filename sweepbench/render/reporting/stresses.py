"""A report's tables on faults and wordings, for both the terminal and the page."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sweepbench.render.numbers import UNKNOWN, counted, interval, percent
from sweepbench.render.reporting.overview import DescribedOverview
from sweepbench.spec.grid.axes import PARAPHRASE
from sweepbench.spec.grid.cell import Cell, Label, axis_named
from sweepbench.stats.rates import Rate

_WORDING = axis_named(PARAPHRASE)
_MOST_TASKS = 30
_OWN_TOOLS = " An agent's own tool had run already: only the model's view of its result changed."


class StressRow(NamedTuple):
    name: str
    figures: list[object]
    example_job_id: int | None = None


@dataclass(frozen=True)
class StressTable:
    title: str
    note: str
    # Of the figures.
    headers: list[str]
    rows: list[StressRow]

    @property
    def has_examples(self) -> bool:
        return any(row.example_job_id for row in self.rows)


def stress_tables(overview: DescribedOverview) -> list[StressTable]:
    return [table for table in (*_faults(overview), *_wordings(overview)) if table.rows]


def _faults(overview: DescribedOverview) -> Iterator[StressTable]:
    yield StressTable(
        "The fall under each fault",
        "Against the same tasks without faults. The fall and its 95% interval are in points.",
        ["without", "with", "fall", "95% CI"],
        [
            StressRow(
                _name(overview, one.cell),
                [
                    *(percent(one.pass_rate_without), percent(one.pass_rate), _points(one.fall)),
                    f"{_points(one.fall_low)} to {_points(one.fall_high)}",
                ],
            )
            for one in overview.faults
            if one.tasks
        ],
    )
    yield StressTable(
        "How the runs that were hit ended",
        "Unrecovered: the agent replied although a failed call had not been made good. Of the "
        "other runs, those that passed recovered."
        + _OWN_TOOLS
        * any(one.own_tools for one in overview.faults),
        ["hit", "recovered", "failed", "unrecovered"],
        [
            StressRow(
                _name(overview, one.cell),
                [f"{one.hit:,}/{one.scored:,}", one.recovered, one.failed, one.unrecovered],
                one.example_job_id,
            )
            for one in overview.faults
        ],
    )


def _wordings(overview: DescribedOverview) -> Iterator[StressTable]:
    labels = list(dict.fromkeys(label for one in overview.wordings for label in one.by_wording))
    headers = list(map(_header, labels))
    yield StressTable(
        "Pass rates by wording",
        "On every wording: the task passed on all of them in one repeat. Its 95% interval counts "
        "tasks. A repeat counts only if all its wordings are scored.",
        [*headers, "on every wording", "95% CI"],
        [
            StressRow(
                _name(overview, one.cell),
                [
                    *(_percent(one.by_wording.get(label)) for label in labels),
                    _percent(every := one.on_every_wording),
                    interval(every.low, every.high) if every else UNKNOWN,
                ],
            )
            for one in overview.wordings
        ],
    )
    rows = [
        StressRow(
            f"{task.task_id} ({_name(overview, one.cell)})",
            [
                f"{tally.passed}/{tally.scored}"
                if (tally := task.by_wording.get(label))
                else UNKNOWN
                for label in labels
            ],
            task.example_job_id,
        )
        for one in overview.wordings
        for task in one.sensitive
    ]
    by_chance = min(len(rows), sum(one.sensitive_by_chance for one in overview.wordings))
    more = f" Only {_MOST_TASKS} are shown." * (len(rows) > _MOST_TASKS)
    yield StressTable(
        "Tasks whose outcome depends on the wording",
        "Runs passed, where two wordings are over 50 points apart. Chance alone would list about "
        f"{by_chance:,.0f} of these {len(rows):,}; more `repeats` lower that.{more}",
        headers,
        rows[:_MOST_TASKS],
    )


def _name(overview: DescribedOverview, cell: Cell) -> str:
    names = overview.names
    has_counts = len({other.domain_count for other in overview.samples}) > 1
    parts = (
        cell.dataset * (len(names.datasets) > 1),
        names.row(cell, without=[_WORDING]),
        counted(cell.domain_count, "domain") * has_counts,
    )
    return ", ".join(filter(None, parts))


def _header(label: Label) -> str:
    return label if isinstance(label, str) else f"wording {label or 0}"


def _percent(rate: Rate | None) -> str:
    return percent(rate.value if rate else None)


def _points(gap: float | None) -> str:
    return UNKNOWN if gap is None else f"{gap * 100:z.0f}"
