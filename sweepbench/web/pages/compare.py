"""Two sweeps, models or agents, compared task by task."""

from starlette.responses import Response

from sweepbench.analysis.comparing.sides import Side
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.reading.scores import read_score_names
from sweepbench.errors import SweepbenchError
from sweepbench.render.comparing.comparison import compare, score_findings, sensitivity
from sweepbench.web.grid import Grid
from sweepbench.web.visit import Visit

# These are the same on both sides of every pair of cells.
_PAIRED_AXES = ("dataset", "domain_count", "position", "distractor_parts")


def show(visit: Visit) -> Response:
    db, comparison, problem = visit.db, None, None
    axes = {key: _free_axes(db, visit.query.get(key, "")) for key in "ab"}
    a, b = (_side(visit, key, axes[key]) for key in "ab")
    scores = list(read_score_names(db, a.sweep))
    score = visit.query.get("score") if visit.query.get("score") in scores else None
    if a.sweep and b.sweep and a != b:
        try:
            comparison = visit.cached(
                (a, b, score), [a.sweep, b.sweep], lambda: compare(db, a, b, score)
            )
        except SweepbenchError as error:
            problem = error.without_flags
    return visit.page(
        "compare.html",
        known=sweeps.all_names(db),
        axes=axes,
        comparison=comparison,
        problem=problem,
        sensitivity=sensitivity,
        scores=scores,
        score_findings=score_findings,
    )


def _free_axes(db: Database, sweep: str) -> dict[str, list[str]]:
    """The axes on which a side can be narrowed, with their values."""
    grid = Grid(db, sweep)
    return {name: grid.values[name] for name in grid.varying if name not in _PAIRED_AXES}


def _side(visit: Visit, key: str, axes: dict[str, list[str]]) -> Side:
    chosen = {name: value for name in axes if (value := visit.query.get(f"{key}.{name}"))}
    model, agent = chosen.pop("model", None), chosen.pop("agent", None)
    return Side(visit.query.get(key, ""), model, agent, tuple(chosen.items()))
