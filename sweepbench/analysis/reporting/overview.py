"""Everything that a report shows of a sweep, read and tested once."""

from collections import defaultdict
from collections.abc import Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from statistics import fmean

from sweepbench.analysis.comparing.sides import Side, read_side
from sweepbench.analysis.corrected import ReviewedRuns
from sweepbench.analysis.explaining.causes import Breakdown, break_down
from sweepbench.analysis.explaining.failures import Failure, read_failures
from sweepbench.analysis.explaining.falls import significant_falls
from sweepbench.analysis.reporting.choice import Choice
from sweepbench.analysis.reporting.contests import find_choices
from sweepbench.analysis.reporting.contrasts import (
    Contrasts,
    Samples,
    Series,
    find_contrasts,
    find_series,
)
from sweepbench.analysis.reporting.faults import FaultEffect, read_fault_effects
from sweepbench.analysis.reporting.rates import WeakTag, length_of, rates_by, weak_tags
from sweepbench.analysis.reporting.wordings import WordingEffect, read_wording_effects
from sweepbench.db.connection import Database
from sweepbench.db.reading.failures import LeftOut, read_left_out
from sweepbench.db.reading.marked_runs import count_overruled
from sweepbench.db.reading.rates import CellRate
from sweepbench.db.reading.samples import Sample
from sweepbench.db.reading.scores import MeanScore, read_mean_scores
from sweepbench.db.reading.summaries import Metrics, read_metrics, read_totals
from sweepbench.db.reading.sweeps import FoundSweep
from sweepbench.db.reading.unknown_errors import UnknownError, read_unknown_errors
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.task import Task
from sweepbench.stats.rates import Rate


@dataclass(frozen=True, kw_only=True)
class Overview:
    sweep: FoundSweep
    # The runs whose outcome people's labels have changed.
    overruled: int
    last_finished_at: datetime | None
    spent_usd: Decimal | None
    samples: Samples
    # By fingerprint.
    tasks: dict[str, Task]
    choice: Choice | None
    choices_by_class: dict[str, Choice]
    rates: list[CellRate]
    # For the cells with enough blind labels.
    corrected: dict[Cell, Rate]
    by_class: list[CellRate]
    by_length: list[CellRate]
    weak_tags: list[WeakTag]
    metrics: list[Metrics]
    scores: list[MeanScore]
    faults: list[FaultEffect]
    wordings: list[WordingEffect]
    failures: list[Failure]
    left_out: list[LeftOut]
    unknown_errors: list[UnknownError]
    series: list[Series]
    contrasts: Contrasts
    # The new failures in the cells that are significantly worse than their control.
    breakdowns: list[Breakdown]
    # At how many points the sweep's goal could have stopped a cell.
    looks: int
    # Pairs of cells that sent the model identical requests.
    twins: Set[frozenset[Cell]]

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
    reviewed = ReviewedRuns.if_labelled(db, sweep)
    # Postgres sums these up while Python reads the samples and makes the tests.
    with ThreadPoolExecutor(2) as pool:
        sums = pool.submit(lambda: (read_totals(db, sweep), read_metrics(db, sweep)))
        results = read_side(db, Side(sweep))
        series, failed = find_series(results.cells), pool.submit(read_failures, db, results)
        contrasts = find_contrasts(results.cells, series, results.looks, results.twins)
        choice, choices_by_class = find_choices(db, results, reviewed)
    failures, ((last_finished_at, spent_usd), metrics) = failed.result(), sums.result()
    return Overview(
        sweep=results.sweep,
        overruled=sum(count_overruled(db, results.sweep.id)),
        last_finished_at=last_finished_at,
        spent_usd=spent_usd,
        samples=results.cells,
        tasks=results.tasks,
        choice=choice,
        choices_by_class=choices_by_class,
        rates=rates_by(results, lambda task: ""),
        corrected=reviewed.cell_rates(),
        by_class=rates_by(results, lambda task: task.task_class),
        by_length=rates_by(results, length_of),
        weak_tags=list(weak_tags(results)),
        metrics=metrics,
        scores=read_mean_scores(db, sweep),
        faults=read_fault_effects(db, results),
        wordings=read_wording_effects(db, sweep, results.cells),
        failures=failures,
        left_out=read_left_out(db, results.sweep.id),
        unknown_errors=read_unknown_errors(db, sweep),
        series=series,
        contrasts=contrasts,
        breakdowns=break_down(failures, significant_falls(results.cells, contrasts)),
        looks=results.looks,
        twins=results.twins,
    )
