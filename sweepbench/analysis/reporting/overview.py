"""Everything that a report says about a sweep, read once for the terminal or the page."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from datetime import datetime
from decimal import Decimal
from itertools import groupby, islice
from statistics import fmean
from typing import Any

from sweepbench.analysis.cells import CELL_COLUMNS, split_cell
from sweepbench.analysis.comparing.caveats import mixed_provenance
from sweepbench.analysis.comparing.sides import Sample, Side, read_side
from sweepbench.analysis.explaining.causes import Breakdown, find_causes
from sweepbench.analysis.explaining.falls import significant_falls
from sweepbench.analysis.lookup import FoundSweep, incompleteness
from sweepbench.analysis.names import Names
from sweepbench.analysis.numbers import counted
from sweepbench.analysis.rates import CellRate, read_rates
from sweepbench.analysis.reporting.contrasts import (
    Contrasts,
    Samples,
    Series,
    find_contrasts,
    find_series,
)
from sweepbench.analysis.reporting.failures import MissedCriterion, read_missed_criteria
from sweepbench.analysis.reporting.goals import GoalAnswer, read_answers
from sweepbench.analysis.unknown_errors import UnknownError, read_unknown_errors
from sweepbench.analysis.unused_model import unused_model_warning
from sweepbench.db.connection import Database
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.rates import Rate, Tally, pass_rate

_WEAKEST_TAGS = 3
# A tag on fewer tasks says more about those tasks than about the tag.
_TASKS_FOR_A_TAG = 3


@dataclass(frozen=True)
class Metrics:
    """A row of the view `metrics_by_task_class`."""

    cell: Cell
    task_class: str
    scored: int
    latency_p50_ms: float | None
    latency_p95_ms: float | None
    cost_usd: Decimal | None
    cost_per_success_usd: Decimal | None
    tool_failure_rate: float | None
    tool_precision: float | None
    tool_recall: float | None
    efficiency: float | None
    refusal_rate: float | None

    @property
    def cost_per_run_usd(self) -> float | None:
        return None if self.cost_usd is None else float(self.cost_usd / self.scored)


@dataclass(frozen=True)
class Setback:
    """The jobs of a cell that did not pass, and share an outcome and a reason."""

    cell: Cell
    outcome: str
    reason: str | None
    jobs: int
    example_job_id: int
    example_task_id: str
    example_detail: str | None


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
    setbacks = [Setback(cell, *rest) for cell, rest in _by_cell(db, _SETBACKS, sweep)]
    [(last_finished_at, spent_usd)] = db.run(_TOTALS, sweep=sweep)
    names, looks = Names(rates), results.looks
    contrasts = find_contrasts(results.cells, series, looks)
    [marked], answers = db.run(_MARKED, sweep=sweep), read_answers(db, sweep, names)
    warnings = (
        incompleteness(db, results.sweep),
        mixed_provenance(db, results.sweep),
        unused_model_warning(db, sweep),
        *_about_marked(marked, has_answers=bool(answers)),
    )
    return Overview(
        sweep=results.sweep,
        warnings=list(filter(None, warnings)),
        overruled=marked.overruled,
        last_finished_at=last_finished_at,
        spent_usd=spent_usd,
        names=names,
        rates=rates,
        by_class=read_rates(db, sweep, "task_class"),
        by_length=read_rates(db, sweep, "length"),
        metrics=[Metrics(cell, *rest) for cell, rest in _by_cell(db, _METRICS, sweep)],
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


def _about_marked(marked: Any, *, has_answers: bool) -> Iterator[str]:
    if marked.overruled:
        yield (
            f"People have overruled the outcome of {counted(marked.overruled, 'run')}, and the "
            "rates follow them. The view `labels` says who and why."
        )
        if has_answers:
            yield "The goal's answer does not follow labels that were given after it was reached."
    if marked.hung_up:
        yield (
            f"In {marked.hung_up:,} of {counted(marked.conversations, 'conversation')} "
            f"({marked.hung_up_failed:,} of them failed) the simulated user agreed and hung up in "
            "one message, so the agent could not act. They count in the rates; "
            "`runs.agreed_and_left` marks them."
        )


def _by_cell(db: Database, statement: str, sweep: str) -> list[tuple[Cell, Any]]:
    return sorted(map(split_cell, db.run(statement, sweep=sweep)), key=lambda row: row[0])


def _weak_tags(db: Database, sweep: str) -> list[WeakTag]:
    tallies, unscored = defaultdict(list), Counter[tuple[str, str]]()
    for row in db.run(_TAGGED, sweep=sweep):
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


_TOTALS = "SELECT last_finished_at, spent_usd FROM public.sweeps WHERE sweep = %(sweep)s"
_MARKED = """
    SELECT
        count(*) FILTER (WHERE overruled) AS overruled,
        count(ended_by) AS conversations,
        count(*) FILTER (WHERE agreed_and_left) AS hung_up,
        count(*) FILTER (WHERE agreed_and_left AND outcome = 'failed') AS hung_up_failed
    FROM public.runs WHERE sweep = %(sweep)s
"""
_METRICS = f"""
    SELECT {CELL_COLUMNS}, {", ".join(field.name for field in fields(Metrics)[1:])}
    FROM public.metrics_by_task_class
    WHERE sweep = %(sweep)s AND scored > 0
"""
_SETBACKS = f"""
    SELECT DISTINCT ON ({CELL_COLUMNS}, outcome, reason)
        {CELL_COLUMNS}, outcome, reason,
        count(*) OVER (PARTITION BY {CELL_COLUMNS}, outcome, reason), job_id, task_id, detail
    FROM public.runs
    WHERE sweep = %(sweep)s AND outcome <> 'passed'
    ORDER BY {CELL_COLUMNS}, outcome, reason, job_id
"""
_TAGGED = """
    SELECT
        model, tag,
        count(*) FILTER (WHERE outcome = 'passed') AS passed,
        count(*) FILTER (WHERE outcome IN ('passed', 'failed')) AS scored,
        count(*) FILTER (WHERE outcome NOT IN ('passed', 'failed')) AS unscored
    FROM public.runs, LATERAL (SELECT DISTINCT unnest(tags)) AS tagged (tag)
    WHERE sweep = %(sweep)s
    GROUP BY model, tag, task_fingerprint
"""
