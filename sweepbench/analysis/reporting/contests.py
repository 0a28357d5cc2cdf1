"""Which cells a sweep's choices rest on: overall, and for each task class."""

import math
from collections import defaultdict
from collections.abc import Mapping

from sweepbench.analysis.cells import grouped, set_up_of
from sweepbench.analysis.comparing.sides import Results
from sweepbench.analysis.corrected import ReviewedRuns
from sweepbench.analysis.reporting.choice import Choice, choose
from sweepbench.analysis.reporting.contrasts import Samples
from sweepbench.analysis.reporting.corrected_choice import correct_choice
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import RowOfCell, read_by_cell
from sweepbench.spec.grid.cell import Cell


def find_choices(
    db: Database, results: Results, reviewed: ReviewedRuns, *, by_class: bool = True
) -> tuple[Choice | None, dict[str, Choice]]:
    """The choice over all tasks, and that for each class if there are several."""
    if results.sweep.is_improvement:
        # Most of its runs chose the finalist, and would flatter it. It has a verdict of its own.
        return None, {}
    name, looks = results.sweep.name, results.looks
    cells = _without_copies(_real_set_ups(db, results), results)
    if points := read_by_cell(db, "breaking_points", name):
        # The search leaves too few runs in a cell to divide them into classes.
        (cells, dropped), by_class = _furthest(cells, points), False
    else:
        cells, standings = _at_largest_count(cells), read_by_cell(db, "standings", name)
        dropped = {row.cell for row in standings if row.standing == "dropped"}
        dropped |= {c for c in cells if any(s.skipped and not s.skipped_by_goal for s in cells[c])}
    if overall := choose(cells, dropped, looks):
        overall = correct_choice(overall, reviewed, looks)
    # A class has too few labels of its own, so once the judge has misled, its choices are left out.
    if not by_class or (overall and overall.is_corrected):
        return overall, {}
    return overall, _by_class(cells, dropped, looks)


def _by_class(cells: Samples, dropped: set[Cell], looks: int) -> dict[str, Choice]:
    classes: dict[str, Samples] = defaultdict(dict)
    for cell, samples in cells.items():
        for name, group in grouped(samples, lambda sample: sample.task_class).items():
            classes[name][cell] = group
    if len(classes) < 2 or len(set(map(set_up_of, cells))) < 2:
        return {}
    choices = {name: choose(classes[name], dropped, looks) for name in sorted(classes)}
    return {name: choice for name, choice in choices.items() if choice}


def _real_set_ups(db: Database, results: Results) -> Samples:
    """Nobody can put the oracle or a simulated model to work, so they count only when alone."""
    agents = sweeps.load(db, results.sweep.id).spec.agents
    scripted = {agent.name for agent in agents if not agent.calls_model}
    cells = {c: s for c, s in results.cells.items() if c.agent not in scripted} or results.cells
    return {cell: samples for cell, samples in cells.items() if not samples[0].simulated} or cells


def _without_copies(cells: Samples, results: Results) -> Samples:
    """Leaves out a set-up whose every cell sent the same requests as an earlier set-up's."""
    copies = {max(pair) for pair in results.twins if len(set(map(set_up_of, pair))) > 1}
    distinct = {set_up_of(cell) for cell in cells if cell not in copies}
    return {cell: samples for cell, samples in cells.items() if set_up_of(cell) in distinct}


def _at_largest_count(cells: Samples, at_most: float = math.inf) -> Samples:
    """In each dataset, the largest count with a scored run. All its controls are the least."""
    counts = {cell: 0 if own[0].is_control else cell.domain_count for cell, own in cells.items()}
    largest = defaultdict[str, int](int)
    for cell, samples in cells.items():
        if cell.domain_count <= at_most and any(sample.scored for sample in samples):
            largest[cell.dataset] = max(largest[cell.dataset], counts[cell])
    return {cell: own for cell, own in cells.items() if counts[cell] == largest[cell.dataset]}


def _furthest(cells: Samples, points: list[RowOfCell]) -> tuple[Samples, set[Cell]]:
    """The cells where the best set-ups hold, and those of set-ups that surely break sooner."""
    set_ups = set(map(set_up_of, cells))
    curves = grouped(points, lambda row: set_up_of(row.cell))
    curves = {set_up: rows for set_up, rows in curves.items() if set_up in set_ups}

    def first(column: str) -> Mapping[Cell, float]:
        return {s: min(getattr(r, column) or math.inf for r in rows) for s, rows in curves.items()}

    surely_holds = max(first("breaks_from").values(), default=0)
    out = {set_up for set_up, broken in first("breaks_to").items() if broken < surely_holds}
    holds = [min(r.holds_at or r.breaks_at or 0 for r in curves[s]) for s in curves.keys() - out]
    chosen = _at_largest_count(cells, max(holds, default=math.inf))
    return chosen, {cell for cell in chosen if set_up_of(cell) in out}
