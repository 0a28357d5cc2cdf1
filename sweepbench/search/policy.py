"""What every goal's policy is given, and what it returns.

A cell's jobs have a fixed order: the tasks in the seed's order, and then again for each repeat.
That order is cut into stages, called looks. A policy sees only looks that are complete, and only
when no job of its search is under way. It keeps no state. So a decision depends on the outcomes
alone, and neither a crash nor the order in which jobs finish can change it.
"""

import math
import random
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Protocol

from sweepbench.search.evidence import Evidence, TaskOutcome
from sweepbench.spec.grid.cell import Cell

# The columns that a goal's view gives for one cell.
Answer = Mapping[str, str | float | bool | None]


@dataclass(frozen=True)
class CellResults:
    cell: Cell
    is_control: bool
    # The outcomes of its first looks, up to one that still has a job to run.
    looks: Sequence[Sequence[TaskOutcome]]
    last_look: int
    jobs: int

    @property
    def is_complete(self) -> bool:
        return len(self.looks) >= self.last_look

    @property
    def is_unsupported(self) -> bool:
        """None of its tasks fits the model."""
        return self.is_complete and all(o == "unsupported" for look in self.looks for _, o in look)

    @cached_property
    def evidence(self) -> Evidence:
        return self.up_to(len(self.looks))

    def up_to(self, look: int) -> Evidence:
        return Evidence(chain.from_iterable(self.looks[:look]))


@dataclass(frozen=True)
class Decision:
    # The look that each of these cells is to run up to. With none, the search is over.
    next_looks: Mapping[Cell, int]
    # The answer so far.
    answers: Mapping[Cell, Answer]
    # Cells that will need no more jobs, although the search goes on.
    stopped: frozenset[Cell] = field(default_factory=frozenset)


class Policy(Protocol):
    @property
    def first_look_jobs(self) -> int: ...

    def search_of(self, cell: Cell) -> Hashable:
        """Cells with the same key are one search, and are decided together."""

    def decide(self, cells: Sequence[CellResults]) -> Decision: ...

    def typical_rates(self, cells: Sequence[Cell], dice: random.Random) -> list[float]:
        """Made-up pass rates for the cells of a search, from which `plan` guesses its cost."""


def look_ends(policy: Policy, jobs: int) -> list[int]:
    """How many of a cell's jobs have run by the end of each look. Each adds half as many again."""
    ends, end = [], policy.first_look_jobs
    # A last look of only a few jobs would cost a test and add nothing.
    while end * 1.2 < jobs:
        ends.append(end)
        end += max(policy.first_look_jobs, math.ceil(end / 2))
    return [*ends, jobs]
