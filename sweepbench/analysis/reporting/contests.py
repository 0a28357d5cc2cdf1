"""Which cells a sweep's choices rest on: overall, and for each task class."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from sweepbench.analysis.cells import set_up_of
from sweepbench.analysis.comparing.sides import Results
from sweepbench.analysis.corrected import ReviewedRuns
from sweepbench.analysis.reporting.choice import Choice, choose
from sweepbench.analysis.reporting.contrasts import Samples
from sweepbench.analysis.reporting.corrected_choice import correct_choice
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.reading.goals import read_goal_view
from sweepbench.spec.grid.cell import Cell


def find_choices(
    db: Database, results: Results, reviewed: ReviewedRuns
) -> tuple[Choice | None, dict[str, Choice]]:
    """The choice over all tasks, and that for each class if there are several."""
    if results.sweep.is_improvement:
        # Most of its runs chose the finalist, and would flatter it. It has a verdict of its own.
        return None, {}
    overall, by_class = _by_the_judge(db, results)
    if overall is None:
        return None, by_class
    overall = correct_choice(overall, reviewed, results.looks)
    # A class has too few labels of its own, so once the judge has misled, its choices are left out.
    return overall, {} if overall.is_corrected else by_class


def _by_the_judge(db: Database, results: Results) -> tuple[Choice | None, dict[str, Choice]]:
    cells, name = _without_copies(_real_set_ups(db, results), results), results.sweep.name
    if points := read_goal_view(db, "breaking_points", name):
        # The search leaves too few runs in a cell to divide them into classes.
        return _furthest(cells, points, results.looks), {}
    cells = _at_largest_count(cells)
    dropped = {c for c, row in read_goal_view(db, "standings", name) if row.standing == "dropped"}
    dropped |= {c for c in cells if any(s.skipped and not s.skipped_by_goal for s in cells[c])}
    overall = choose(cells, dropped, results.looks)
    classes: dict[str, Samples] = defaultdict(lambda: defaultdict(list))
    for cell, samples in cells.items():
        for sample in samples:
            classes[sample.task_class][cell].append(sample)
    if len(classes) < 2 or len(set(map(set_up_of, cells))) < 2:
        return overall, {}
    choices = {name: choose(classes[name], dropped, results.looks) for name in sorted(classes)}
    return overall, {name: choice for name, choice in choices.items() if choice}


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


def _furthest(cells: Samples, points: list[tuple[Cell, Any]], looks: int) -> Choice | None:
    """Drops the set-ups that surely break before another, and compares the rest where they hold."""
    curves = defaultdict(list)
    for cell, row in points:
        curves[set_up_of(cell)].append(row)
    curves = defaultdict(list, {s: curves[s] for s in curves.keys() & set(map(set_up_of, cells))})

    def first(column: str) -> Mapping[Cell, float]:
        return {s: min(getattr(r, column) or math.inf for r in rows) for s, rows in curves.items()}

    surely_holds = max(first("breaks_from").values(), default=0)
    out = {set_up for set_up, broken in first("breaks_to").items() if broken < surely_holds}
    holds = [min(r.holds_at or r.breaks_at or 0 for r in curves[s]) for s in curves.keys() - out]
    chosen = _at_largest_count(cells, max(holds, default=math.inf))
    return choose(chosen, {cell for cell in chosen if set_up_of(cell) in out}, looks)
