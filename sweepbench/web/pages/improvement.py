"""The candidates and the verdict of an `improve`."""

from starlette.responses import Response

from sweepbench.db import improvements
from sweepbench.errors import SweepbenchError
from sweepbench.render.improving.sentences import describe_candidate, describe_result, diff_of
from sweepbench.web.visit import Visit


def show(visit: Visit) -> Response:
    if (found := improvements.load(visit.db, visit.sweep.id)) is None:
        raise SweepbenchError(f"{visit.sweep.name} was not made by `sweepbench improve`.")
    return visit.page(
        "improvement.html",
        sweep=visit.sweep,
        found=found,
        sentences=list(describe_result(found)),
        diff=diff_of(found).splitlines(),
        describe=describe_candidate,
    )
