"""A sweep's cells, and their values on each axis as a person would type them."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from sweepbench.analysis.cells import compared_axes
from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import cell_ids
from sweepbench.db.reading.runs import FoundRuns, RunFilter, find_runs
from sweepbench.spec.grid.cell import UNSET, Cell, Label

# The model's place in `Cell.label_parts`.
_MODEL_PART = 1


class Grid:
    def __init__(self, db: Database, sweep: str) -> None:
        self.ids = cell_ids(db, sweep)
        names = ["dataset", *(axis.name for axis in compared_axes(self.ids)), "domain_count"]
        self.values = {name: self._values_of(name) for name in names}
        self.varying = [name for name, values in self.values.items() if len(values) > 1]

    def matching(self, chosen: Mapping[str, str]) -> list[int]:
        """The ids of the cells that have all of the chosen values."""
        return [
            cell_id
            for cell, cell_id in self.ids.items()
            if all(as_typed(cell[name]) == value for name, value in chosen.items())
        ]

    def find_runs(self, db: Database, wanted: RunFilter) -> FoundRuns:
        found = find_runs(db, wanted, self.matching(dict(wanted.axes)), list(self.ids.values()))
        axes = {name: self.values[name] for name in self.varying}
        return replace(found, choices=axes | found.choices)

    def choices_for(self, cell: Cell) -> dict[str, str]:
        """The choice that matches this cell alone."""
        return {name: as_typed(cell[name]) for name in self.varying}

    def name(self, cell: Cell) -> str:
        """The cell's model, and whatever else tells it from the other cells."""
        own = zip(cell.label_parts(cell), self._telling_parts, strict=True)
        return ", ".join(part for part, is_shown in own if part and is_shown)

    @cached_property
    def _telling_parts(self) -> list[bool]:
        parts = zip(*(cell.label_parts(cell) for cell in self.ids), strict=True)
        return [place == _MODEL_PART or len(set(part)) > 1 for place, part in enumerate(parts)]

    def _values_of(self, name: str) -> list[str]:
        labels = {as_typed(cell[name]): cell[name] for cell in self.ids}
        numbers = {text: value for text, value in labels.items() if isinstance(value, int | float)}
        return [*sorted(numbers, key=numbers.__getitem__), *sorted(labels.keys() - numbers.keys())]


def as_typed(label: Label) -> str:
    if label == UNSET:
        return "(not varied)"
    return label if isinstance(label, str) else json.dumps(label)
