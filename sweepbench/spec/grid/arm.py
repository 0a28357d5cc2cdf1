"""An arm of an ablation: the rule by which each of its runs draws a subset of the distractors."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from sweepbench.spec.seeded import seeded_order

# The axis whose values are arms. Only `explain --ablate` sets it; a spec cannot.
ARM = "arm"
Part = Literal["instructions", "tools"]


@dataclass(frozen=True, kw_only=True)
class Arm:
    # Arms with the same number give a task the same subsets, except for their suspects.
    draw: int
    # Never drawn at random. An arm that leaves out nothing is a screen.
    without: tuple[str, ...] = ()
    # Takes the place of one drawn distractor, so that the subset keeps its size.
    suspect: str | None = None
    # If set, the suspect brings only this part of itself.
    part: Part | None = None

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Arm":
        return replace(cls(**stored), without=tuple(stored["without"]))

    @property
    def stored(self) -> dict[str, Any]:
        """Its value on the axis, as JSON data."""
        return vars(self) | {"without": list(self.without)}

    @property
    def label(self) -> str:
        if self.suspect is None:
            return f"draw {self.draw}, no suspect" if self.without else f"draw {self.draw}"
        return f"draw {self.draw}, with {self.suspect}" + (f" ({self.part})" if self.part else "")

    def subset(self, pool: Iterable[str], size: int, seed: str, repeat: int) -> list[str]:
        """One run's distractors, in prompt order. `seed` differs from task to task."""
        names = tuple(pool)
        # Repeats go in pairs that take opposite ends of one ranking. A task then meets each
        # distractor as often as not, so its own difficulty cannot be mistaken for harm.
        seed = f"{seed}:{self.draw}:{(repeat - 1) // 2}"
        ranked = [name for name in _ranking(names, seed) if name not in self.without]
        chosen = (ranked if repeat % 2 else ranked[::-1])[:size]
        if self.suspect is not None and self.suspect in names:
            place = random.Random(f"{seed}:{repeat}").randrange(len(chosen) or 1)
            chosen[place : place + 1] = [self.suspect]
        return chosen


@lru_cache(maxsize=256)
def _ranking(names: tuple[str, ...], seed: str) -> tuple[str, ...]:
    return tuple(seeded_order(names, seed))
