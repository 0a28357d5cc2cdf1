"""A sentence whose words may lead to runs. A page makes links of them, and a terminal does not."""

from collections.abc import Sequence
from dataclasses import dataclass

from sweepbench.spec.grid.cell import Cell


@dataclass(frozen=True)
class Link:
    """It leads to one job, or else to the failed runs that have all of the given values."""

    text: str
    job_id: int | None = None
    cells: Sequence[Cell] = ()
    reason: str = ""
    # As in "tag:refunds". `render/html/failed_runs.py` gives each run its groups.
    group: str = ""

    def __str__(self) -> str:
        return self.text


class Sentence:
    def __init__(self, *parts: "str | Link | Sentence") -> None:
        self.parts: list[str | Link] = []
        for part in parts:
            self.parts += part.parts if isinstance(part, Sentence) else [part]

    def __str__(self) -> str:
        return "".join(map(str, self.parts))
