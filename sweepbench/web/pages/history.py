"""The trend over a name and its `--fresh` reruns."""

from collections import defaultdict

from starlette.responses import Response

from sweepbench.analysis.history import family_of
from sweepbench.analysis.lookup import require_sweep
from sweepbench.db import sweeps
from sweepbench.db.reading.rates import CellRate
from sweepbench.render.comparing.history import read_history
from sweepbench.render.names import Names
from sweepbench.spec.grid.cell import Cell
from sweepbench.web.visit import Visit


def show(visit: Visit) -> Response:
    db, name = visit.db, visit.query.get("sweep", "")
    family = [other for other in sweeps.all_names(db) if family_of(other) == family_of(name)]
    history = visit.cached(("history", family_of(name)), family, lambda: read_history(db, name))
    trends: dict[Cell, dict[int, CellRate]] = defaultdict(dict)
    for place, rerun in enumerate(history):
        for rate in rerun.rates:
            if rate.rate is not None:
                trends[rate.cell][place] = rate
    return visit.page(
        "history.html",
        sweep=require_sweep(db, name if name in family else history[-1].summary.sweep),
        family=family_of(name),
        history=history,
        names=Names([rate for rerun in history for rate in rerun.rates]),
        trends={cell: trends[cell] for cell in sorted(trends)},
    )
