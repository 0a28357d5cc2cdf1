"""One run, and people's labels on it."""

from contextlib import suppress
from functools import partial

from starlette.responses import Response

from sweepbench.analysis.lookup import names_in_family, require_sweep
from sweepbench.analysis.trace import Trace, read_trace
from sweepbench.db.connection import Database
from sweepbench.db.outcomes.labels import WHOLE_RUN, ReviewLabel
from sweepbench.db.reading.cells import RowOfCell
from sweepbench.db.reading.runs import other_runs
from sweepbench.errors import SweepbenchError
from sweepbench.render.trace import (
    LABELS,
    PROMPTS_SENT,
    SCORES,
    VERDICTS,
    Section,
    describe,
    disputes,
)
from sweepbench.review import labels
from sweepbench.web.cache import StillWorking
from sweepbench.web.pages.runs import listed_jobs
from sweepbench.web.rendering import address
from sweepbench.web.sent_prompts import rebuilt_prompts
from sweepbench.web.visit import Visit

_MOST_OTHER_RUNS = 12


def show(visit: Visit) -> Response:
    db, trace = visit.db, read_trace(visit.db, visit.number("job") or 0)
    overview, *sections = describe(trace, full=True)
    return visit.page(
        "trace.html",
        sweep=require_sweep(db, trace.sweep),
        trace=trace,
        overview=overview,
        sections=story(db, trace, sections),
        disputes=disputes(trace),
        author=visit.usual_author,
        others=other_runs(db, trace.job_id, names_in_family(db, trace.sweep), _MOST_OTHER_RUNS),
        differences=partial(_differences, trace),
        neighbours=_neighbours(visit, trace.job_id),
    )


def label(visit: Visit) -> Response:
    trace = read_trace(visit.db, visit.number("job") or 0)
    # A form names a criterion by its place, since browsers change the line breaks in a name.
    by_place = {str(place): name for place, name in enumerate(trace.criteria)}
    criterion = (by_place | {"run": WHOLE_RUN}).get(visit.form.get("criterion", ""))
    verdict = visit.form.get("verdict")
    if criterion is None or verdict not in ("pass", "fail", "clear"):
        raise SweepbenchError("The form names no verdict or no criterion. Load the page again.")
    if verdict == "clear":
        labels.clear(visit.db, trace.job_id, visit.author, criterion)
    else:
        given = ReviewLabel(verdict == "pass", visit.author, visit.form.get("note", ""), criterion)
        labels.give(visit.db, trace.job_id, given)
    return visit.after_writing(address(f"/runs/{trace.job_id}", visit.query))


def story(db: Database, trace: Trace, sections: list[Section]) -> list[Section]:
    """What the agent was given and what it did, without what anyone made of it."""
    kept = [section for section in sections if section.title not in (VERDICTS, SCORES, LABELS)]
    rebuilt = rebuilt_prompts(db, trace)
    return [Section(PROMPTS_SENT, rebuilt), *kept] if rebuilt else kept


def _differences(trace: Trace, other: RowOfCell) -> str:
    """What sets another run of the task apart from this one."""
    mine = {trace.sweep, *trace.cell.label_parts(trace.cell)}
    theirs = [other.sweep, *other.cell.label_parts(other.cell)]
    named = [part for part in theirs if part and part not in mine]
    # A default value has no name, so cells can differ with nothing to say of this one.
    return ", ".join(named) or ("same cell" if other.cell == trace.cell else str(other.cell))


def _neighbours(visit: Visit, job_id: int) -> dict[str, int | None] | None:
    """The run's place in the list that the visitor came from."""
    if "sweep" in visit.query:
        with suppress(StillWorking):
            if job_id in (listed := listed_jobs(visit, job_id)):
                place = listed.index(job_id)
                padded = [None, *listed, None]
                around = {"previous": padded[place], "next": padded[place + 2]}
                return around | {"place": place + 1, "of": len(listed)}
    return None
