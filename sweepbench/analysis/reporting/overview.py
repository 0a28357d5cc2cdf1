"""Everything that a report shows of a sweep, read and tested once."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from itertools import groupby, islice
from statistics import fmean

from sweepbench.analysis.comparing.sides import Side, read_side
from sweepbench.analysis.explaining.causes import Breakdown, find_causes
from sweepbench.analysis.explaining.falls import significant_falls
from sweepbench.analysis.reporting.contrasts import (
    Contrasts,
    Samples,
    Series,
    find_contrasts,
    find_series,
)
from sweepbench.db.connection import Database
from sweepbench.db.reading.failures import MissedCriterion, read_missed_criteria
from sweepbench.db.reading.marked_runs import count_overruled
from sweepbench.db.reading.rates import CellRate, read_rates
from sweepbench.db.reading.samples import Sample
from sweepbench.db.reading.scores import MeanScore, read_mean_scores
from sweepbench.db.reading.summaries import (
    Metrics,
    Setback,
    read_metrics,
    read_setbacks,
    read_tagged_tasks,
    read_totals,
)
from sweepbench.db.reading.sweeps import FoundSweep
from sweepbench.db.reading.unknown_errors import UnknownError, read_unknown_errors
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.rates import Rate, Tally, pass_rate

_WEAKEST_TAGS = 3
# A tag on fewer tasks says more about those tasks than about the tag.
_TASKS_FOR_A_TAG = 3


@dataclass(frozen=True)
class WeakTag:
    """One model's pass rate on a tag, over all of its cells."""

    model: str
    tag: str
    tasks: int
    rate: Rate
    unscored: int


@dataclass(frozen=True, kw_only=True)
class Overview:
    sweep: FoundSweep
    # The runs whose outcome people's labels have changed.
    overruled: int
    last_finished_at: datetime | None
    spent_usd: Decimal | None
    rates: list[CellRate]
    by_class: list[CellRate]
    by_length: list[CellRate]
    metrics: list[Metrics]
    failures: list[Setback]
    left_out: list[Setback]
    unknown_errors: list[UnknownError]
    weak_tags: list[WeakTag]
    missed_criteria: list[MissedCriterion]
    scores: list[MeanScore]
    samples: Samples
    series: list[Series]
    contrasts: Contrasts
    # What the new failures share, in the cells that are significantly worse than their control.
    breakdowns: list[Breakdown]
    # At how many points the sweep's goal could have stopped a cell.
    looks: int

    @property
    def scored(self) -> int:
        return sum(rate.scored for rate in self.rates)

    @property
    def unscored(self) -> int:
        return sum(rate.unscored for rate in self.rates)

    def tasks_hardest_first(self, dataset: str) -> dict[str, dict[Cell, Sample]]:
        """Each task's samples by cell. Tasks with no scored run come last."""
        by_task: dict[str, dict[Cell, Sample]] = defaultdict(dict)
        for cell, samples in self.samples.items():
            if cell.dataset == dataset:
                for sample in samples:
                    by_task[sample.task_id][cell] = sample

        def ease(task: str) -> tuple[bool, float, str]:
            rates = [s.passed / s.scored for s in by_task[task].values() if s.scored]
            return not rates, fmean(rates or [0]), task

        return {task: by_task[task] for task in sorted(by_task, key=ease)}


def read_overview(db: Database, sweep: str) -> Overview:
    results = read_side(db, Side(sweep))
    rates, series = read_rates(db, sweep), find_series(results.cells)
    setbacks = read_setbacks(db, sweep)
    last_finished_at, spent_usd = read_totals(db, sweep)
    contrasts = find_contrasts(results.cells, series, results.looks)
    return Overview(
        sweep=results.sweep,
        overruled=sum(count_overruled(db, results.sweep.id)),
        last_finished_at=last_finished_at,
        spent_usd=spent_usd,
        rates=rates,
        by_class=read_rates(db, sweep, "task_class"),
        by_length=read_rates(db, sweep, "length"),
        metrics=read_metrics(db, sweep),
        failures=[setback for setback in setbacks if setback.outcome == "failed"],
        left_out=[setback for setback in setbacks if setback.outcome != "failed"],
        unknown_errors=read_unknown_errors(db, sweep),
        weak_tags=_weak_tags(db, sweep),
        missed_criteria=read_missed_criteria(db, sweep),
        scores=read_mean_scores(db, sweep),
        samples=results.cells,
        series=series,
        contrasts=contrasts,
        breakdowns=find_causes(db, sweep, sweep, significant_falls(results.cells, contrasts)),
        looks=results.looks,
    )


def by_model(setbacks: list[Setback]) -> list[Setback]:
    """Summed over each model's cells, commonest first. The cell is that of the example."""
    alike = defaultdict(list)
    for setback in setbacks:
        alike[setback.cell.model, setback.outcome, setback.reason].append(setback)
    summed = [replace(group[0], jobs=sum(s.jobs for s in group)) for group in alike.values()]
    return sorted(summed, key=lambda s: (s.cell.model, -s.jobs, s.outcome, s.reason or ""))


def _weak_tags(db: Database, sweep: str) -> list[WeakTag]:
    tallies, unscored = defaultdict(list), Counter[tuple[str, str]]()
    for row in read_tagged_tasks(db, sweep):
        unscored[row.model, row.tag] += row.unscored
        if row.scored:
            tallies[row.model, row.tag].append(Tally(row.passed, row.scored))
    tags = [
        WeakTag(model, tag, len(tasks), rate, unscored[model, tag])
        for (model, tag), tasks in tallies.items()
        if (rate := pass_rate(tasks)) and rate.value < 1
    ]
    tags.sort(key=lambda t: (t.model, t.tasks < _TASKS_FOR_A_TAG, t.rate.value, t.tag))
    of_models = groupby(tags, key=lambda tag: tag.model)
    return [tag for _, weakest in of_models for tag in islice(weakest, _WEAKEST_TAGS)]
