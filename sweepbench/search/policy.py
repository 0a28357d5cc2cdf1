"""What every policy is given, and what it returns.

A search is a set of cells that are decided together. A cell's jobs have a fixed order: the tasks
in the seed's order, and then again for each repeat. That order is cut into stages, called looks.
A policy sees only looks that are complete, and only when no job of its search is under way. It
keeps no state. So a decision depends on the outcomes alone, and neither a crash nor the order in
which jobs finish can change it.
"""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import ClassVar

from sweepbench.db.searches import EndedJob
from sweepbench.search.evidence import Evidence
from sweepbench.spec.grid.axes import AxisValue
from sweepbench.spec.grid.cell import Cell

# The columns that a policy's view gives for one cell.
CellAnswer = Mapping[str, str | float | bool | None]


@dataclass(frozen=True)
class CellResults:
    cell: Cell
    is_control: bool
    # Its first looks, up to one that still has a job to run.
    looks: Sequence[Sequence[EndedJob]]
    last_look: int
    jobs: int

    @property
    def is_complete(self) -> bool:
        return len(self.looks) >= self.last_look

    @property
    def ended(self) -> list[EndedJob]:
        return list(chain.from_iterable(self.looks))

    @property
    def is_unsupported(self) -> bool:
        """None of its tasks fits the model."""
        return self.is_complete and all(job.outcome == "unsupported" for job in self.ended)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.ended)


@dataclass(frozen=True)
class NewCell:
    """A cell with the tasks and repeats of one in the search, and a new value on one axis."""

    like: Cell
    axis: str
    value: AxisValue

    @property
    def cell(self) -> Cell:
        return self.like.replace(**{self.axis: self.value.label})


@dataclass(frozen=True)
class Decision:
    # The look that each of these cells is to run up to. With none, the search is over.
    next_looks: Mapping[Cell, int] = field(default_factory=dict)
    # The answer so far.
    answers: Mapping[Cell, CellAnswer] = field(default_factory=dict)
    # Cells whose other jobs are skipped, although the search goes on.
    stopped: Set[Cell] = frozenset()
    # They are added before `next_looks` is applied.
    new_cells: Sequence[NewCell] = ()
    # Complete cells that later decisions do not need, so their results are not read again.
    retired: Set[Cell] = frozenset()


class Policy(ABC):
    # How messages name it, and the `reason` and `detail` of the jobs that it skips.
    noun: ClassVar[str]
    skip_reason: ClassVar[str]
    skip_detail: ClassVar[str]

    @abstractmethod
    def search_of(self, cell: Cell) -> Hashable:
        """Cells with the same key are one search."""

    def look_ends(self, jobs: int) -> list[int]:
        """How many of a cell's jobs have run by the end of each look."""
        return [jobs]

    @abstractmethod
    def decide(self, cells: Sequence[CellResults]) -> Decision: ...


class GoalPolicy(Policy):
    """The policy of a `goal`, which runs as few of each cell's jobs as its answer needs."""

    noun = "the goal"
    skip_reason = "goal"
    skip_detail = "the goal was answered without it; the same spec without goal runs it"
    first_look_jobs: ClassVar[int]

    def look_ends(self, jobs: int) -> list[int]:
        """Each look adds half as many jobs again."""
        ends, end = [], self.first_look_jobs
        # A last look of only a few jobs would cost a test and add nothing.
        while end * 1.2 < jobs:
            ends.append(end)
            end += max(self.first_look_jobs, math.ceil(end / 2))
        return [*ends, jobs]

    @abstractmethod
    def typical_rates(self, cells: Sequence[Cell], rng: random.Random) -> list[float]:
        """Made-up pass rates for the cells of a search, from which `plan` guesses its cost."""
