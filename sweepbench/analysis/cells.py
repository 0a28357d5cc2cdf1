"""A cell of a sweep, as the views' first columns give it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

# What may differ between two cells of one dataset and domain count.
AXES = ("model", "agent", "position", "distractor_parts")


@dataclass(frozen=True, order=True)
class Cell:
    dataset: str
    model: str
    agent: str
    domain_count: int
    position: str
    distractor_parts: str

    def __str__(self) -> str:
        return self.label(self)

    def label(self, other: "Cell") -> str:
        return ", ".join(filter(None, self.label_parts(other)))

    def label_parts(self, other: "Cell") -> list[str]:
        """Each axis of this cell and its counterpart at once. A default value is left blank."""
        names = [
            mine if mine == theirs else f"{mine} vs {theirs}"
            for mine, theirs in zip(self._names, other._names, strict=True)
        ]
        return [
            *names,
            f"{self.domain_count} domain{'' if self.domain_count == 1 else 's'}",
            "" if self.position == "first" else self.position,
            "" if self.distractor_parts == "both" else f"{self.distractor_parts} only",
        ]

    @property
    def _names(self) -> tuple[str, str, str]:
        return self.dataset, self.model, self.agent


CELL_COLUMNS = ", ".join(field.name for field in fields(Cell))


def split_cell(row: Sequence[Any]) -> tuple[Cell, Sequence[Any]]:
    """The cell in a row's first columns, and the rest of the row."""
    axes = len(fields(Cell))
    return Cell(*row[:axes]), row[axes:]
