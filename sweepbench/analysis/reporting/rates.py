"""Pass rates of cells and of groups of tasks, worked out from samples as the views do from runs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import median

from sweepbench.analysis.cells import grouped
from sweepbench.analysis.comparing.sides import Results
from sweepbench.db.reading.rates import CellRate
from sweepbench.db.reading.samples import Sample
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.task import Task
from sweepbench.stats.rates import Rate, Tally, pass_rate

LENGTHS = {"<3": "under 3 calls", ">=3": "3 or more calls"}
_WEAKEST_TAGS = 3
# A tag on fewer tasks says more about those tasks than about the tag.
TASKS_FOR_A_TAG = 3


@dataclass(frozen=True)
class WeakTag:
    """One model's pass rate on a tag, over all of its cells."""

    model: str
    tag: str
    tasks: int
    rate: Rate


def length_of(task: Task) -> str | None:
    """A key of `LENGTHS`, or None if the task does not say which calls it requires."""
    return None if (calls := task.expected_length) is None else "<3" if calls < 3 else ">=3"


def cell_rates(results: Results) -> list[CellRate]:
    return [_rate(cell, samples, results.tasks) for cell, samples in results.cells.items()]


def rates_by(
    results: Results, of_cells: list[CellRate], group_of: Callable[[Task], str | None]
) -> list[CellRate]:
    """Divides each cell's rate into groups of tasks. A task whose group is None is left out."""
    names = {fingerprint: group_of(task) for fingerprint, task in results.tasks.items()}
    rates = []
    for whole in of_cells:
        groups = grouped(results.cells[whole.cell], lambda sample: names[sample.fingerprint])
        for name in sorted(name for name in groups if name is not None):
            rate = _rate(whole.cell, groups[name], results.tasks) if len(groups) > 1 else whole
            rates.append(replace(rate, group=name, stopped_early=whole.stopped_early))
    return rates


def weak_tags(results: Results) -> Iterator[WeakTag]:
    for model in sorted({cell.model for cell in results.cells}):
        own = (s for cell, samples in results.cells.items() if cell.model == model for s in samples)
        tallies = defaultdict(list)
        for task, samples in grouped(own, lambda sample: sample.fingerprint).items():
            tally = Tally(sum(s.passed for s in samples), sum(s.scored for s in samples))
            for tag in set(results.tasks[task].tags) if tally.scored else ():
                tallies[tag].append(tally)
        tags = [
            WeakTag(model, tag, len(tasks), rate)
            for tag, tasks in tallies.items()
            if (rate := pass_rate(tasks)) and rate.value < 1
        ]
        tags.sort(key=lambda one: (one.tasks < TASKS_FOR_A_TAG, one.rate.value, one.tag))
        yield from tags[:_WEAKEST_TAGS]


def _rate(cell: Cell, samples: list[Sample], tasks: Mapping[str, Task]) -> CellRate:
    scored = [sample for sample in samples if sample.scored]
    rate = pass_rate([sample.tally for sample in scored])
    tokens = [size for sample in scored for size in sample.prompt_tokens]
    idle = [tasks[sample.fingerprint].doing_nothing_passes for sample in scored]
    return CellRate(
        cell,
        "",
        samples[0].simulated,
        samples[0].is_control,
        tasks=len(scored),
        scored=sum(sample.scored for sample in scored),
        unscored=sum(sample.unscored for sample in samples),
        rate=rate.value if rate else None,
        low=rate.low if rate else None,
        high=rate.high if rate else None,
        prompt_tokens=float(median(tokens)) if tokens else None,
        stopped_early=any(sample.skipped_by_goal for sample in samples),
        doing_nothing_rate=idle.count(True) / len(idle) if {True, False} & set(idle) else None,
    )
