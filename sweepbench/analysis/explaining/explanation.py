"""Why a sweep's runs fail, what newly fails in it, and what an ablation of it found."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from sweepbench.analysis.cells import grouped
from sweepbench.analysis.comparing.pairing import Match, match_cells
from sweepbench.analysis.comparing.sides import Results, Side, read_side
from sweepbench.analysis.explaining.ablation import Ablation, read_ablation
from sweepbench.analysis.explaining.causes import Breakdown, find_causes
from sweepbench.analysis.explaining.failures import FailureGroup, group_failures, read_failures
from sweepbench.analysis.explaining.falls import (
    Change,
    against_controls,
    difference_in,
    find_changes,
)
from sweepbench.analysis.reporting.faults import against_no_faults
from sweepbench.db import parents
from sweepbench.db.connection import Database
from sweepbench.db.inputs.stored_study import StoredStudy
from sweepbench.db.reading.cells import read_by_cell
from sweepbench.db.reading.snapshot import in_one_snapshot
from sweepbench.errors import SweepbenchError
from sweepbench.search.ablation.experiment import continued_ablation, new_ablation
from sweepbench.search.ablation.policy import FEWEST_TASKS
from sweepbench.spec.grid.arm import ARM
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.study import Study
from sweepbench.stats.rates import Tally


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    sweep: str
    baseline: str | None
    simulated: bool
    # The distractors that an ablation has confirmed. Stored runs alone never name one.
    culprits: list[str]
    # Of all failed runs.
    failures: list[FailureGroup]
    # Empty if there is no baseline, no second domain count, and no fault beside its control.
    changes: list[Change]
    # Of the cells that fall significantly, or of all cells where none does.
    breakdowns: Sequence[Breakdown]
    # The cell whose fall the ablation explains. Both are None until one is started.
    ablated: Cell | None
    ablation: Ablation | None


@in_one_snapshot
def diagnose(db: Database, side: Side, baseline: str | None = None) -> Diagnosis:
    """Only reads. Without a baseline, each cell is held against the sweep's own control."""
    results = read_side(db, side)
    reference = results if baseline is None else _read_baseline(db, baseline, results)
    matches = _own_matches(db, results) if baseline is None else _shared_matches(reference, results)
    if not matches:
        faulty = {row.cell for row in read_by_cell(db, "fault_effects", side.sweep)}
        matches = [match for match in against_no_faults(results.cells, faulty) if match.paired]
    changes = find_changes(matches, max(reference.looks, results.looks))
    falling = [m for m, change in zip(matches, changes, strict=True) if change.is_significant_fall]
    ablated = ablation = None
    stored = parents.derived_from_cells(db, results.sweep.id)
    if baseline is None and (fall := _ablated_fall(matches, stored)):
        ablated = fall.cell_b
        # A fall that may be chance is no evidence that length does harm.
        size = _size_of(fall) if fall in falling else 0.0
        ablation = read_ablation(db, stored[ablated], size)
    failures = read_failures(db, results)
    return Diagnosis(
        sweep=side.sweep,
        baseline=baseline,
        simulated=any(cell[0].simulated for r in (reference, results) for cell in r.cells.values()),
        culprits=ablation.conclusion.culprits if ablation and ablation.conclusion else [],
        failures=group_failures(failures),
        changes=changes,
        breakdowns=find_causes(db, reference, results, failures, falling or matches),
        ablated=ablated,
        ablation=ablation,
    )


@dataclass(frozen=True)
class PreparedAblation:
    # Submitting it starts or continues the ablation.
    study: Study
    fall: Match
    has_jobs_to_run: bool


def prepare_ablation(
    db: Database, side: Side, budget_usd: float | None = None
) -> PreparedAblation | None:
    """The stored ablation, or else a new one. None if no pass rate falls."""
    results = read_side(db, side)
    matches, stored = _own_matches(db, results), parents.derived_from_cells(db, results.sweep.id)
    if not matches:
        raise SweepbenchError(
            f"{side} has no task that is scored at two domain counts, so no distractor can be to "
            "blame. Run it with a control, as in `domain_counts: [own, all]`."
        )
    parent = StoredStudy.load(db, results.sweep.id)
    if fall := _ablated_fall(matches, stored):
        sweep_id = stored[fall.cell_b]
        study = continued_ablation(parent, fall.cell_b, StoredStudy.load(db, sweep_id))
        has_jobs_to_run = read_ablation(db, sweep_id, _size_of(fall)).has_jobs_to_run
    elif fall := _largest_fall(matches):
        tallies = _tallies(fall, has_goal=parent.spec.goal is not None)
        study, has_jobs_to_run = new_ablation(parent, fall.cell_b, tallies), True
    else:
        return None
    if budget_usd is not None:
        study = replace(study, spec=study.spec.model_copy(update={"budget_usd": budget_usd}))
    return PreparedAblation(study, fall, has_jobs_to_run)


def _tallies(fall: Match, *, has_goal: bool) -> dict[str, tuple[Tally, Tally]]:
    """Each task's before and after the fall."""
    tallies = {after.task_id: (before.tally, after.tally) for before, after in fall.paired}
    if not has_goal:
        return tallies
    # A goal may leave a cell with four tasks. Those that it skipped are taken to be average.
    before, after = (
        Tally(sum(one.passed for one in side), sum(one.scored for one in side))
        for side in zip(*tallies.values(), strict=True)
    )
    return {sample.task_id: (before, after) for _, sample in fall.identical} | tallies


def _ablated_fall(matches: Sequence[Match], ablated: Container[Cell]) -> Match | None:
    return max((match for match in matches if match.cell_b in ablated), key=_size_of, default=None)


def _largest_fall(matches: Sequence[Match]) -> Match | None:
    """That of the set-up which falls furthest."""
    by_set_up = grouped(matches, lambda match: match.cell_b.replace(domain_count=0))
    # Smaller sets of distractors are part of larger ones, so the largest holds every candidate.
    # A goal may have left it with too few tasks, though.
    largest = [
        max(alike, key=lambda m: (len(m.paired) >= FEWEST_TASKS, m.cell_b.domain_count))
        for alike in by_set_up.values()
    ]
    return max((match for match in largest if _size_of(match) > 0), key=_size_of, default=None)


def _size_of(fall: Match) -> float:
    return -difference_in(fall).value


def _own_matches(db: Database, results: Results) -> list[Match]:
    name = results.sweep.name
    if any(ARM in cell.spec_axes for cell in results.cells):
        source = parents.parent_name(db, results.sweep.id)
        raise SweepbenchError(f"{name} is itself an ablation. Explain its sweep, {source!r}.")
    return against_controls(results.cells)


def _read_baseline(db: Database, baseline: str, results: Results) -> Results:
    found = read_side(db, Side(baseline))
    if found.sweep.id == results.sweep.id:
        raise SweepbenchError(
            f"{baseline!r} cannot be its own baseline. Leave out --baseline to use its control."
        )
    return found


def _shared_matches(reference: Results, results: Results) -> list[Match]:
    if matches := [match for match in match_cells(reference, results) if match.paired]:
        return matches
    raise SweepbenchError(
        f"{reference.side} and {results.side} have no identical task that is scored in the same "
        "cell. They need the same tasks and domain counts, and models of the same name unless "
        "each has only one."
    )
