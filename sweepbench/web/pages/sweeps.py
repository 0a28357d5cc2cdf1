"""The pages on whole sweeps: their list, and a sweep's progress, report, reruns and improvement."""

from collections import Counter, defaultdict
from contextlib import suppress

from starlette.responses import Response

from sweepbench.analysis.lookup import family_of, names_in_family, require_sweep
from sweepbench.db import improvements
from sweepbench.db.connection import Database
from sweepbench.db.queue.progress import read_progress
from sweepbench.db.reading.activity import read_workers, seconds_left
from sweepbench.db.reading.rates import CellRate, read_rates
from sweepbench.db.reading.scores import read_mean_scores
from sweepbench.db.reading.sweeps import FoundSweep, SweepSummary, list_sweeps, read_spent
from sweepbench.errors import SweepbenchError
from sweepbench.render.comparing.history import read_history
from sweepbench.render.html.page import report_body
from sweepbench.render.improving.sentences import describe_candidate, describe_result, diff_of
from sweepbench.render.names import Names
from sweepbench.render.reporting.goals import read_answers
from sweepbench.render.status import shown_state, why_waiting
from sweepbench.spec.grid.cell import Cell
from sweepbench.web.access import POLICY
from sweepbench.web.cache import StillWorking
from sweepbench.web.grid import Grid
from sweepbench.web.visit import Visit


def all_sweeps(visit: Visit) -> Response:
    summaries = visit.cached("sweeps", None, lambda: list_sweeps(visit.db))
    reruns = Counter(family_of(summary.sweep) for summary in summaries)
    wanted = visit.query.get("text", "").casefold()
    shown = [s for s in summaries if any(wanted in n.casefold() for n in (s.sweep, *s.models))]
    rows = [(s, _state(visit.db, s), reruns[family_of(s.sweep)]) for s in shown]
    return visit.page("sweeps.html", rows=rows)


def _state(db: Database, summary: SweepSummary) -> str:
    if summary.state != "active":
        return summary.state
    return shown_state(read_progress(db, require_sweep(db, summary.sweep).id))


def progress(visit: Visit) -> Response:
    db, sweep, so_far = visit.db, visit.sweep, None
    # The counts are quick at any size, so they do not wait for the rates.
    with suppress(StillWorking):
        so_far = visit.cached(("rates", sweep.id), [sweep.name], lambda: _so_far(db, sweep))
    now = read_progress(db, sweep.id)
    return visit.page(
        "progress.html",
        sweep=sweep,
        progress=now,
        state=shown_state(now),
        so_far=so_far,
        waiting=why_waiting(now, visit.site.redis_url),
        seconds_left=seconds_left(db, sweep.id, now),
        workers=read_workers(db, now.pool) if now.unfinished else [],
    )


def report(visit: Visit) -> Response:
    sweep = visit.sweep
    body = visit.cached(
        ("report", sweep.id),
        [sweep.name],
        lambda: report_body(visit.db, sweep.name, trace_url="/runs/{job}"),
    )
    response = visit.page("report.html", sweep=sweep, body=body)
    # Plotly writes style elements. The policy's last directive is that for styles.
    response.headers["Content-Security-Policy"] = f"{POLICY} 'unsafe-inline'"
    return response


def _so_far(db: Database, sweep: FoundSweep) -> dict[str, object]:
    rates = read_rates(db, sweep.name)
    return {
        "rates": rates,
        "names": (names := Names(rates)),
        "grid": Grid(db, sweep.name),
        "answers": read_answers(db, sweep.name, names),
        "scores": read_mean_scores(db, sweep.name),
        "spent_usd": read_spent(db, sweep.id),
    }


def history(visit: Visit) -> Response:
    db, name = visit.db, visit.query.get("sweep", "")
    family = names_in_family(db, name)
    reruns = visit.cached(
        ("history", family_of(name)), family, lambda: read_history(db, name, with_sizes=False)
    )
    trends: dict[Cell, dict[int, CellRate]] = defaultdict(dict)
    for place, rerun in enumerate(reruns):
        for rate in rerun.rates:
            if rate.rate is not None:
                trends[rate.cell][place] = rate
    return visit.page(
        "history.html",
        sweep=require_sweep(db, name if name in family else reruns[-1].summary.sweep),
        family=family_of(name),
        history=reruns,
        names=Names([rate for rerun in reruns for rate in rerun.rates]),
        trends={cell: trends[cell] for cell in sorted(trends)},
    )


def improvement(visit: Visit) -> Response:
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
