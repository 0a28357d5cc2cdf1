"""Reads one side of a comparison: each task's results in each cell."""

import json
from collections.abc import Set
from dataclasses import dataclass, field

from sweepbench.analysis.lookup import require_sweep
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import cell_ids
from sweepbench.db.reading.samples import Sample, count_looks, read_samples
from sweepbench.db.reading.sent import identical_cells
from sweepbench.db.reading.sweeps import FoundSweep
from sweepbench.errors import SweepbenchError, nearest
from sweepbench.spec.grid.axes import PARAPHRASE, Variant
from sweepbench.spec.grid.cell import UNSET, Cell, Label
from sweepbench.spec.task import Task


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
class Results:
    side: Side
    sweep: FoundSweep
    cells: dict[Cell, list[Sample]]
    # At how many points a goal could have stopped a cell.
    looks: int = 1
    cell_ids: dict[Cell, int] = field(default_factory=dict)
    # By fingerprint.
    tasks: dict[str, Task] = field(default_factory=dict)
    # Pairs of the sweep's cells that sent the model identical requests, and so are no comparison.
    twins: Set[frozenset[Cell]] = frozenset()

    @property
    def was_stopped_early(self) -> bool:
        return any(sample.skipped_by_goal for samples in self.cells.values() for sample in samples)


def read_side(db: Database, side: Side) -> Results:
    sweep = require_sweep(db, side.sweep)
    ids = _choose_cells(db, side)
    cells, tasks = read_samples(db, ids)
    _note_wordings(db, sweep, cells, tasks)
    has_axes = any(cell.axes_key != "{}" for cell in cells)
    twins = identical_cells(db, sweep.name) if has_axes else set()
    return Results(side, sweep, cells, count_looks(db, sweep.id), ids, tasks, twins)


def _note_wordings(
    db: Database, sweep: FoundSweep, cells: dict[Cell, list[Sample]], tasks: dict[str, Task]
) -> None:
    worded = [cell for cell in cells if PARAPHRASE in cell.spec_axes]
    axes = sweeps.load(db, sweep.id).spec.axes if worded else {}
    for cell in worded:
        number = Variant(axes, cell).wording
        for sample in cells[cell]:
            sample.wording = cell[PARAPHRASE], tasks[sample.fingerprint].reworded(number).prompt


def _choose_cells(db: Database, side: Side) -> dict[Cell, int]:
    cells = cell_ids(db, side.sweep)
    for axis, name in side.choices:
        known = sorted({_as_typed(cell[axis]) for cell in cells} - {UNSET})
        if name not in known:
            raise SweepbenchError(
                f"The sweep {side.sweep!r} has no {axis} named {name!r}.{nearest(name, known)}"
            )
        cells = {cell: id_ for cell, id_ in cells.items() if _as_typed(cell[axis]) == name}
    return cells


def _as_typed(label: Label) -> str:
    return label if isinstance(label, str) else json.dumps(label)
