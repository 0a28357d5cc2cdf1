"""Each task's runs in each cell of a dataset."""

from dataclasses import dataclass

from sweepbench.db.reading.samples import Sample
from sweepbench.render.reporting.overview import DescribedOverview
from sweepbench.spec.grid.cell import Cell

MOST_TASKS = 60


@dataclass(frozen=True)
class Column:
    cell: Cell
    group: str
    domain_count: int


@dataclass(frozen=True)
class HeatMap:
    dataset: str
    # Hardest first.
    tasks: list[str]
    tasks_left_out: int
    columns: list[Column]
    # By task and column: runs passed, scored and left out. None where the cell lacks the task.
    counts: list[list[tuple[int, int, int] | None]]


def heat_maps(overview: DescribedOverview) -> list[HeatMap]:
    return [_heat_map(overview, dataset) for dataset in overview.names.datasets]


def _heat_map(overview: DescribedOverview, dataset: str) -> HeatMap:
    cells = [cell for cell in overview.samples if cell.dataset == dataset]
    names = overview.names
    columns = [Column(cell, names.along(cell, names.axes), cell.domain_count) for cell in cells]
    columns.sort(key=lambda column: (column.group, column.domain_count))
    by_task = overview.tasks_hardest_first(dataset)
    tasks = list(by_task)[:MOST_TASKS]
    counts = [[_counts(by_task[task].get(column.cell)) for column in columns] for task in tasks]
    return HeatMap(dataset, tasks, len(by_task) - len(tasks), columns, counts)


def _counts(sample: Sample | None) -> tuple[int, int, int] | None:
    return None if sample is None else (sample.passed, sample.scored, sample.unscored)
