"""Reads how runs ended under injected faults, and under each wording of their task."""

from collections.abc import Iterator
from typing import NamedTuple

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, split_cells
from sweepbench.spec.grid.cell import Cell


class HitRuns(NamedTuple):
    """Columns of the view `fault_effects`."""

    scored: int
    hit: int
    recovered: int
    failed: int
    unrecovered: int
    example_job_id: int | None


class WordedRun(NamedTuple):
    cell: Cell
    task_id: str
    repeat: int
    job_id: int
    passed: bool


def read_hit_runs(db: Database, sweep: str) -> dict[Cell, HitRuns]:
    """Of each cell that has a fault."""
    return {cell: HitRuns(*rest) for cell, rest in split_cells(db.run(_HIT_RUNS, sweep=sweep))}


def read_worded_runs(db: Database, sweep: str) -> Iterator[WordedRun]:
    """The scored runs of the cells on the `paraphrase` axis."""
    return (WordedRun(cell, *rest) for cell, rest in split_cells(db.run(_WORDED, sweep=sweep)))


_HIT_RUNS = f"""
    SELECT {CELL_COLUMNS}, {", ".join(HitRuns._fields)}
    FROM public.fault_effects WHERE sweep = %(sweep)s
"""
_WORDED = f"""
    SELECT {CELL_COLUMNS}, task_id, repeat, job_id, outcome = 'passed' FROM public.runs
    WHERE sweep = %(sweep)s AND axes ? 'paraphrase' AND outcome IN ('passed', 'failed')
    ORDER BY job_id
"""
