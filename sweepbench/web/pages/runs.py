"""The list of a sweep's runs. Its address holds the whole filter."""

from dataclasses import fields

from starlette.responses import Response

from sweepbench.db.reading.runs import ORDERS, FoundRuns, RunFilter, read_lines
from sweepbench.web.grid import Grid
from sweepbench.web.visit import Visit

_PAGE_SIZE = 50
_NAMED_FILTERS = {field.name for field in fields(RunFilter)} - {"axes"}


def list_runs(visit: Visit) -> Response:
    grid = Grid(visit.db, visit.sweep.name)
    found = _find(visit, grid)
    pages = max(1, -(-len(found.job_ids) // _PAGE_SIZE))
    page = min(visit.number("page") or 1, pages)
    return visit.page(
        "runs.html",
        sweep=visit.sweep,
        grid=grid,
        found=found,
        orders=list(ORDERS),
        lines=read_lines(visit.db, found.job_ids[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]),
        page=page,
        pages=pages,
    )


def listed_jobs(visit: Visit) -> list[int]:
    """The list as the visitor last saw it, so that a run keeps its place in it once labelled."""
    found: FoundRuns | None = visit.site.cache.last_shown((visit.sweep.id, _filter(visit)))
    return (found or _find(visit, Grid(visit.db, visit.sweep.name))).job_ids


def _find(visit: Visit, grid: Grid) -> FoundRuns:
    sweep, wanted = visit.sweep, _filter(visit)
    return visit.cached((sweep.id, wanted), [sweep.name], lambda: grid.find_runs(visit.db, wanted))


def _filter(visit: Visit) -> RunFilter:
    given = {name: value for name, value in visit.query.items() if name not in ("sweep", "page")}
    named = {name: given.pop(name) for name in _NAMED_FILTERS & given.keys()}
    return RunFilter(**named, axes=tuple(sorted(given.items())))
