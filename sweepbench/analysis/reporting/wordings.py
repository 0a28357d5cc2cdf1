"""How far a set-up's results depend on the wording of its tasks. A task is always one sample."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from sweepbench.analysis.cells import grouped
from sweepbench.db.connection import Database
from sweepbench.db.reading.rates import WordedRun, read_worded_runs
from sweepbench.spec.grid.axes import PARAPHRASE
from sweepbench.spec.grid.cell import Cell, Label
from sweepbench.stats.rates import Rate, Tally, pass_rate

_DEALS = 1000


@dataclass(frozen=True)
class SensitiveTask:
    """Its pass rates on two wordings are more than a half apart."""

    task_id: str
    by_wording: dict[Label, Tally]
    # A failed run on its worst wording.
    example_job_id: int


@dataclass(frozen=True)
class WordingEffect:
    """Of the runs whose task and repeat are scored on every wording, so that all rates compare."""

    # It has no value on the axis.
    cell: Cell
    tasks: int
    by_wording: dict[Label, Rate | None]
    # A repeat of a task passes only if it does on all its wordings.
    on_every_wording: Rate | None
    sensitive: list[SensitiveTask]
    # How many would be listed on average if the wording made no difference.
    sensitive_by_chance: float


def read_wording_effects(db: Database, sweep: str, cells: Collection[Cell]) -> list[WordingEffect]:
    labels: dict[Cell, list[Label]] = defaultdict(list)
    for cell in sorted(cell for cell in cells if PARAPHRASE in cell.spec_axes):
        labels[cell.without(PARAPHRASE)].append(cell[PARAPHRASE])
    if not any(len(wordings) > 1 for wordings in labels.values()):
        return []
    worded = read_worded_runs(db, sweep)
    repeats = grouped(worded, lambda run: (run.cell.without(PARAPHRASE), run.task_id, run.repeat))
    tasks: dict[Cell, dict[str, list[list[WordedRun]]]] = defaultdict(lambda: defaultdict(list))
    for (cell, task_id, _), runs in repeats.items():
        if len(runs) == len(labels[cell]) > 1:
            tasks[cell][task_id].append(runs)
    return [_effect(cell, labels[cell], list(tasks[cell].values())) for cell in sorted(tasks)]


def _effect(cell: Cell, labels: list[Label], tasks: list[list[list[WordedRun]]]) -> WordingEffect:
    """Each task is a list of repeats, and each repeat has a run of every wording."""
    runs = [[run for repeat in task for run in repeat] for task in tasks]
    tallies = [
        {label: _tally(r.passed for r in task if r.cell[PARAPHRASE] == label) for label in labels}
        for task in runs
    ]
    return WordingEffect(
        cell=cell,
        tasks=len(tasks),
        by_wording={label: pass_rate(task[label] for task in tallies) for label in labels},
        on_every_wording=pass_rate(
            _tally(all(run.passed for run in repeat) for repeat in task) for task in tasks
        ),
        sensitive=sorted(_sensitive(runs, tallies), key=lambda task: task.task_id),
        sensitive_by_chance=sum(
            _chance_of_a_gap(sum(run.passed for run in task), len(task) // len(labels), len(labels))
            for task in runs
        ),
    )


def _sensitive(
    runs: list[list[WordedRun]], tallies: list[dict[Label, Tally]]
) -> Iterator[SensitiveTask]:
    for task, by_wording in zip(runs, tallies, strict=True):
        rates = {label: tally.rate for label, tally in by_wording.items()}
        worst = min(rates, key=rates.__getitem__)
        if 2 * (max(rates.values()) - rates[worst]) > 1:
            failed = next(r for r in task if r.cell[PARAPHRASE] == worst and not r.passed)
            yield SensitiveTask(failed.task_id, by_wording, failed.job_id)


@cache
def _chance_of_a_gap(passed: int, repeats: int, wordings: int) -> float:
    """That a task seems sensitive, if its passes are dealt to its wordings at random."""
    dice, gaps = random.Random(0), 0
    for _ in range(_DEALS):
        dealt = Counter(run % wordings for run in dice.sample(range(repeats * wordings), passed))
        passes = [dealt[wording] for wording in range(wordings)]
        gaps += 2 * (max(passes) - min(passes)) > repeats
    return gaps / _DEALS


def _tally(outcomes: Iterable[bool]) -> Tally:
    passed = list(outcomes)
    return Tally(sum(passed), len(passed))
