"""All sweeps, one sweep's progress, and its report."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from starlette.responses import Response

from sweepbench.analysis.history import family_of
from sweepbench.analysis.lookup import require_sweep
from sweepbench.db.connection import Database
from sweepbench.db.queue.progress import read_progress
from sweepbench.db.reading.activity import read_workers, seconds_left
from sweepbench.db.reading.rates import CellRate, read_rates
from sweepbench.db.reading.scores import MeanScore, read_mean_scores
from sweepbench.db.reading.sweeps import SweepSummary, list_sweeps
from sweepbench.render.html.page import report_body
from sweepbench.render.names import Names
from sweepbench.render.reporting.goals import GoalAnswer, read_answers
from sweepbench.render.status import shown_state, why_waiting
from sweepbench.web.access import POLICY
from sweepbench.web.cache import StillWorking
from sweepbench.web.grid import Grid
from sweepbench.web.visit import Visit


@dataclass(frozen=True)
class _SoFar:
    summary: SweepSummary
    rates: list[CellRate]
    names: Names
    grid: Grid
    answers: list[GoalAnswer]
    scores: list[MeanScore]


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
        so_far = visit.cached(("rates", sweep.id), [sweep.name], lambda: _so_far(db, sweep.name))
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


def _so_far(db: Database, sweep: str) -> _SoFar:
    rates = read_rates(db, sweep)
    names, [summary] = Names(rates), list_sweeps(db, [sweep])
    answers, scores = read_answers(db, sweep, names), read_mean_scores(db, sweep)
    return _SoFar(summary, rates, names, Grid(db, sweep), answers, scores)
