"""The list of a sweep's runs. Its address holds the whole filter."""

import re
from dataclasses import fields

from starlette.responses import Response

from sweepbench.analysis.trace import Trace, read_traces
from sweepbench.db.reading.runs import ORDERS, FoundRuns, RunFilter, read_lines
from sweepbench.errors import did_you_mean
from sweepbench.render.trace import describe
from sweepbench.web.grid import Grid
from sweepbench.web.visit import Visit

_PAGE_SIZE = 50
_NAMED_FILTERS = {field.name for field in fields(RunFilter)} - {"axes"}


def list_runs(visit: Visit) -> Response:
    grid = Grid(visit.db, visit.sweep.name)
    wanted = _filter(visit, grid)
    found = _find(visit, grid, wanted)
    pages = max(1, -(-len(found.job_ids) // _PAGE_SIZE))
    page = min(visit.number("page") or 1, pages)
    lines = read_lines(visit.db, found.job_ids[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE])
    traces = read_traces(visit.db, [line.job_id for line in lines]) if wanted.text else []
    # Mail and chat programs add parameters of their own to a link.
    known = ["sweep", "page", *_NAMED_FILTERS, *grid.values]
    return visit.page(
        "runs.html",
        sweep=visit.sweep,
        grid=grid,
        found=found,
        orders=list(ORDERS),
        lines=lines,
        matches={trace.job_id: _match(trace, wanted.text) for trace in traces},
        ignored={name: did_you_mean(name, known) for name in visit.query if name not in known},
        page=page,
        pages=pages,
    )


def listed_jobs(visit: Visit, job_id: int) -> list[int]:
    """The list that the visitor came from. The job is in it, even if a label has taken it out."""
    grid = Grid(visit.db, visit.sweep.name)
    wanted = _filter(visit, grid)
    found: FoundRuns | None = visit.site.cache.last_shown((visit.sweep.id, wanted))
    if job_id in (listed := (found or _find(visit, grid, wanted)).job_ids):
        return listed
    kept, everything = {job_id, *listed}, _find(visit, grid, RunFilter(order=wanted.order))
    return [job for job in everything.job_ids if job in kept]


def _find(visit: Visit, grid: Grid, wanted: RunFilter) -> FoundRuns:
    sweep = visit.sweep
    return visit.cached((sweep.id, wanted), [sweep.name], lambda: grid.find_runs(visit.db, wanted))


def _filter(visit: Visit, grid: Grid) -> RunFilter:
    named = {name: value for name, value in visit.query.items() if name in _NAMED_FILTERS}
    axes = [(name, visit.query[name]) for name in grid.values if name in visit.query]
    return RunFilter(**named, axes=tuple(axes))


def _match(trace: Trace, phrase: str) -> str | None:
    """The first place in the trace that has the phrase, with the words around it."""
    pattern = re.compile(re.escape(phrase), re.IGNORECASE)
    for section in describe(trace, full=True):
        for line in section.entries:
            if found := pattern.search(line.body):
                return line.body[max(0, found.start() - 30) : found.end() + 200]
    return None
