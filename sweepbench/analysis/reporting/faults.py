"""What each injected fault did to a set-up: the paired fall, and how the runs that it hit ended."""

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace

from sweepbench.analysis.cells import grouped
from sweepbench.analysis.comparing.pairing import Match
from sweepbench.analysis.comparing.sides import Results
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import RowOfCell, read_by_cell
from sweepbench.db.reading.samples import Sample
from sweepbench.spec.grid.axes import PARAPHRASE, TOOL_FAULTS
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.paired import Pair, paired_difference


@dataclass(frozen=True, kw_only=True)
class FaultEffect:
    """Like a row of the view `fault_effects`, but over all the wordings of the tasks."""

    cell: Cell
    # The agent runs its tools itself, so no fault kept one from running.
    own_tools: bool
    scored: int
    hit: int
    recovered: int
    failed: int
    unrecovered: int
    example_job_id: int | None
    # The rest is None unless a task is also scored without faults.
    tasks: int = 0
    pass_rate_without: float | None = None
    pass_rate: float | None = None
    fall: float | None = None
    fall_low: float | None = None
    fall_high: float | None = None


def read_fault_effects(db: Database, results: Results) -> list[FaultEffect]:
    samples = results.cells
    if not any(TOOL_FAULTS in cell.spec_axes for cell in samples):
        return []
    rows = read_by_cell(db, "fault_effects", results.sweep.name)
    own = {a.name for a in sweeps.load(db, results.sweep.id).spec.agents if a.own_tools}
    wordings = grouped(rows, lambda row: row.cell.without(PARAPHRASE))
    pairs: dict[Cell, list[Pair]] = defaultdict(list)
    for match in against_no_faults(samples, {row.cell for row in rows}):
        found = (Pair(a.fingerprint, a.tally, b.tally) for a, b in match.paired)
        pairs[match.cell_b.without(PARAPHRASE)] += found
    return [
        _effect(cell, wordings[cell], pairs[cell], cell.agent in own) for cell in sorted(wordings)
    ]


def against_no_faults(samples: Mapping[Cell, list[Sample]], faulty: Container[Cell]) -> list[Match]:
    """Each cell that has a fault, beside the same cell without one."""
    controls = {cell.without(TOOL_FAULTS): cell for cell in samples if cell not in faulty}
    return [
        Match(control, cell, samples[control], samples[cell])
        for cell in samples
        if cell in faulty and (control := controls.get(cell.without(TOOL_FAULTS)))
    ]


def _effect(
    cell: Cell, wordings: list[RowOfCell], pairs: list[Pair], own_tools: bool
) -> FaultEffect:
    counts = ("scored", "hit", "recovered", "failed", "unrecovered")
    effect = FaultEffect(
        cell=cell,
        own_tools=own_tools,
        **{name: sum(getattr(row, name) for row in wordings) for name in counts},
        example_job_id=min(filter(None, (row.example_job_id for row in wordings)), default=None),
    )
    if not pairs:
        return effect
    found = paired_difference(pairs)
    return replace(
        effect,
        tasks=found.tasks,
        pass_rate_without=found.rate_a,
        pass_rate=found.rate_b,
        fall=0 - found.value,
        fall_low=0 - found.high,
        fall_high=0 - found.low,
    )
