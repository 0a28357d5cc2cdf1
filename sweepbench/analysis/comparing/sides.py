"""Reads two sides of a comparison, and matches their cells and their identical tasks."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from sweepbench.analysis.cells import CELL_COLUMNS, compared_axes, split_cells
from sweepbench.analysis.lookup import FoundSweep, nearest, require_sweep
from sweepbench.analysis.statistics import Tally
from sweepbench.db.connection import Database
from sweepbench.errors import SweepbenchError
from sweepbench.spec.grid.cell import AXES, UNSET, Cell, Label


@dataclass(frozen=True)
class Side:
    """A sweep, or the part of it with one model, one agent or given values of the spec's axes."""

    sweep: str
    model: str | None = None
    agent: str | None = None
    # Each is an axis's name and one of its labels, as text.
    axes: tuple[tuple[str, str], ...] = ()

    @property
    def choices(self) -> list[tuple[str, str]]:
        named = (("model", self.model), ("agent", self.agent), *self.axes)
        return [(axis, name) for axis, name in named if name is not None]

    def __str__(self) -> str:
        narrowed = [f"{axis} {name}" for axis, name in self.choices]
        return f"{self.sweep} ({', '.join(narrowed)})" if narrowed else self.sweep


@dataclass(frozen=True)
class Sample:
    """One task's jobs in one cell. Cost and latency are those of the scored runs."""

    fingerprint: str
    task_id: str
    task_class: str
    passed: int
    scored: int
    unscored: int
    cost_per_run_usd: float | None
    latencies_ms: list[float]
    served_models: list[str]
    failed_job_id: int | None
    simulated: bool
    is_control: bool

    @property
    def tally(self) -> Tally:
        return Tally(self.passed, self.scored)


@dataclass(frozen=True)
class Results:
    side: Side
    sweep: FoundSweep
    cells: dict[Cell, list[Sample]]


@dataclass(frozen=True)
class Match:
    """A cell of side A and its counterpart in side B."""

    cell_a: Cell
    cell_b: Cell
    samples_a: list[Sample]
    samples_b: list[Sample]

    @cached_property
    def identical(self) -> list[tuple[Sample, Sample]]:
        in_b = {sample.fingerprint: sample for sample in self.samples_b}
        return [(a, in_b[a.fingerprint]) for a in self.samples_a if a.fingerprint in in_b]

    @cached_property
    def paired(self) -> list[tuple[Sample, Sample]]:
        return [(a, b) for a, b in self.identical if a.scored and b.scored]

    def of_class(self, task_class: str) -> "Match":
        return replace(
            self,
            samples_a=[sample for sample in self.samples_a if sample.task_class == task_class],
            samples_b=[sample for sample in self.samples_b if sample.task_class == task_class],
        )


def read_side(db: Database, side: Side, task_classes: Iterable[str] = ()) -> Results:
    """The side's samples by cell, of the given classes or else of all."""
    sweep, wanted = require_sweep(db, side.sweep), set(task_classes)
    chosen = _choose_cells(db, side)
    models, agents = (list({cell[axis] for cell in chosen}) for axis in ("model", "agent"))
    cells = defaultdict(list)
    for cell, rest in split_cells(db.run(_SAMPLES, sweep=sweep.name, models=models, agents=agents)):
        sample = Sample(*rest)
        if cell in chosen and (not wanted or sample.task_class in wanted):
            cells[cell].append(sample)
    return Results(side, sweep, dict(sorted(cells.items())))


def _choose_cells(db: Database, side: Side) -> set[Cell]:
    cells = [cell for cell, _ in split_cells(db.run(_CELLS, sweep=side.sweep))]
    for axis, name in side.choices:
        known = sorted({_as_typed(cell[axis]) for cell in cells} - {UNSET})
        if name not in known:
            raise SweepbenchError(
                f"The sweep {side.sweep!r} has no {axis} named {name!r}.{nearest(name, known)}"
            )
        cells = [cell for cell in cells if _as_typed(cell[axis]) == name]
    return set(cells)


def _as_typed(label: Label) -> str:
    return label if isinstance(label, str) else json.dumps(label)


def match_cells(a: Results, b: Results) -> list[Match]:
    """Pairs the cells that agree on every axis.

    If each side has just one model, the two are paired whatever their names. So are agents, and
    the values of the spec's axes.
    """
    axes = [axis.name for axis in compared_axes([*a.cells, *b.cells]) if axis not in AXES]
    in_b = {axis: _counterparts(a, b, axis) for axis in axes}
    dataset_in_b = _renamed_datasets(a, b)
    matches = []
    for cell, samples in a.cells.items():
        other = cell.replace(
            dataset=dataset_in_b.get(cell.dataset, cell.dataset),
            **{axis: in_b[axis].get(cell[axis], cell[axis]) for axis in axes},
        )
        if other in b.cells:
            matches.append(Match(cell, other, samples, b.cells[other]))
    return matches


def _counterparts(a: Results, b: Results, axis: str) -> dict[Label, Label]:
    in_a, in_b = ({cell[axis] for cell in side.cells} for side in (a, b))
    return {in_a.pop(): in_b.pop()} if len(in_a) == len(in_b) == 1 else {}


def _renamed_datasets(a: Results, b: Results) -> dict[str, str]:
    """Pairs each dataset that only A has with the one, only in B, that shares most of its tasks."""
    in_a, in_b = _tasks_by_dataset(a), _tasks_by_dataset(b)
    new = [name for name in in_b if name not in in_a]
    renamed = {}
    for name in [name for name in in_a if name not in in_b]:
        shared, best = max(((len(in_a[name] & in_b[n]), n) for n in new), default=(0, ""))
        if shared:
            renamed[name] = best
            new.remove(best)
    return renamed


def _tasks_by_dataset(results: Results) -> dict[str, set[str]]:
    tasks: dict[str, set[str]] = defaultdict(set)
    for cell, samples in results.cells.items():
        tasks[cell.dataset].update(sample.fingerprint for sample in samples)
    return dict(tasks)


_CELLS = f"""
    SELECT {CELL_COLUMNS} FROM store.named_cells AS c
    WHERE sweep = %(sweep)s AND EXISTS (SELECT FROM store.jobs WHERE cell_id = c.cell_id)
"""
_SAMPLES = f"""
    SELECT
        {CELL_COLUMNS}, task_fingerprint, task_id, task_class,
        count(*) FILTER (WHERE outcome = 'passed'),
        count(*) FILTER (WHERE is_scored),
        count(*) FILTER (WHERE NOT is_scored),
        CASE WHEN every(cost_usd IS NOT NULL OR NOT is_scored)
            THEN (avg(cost_usd) FILTER (WHERE is_scored))::float8 END,
        coalesce(array_agg(latency_ms) FILTER (WHERE is_scored AND latency_ms IS NOT NULL), '{{}}'),
        coalesce(
            array_agg(DISTINCT served_model) FILTER (WHERE is_scored AND served_model IS NOT NULL),
            '{{}}'
        ),
        min(job_id) FILTER (WHERE outcome = 'failed'),
        simulated, is_control
    FROM public.runs, LATERAL (VALUES (outcome IN ('passed', 'failed'))) AS run (is_scored)
    WHERE sweep = %(sweep)s AND model = ANY (%(models)s) AND agent = ANY (%(agents)s)
    GROUP BY {CELL_COLUMNS}, task_id, task_fingerprint, task_class, simulated, is_control
    ORDER BY task_id, task_fingerprint
"""
