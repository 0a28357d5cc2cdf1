"""Everything that a report says about a sweep, read once for the terminal or the page."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from itertools import groupby, islice
from statistics import fmean

from sweepbench.analysis.comparing.caveats import mixed_provenance
from sweepbench.analysis.comparing.sides import Side, read_side
from sweepbench.analysis.explaining.causes import Breakdown, find_causes
from sweepbench.analysis.explaining.falls import significant_falls
from sweepbench.analysis.lookup import incompleteness
from sweepbench.analysis.names import Names
from sweepbench.analysis.numbers import counted
from sweepbench.analysis.reporting.contrasts import (
    Contrasts,
    Samples,
    Series,
    find_contrasts,
    find_series,
)
from sweepbench.analysis.reporting.goals import GoalAnswer, read_answers
from sweepbench.analysis.unused_model import unused_model_warning
from sweepbench.db.connection import Database
from sweepbench.db.reading.failures import MissedCriterion, read_missed_criteria
from sweepbench.db.reading.marked_runs import Conversations, count_conversations, count_overruled
from sweepbench.db.reading.rates import CellRate, read_rates
from sweepbench.db.reading.samples import Sample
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
    # What a reader must know before trusting the rates, each in a sentence or two.
    warnings: list[str]
    # The runs whose outcome people's labels have changed.
    overruled: int
    last_finished_at: datetime | None
    spent_usd: Decimal | None
    names: Names
    rates: list[CellRate]
    by_class: list[CellRate]
    by_length: list[CellRate]
    metrics: list[Metrics]
    failures: list[Setback]
    left_out: list[Setback]
    unknown_errors: list[UnknownError]
    weak_tags: list[WeakTag]
    missed_criteria: list[MissedCriterion]
    samples: Samples
    series: list[Series]
    contrasts: Contrasts
    # What the new failures share, in the cells that are significantly worse than their control.
    breakdowns: list[Breakdown]
    # The answers to the sweep's goal, and at how many points it could have stopped a cell.
    answers: list[GoalAnswer]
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
    names, looks = Names(rates), results.looks
    contrasts = find_contrasts(results.cells, series, looks)
    answers, overruled = read_answers(db, sweep, names), sum(count_overruled(db, results.sweep.id))
    warnings = (
        incompleteness(db, results.sweep),
        mixed_provenance(db, results.sweep),
        unused_model_warning(db, sweep),
        *_about_marked(overruled, count_conversations(db, sweep), has_answers=bool(answers)),
    )
    return Overview(
        sweep=results.sweep,
        warnings=list(filter(None, warnings)),
        overruled=overruled,
        last_finished_at=last_finished_at,
        spent_usd=spent_usd,
        names=names,
        rates=rates,
        by_class=read_rates(db, sweep, "task_class"),
        by_length=read_rates(db, sweep, "length"),
        metrics=read_metrics(db, sweep),
        failures=[setback for setback in setbacks if setback.outcome == "failed"],
        left_out=[setback for setback in setbacks if setback.outcome != "failed"],
        unknown_errors=read_unknown_errors(db, sweep),
        weak_tags=_weak_tags(db, sweep),
        missed_criteria=read_missed_criteria(db, sweep),
        samples=results.cells,
        series=series,
        contrasts=contrasts,
        breakdowns=find_causes(db, sweep, sweep, significant_falls(results.cells, contrasts)),
        answers=answers,
        looks=looks,
    )


def by_model(setbacks: list[Setback]) -> list[Setback]:
    """Summed over each model's cells, commonest first. The cell is that of the example."""
    alike = defaultdict(list)
    for setback in setbacks:
        alike[setback.cell.model, setback.outcome, setback.reason].append(setback)
    summed = [replace(group[0], jobs=sum(s.jobs for s in group)) for group in alike.values()]
    return sorted(summed, key=lambda s: (s.cell.model, -s.jobs, s.outcome, s.reason or ""))


def _about_marked(overruled: int, marked: Conversations, *, has_answers: bool) -> Iterator[str]:
    if overruled:
        yield (
            f"People have overruled the outcome of {counted(overruled, 'run')}, and the "
            "rates follow them. The view `labels` says who and why."
        )
        if has_answers:
            yield "The goal's answer does not follow labels that were given after it was reached."
    if marked.hung_up:
        yield (
            f"In {marked.hung_up:,} of {counted(marked.total, 'conversation')} "
            f"({marked.hung_up_failed:,} of them failed) the simulated user agreed and hung up in "
            "one message, so the agent could not act. They count in the rates; "
            "`runs.agreed_and_left` marks them."
        )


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
